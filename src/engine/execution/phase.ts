import type { JsonPath } from '../../lib/json.ts';
import { Serial } from '../../lib/serial.ts';
import type { ResourceStatus } from '../../lib/statuses.ts';
import { failTooLarge } from '../../template/functions/evaluator.ts';
import { LIMITS } from '../../template/limits.ts';
import type { DeclaredResource, Reading } from '../contract.ts';
import { Stopped } from '../errors.ts';
import type { EngineState } from '../state/engine-state.ts';
import type { Counter } from '../state/quota.ts';
import type { Cause, ResourceRecord, Stack } from '../state/records.ts';
import { type Transition, transition } from '../state/transition.ts';

/** Values shorter than this do not count against the quota. Most are, and counting each would cost a store write. */
const SMALL_CHARACTERS = 24_000;

/** What a phase needs of the runner: to know that the server is stopping, and to run a nested stack. */
export interface StackRunner {
  readonly stopping: AbortSignal;
  run(stackId: string, parentAbort?: AbortSignal): Promise<void>;
}

/** A stack's work under one `_IN_PROGRESS` status. Only the running phase writes the stack's resource records. */
export class Phase {
  readonly resources: Map<string, ResourceRecord>;
  /** The resources that were retired when the phase began. */
  readonly retired: ResourceRecord[];
  readonly rollingBack: boolean;
  private countTouched: Counter | undefined;
  /** Nested stacks read their templates in turn: 500 large ones at once would not fit in memory. */
  readonly childPreparations = new Serial();
  /** `deploy` sets this and the next two. Other phases keep the empty defaults. */
  siblingsSettled: (logicalId: string, types: readonly string[]) => Promise<void> = () => Promise.resolve();
  /** Lists the values that a resource reads from other resources. */
  readingsOf: (logicalId: string) => Reading[] = () => [];
  declared: DeclaredResource[] = [];

  constructor(
    readonly engine: EngineState,
    readonly runner: StackRunner,
    readonly stack: Stack,
    /** Aborted when a later request or the parent stack overrules this phase. */
    readonly interrupted: AbortSignal,
  ) {
    this.resources = engine.resources.byLogicalId(stack.id);
    this.retired = engine.resources.retired(stack.id);
    this.rollingBack = stack.status.includes('ROLLBACK');
  }

  save(record: ResourceRecord): void {
    if (!record.retired) this.resources.set(record.logicalId, record);
    this.engine.resources.save(this.stack.id, record);
  }

  forget(record: ResourceRecord): void {
    if (!record.retired) this.resources.delete(record.logicalId);
    this.engine.resources.forget(this.stack.id, record);
  }

  /** Saves the record with a new status, and adds the event. */
  setStatus(record: ResourceRecord, status: ResourceStatus, reason?: string, cause?: Cause): void {
    const event = this.engine.journal.record(this.stack, {
      logicalId: record.logicalId,
      physicalId: record.physicalId ?? '',
      type: record.type,
      status,
      reason,
      properties: this.stack.status.includes('CLEANUP') ? undefined : record.resolved.properties,
      cause,
    });
    record.status = status;
    record.statusReason = event.reason;
    record.updatedAt = event.timestamp;
    this.save(record);
  }

  /** Points a cause at the template that this phase deploys. */
  cause(details: Pick<Cause, 'rule' | 'explanation' | 'path'>): Cause {
    const { definition } = this.stack;
    return { ...details, templateId: definition?.templateId, file: definition?.origin?.file };
  }

  /**
   * Counts resources that are about to be touched, and says whether they fit the quota. A rollback always fits, because
   * it only returns to where the stack has been.
   */
  withinQuota(...more: Parameters<Counter>): boolean {
    return this.rollingBack || (this.countTouched ??= this.engine.quota.counterFor(this.stack))(...more);
  }

  /**
   * Counts an evaluated part of the template against the operation's size limit, and throws if that is exceeded. The
   * evaluator's own limit is per stack, so nested stacks would multiply it.
   */
  admit<Evaluated>(evaluated: Evaluated, path: JsonPath): Evaluated {
    const { length } = JSON.stringify(evaluated);
    if (length < SMALL_CHARACTERS || this.withinQuota(length, 'characters')) return evaluated;
    failTooLarge(path, LIMITS.operationCharacters);
  }

  throwIfStopping(): void {
    if (this.runner.stopping.aborted) throw new Stopped();
  }

  /** Whether what this phase deletes was made by the operation that it undoes. */
  get undoesCreation(): boolean {
    const { operation } = this.stack;
    return this.rollingBack || operation?.action === 'CreateStack' || operation?.undoesCreation === true;
  }

  /** Whether a later request has already moved the stack on. */
  get overruled(): boolean {
    return this.engine.stacks.get(this.stack.id).phaseId !== this.stack.phaseId;
  }

  end(next: Transition): void {
    this.throwIfStopping();
    if (!this.overruled) transition(this.engine, this.stack.id, next);
  }
}
