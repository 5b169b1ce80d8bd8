import { setMaxListeners } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { StackStatus } from '../../lib/statuses.ts';
import { Stopped } from '../errors.ts';
import type { EngineState } from '../state/engine-state.ts';
import { Phase, type StackRunner } from './phase.ts';
import { PHASES } from './phases.ts';

interface Run {
  interrupt: AbortController;
  done: Promise<void>;
}

const SLICE_MS = 10;

/**
 * Shares the event loop between stacks and API calls. Most handlers never wait, so without this the phases of many
 * stacks would run in one turn, and no call would be answered in between.
 */
class TimeSlices {
  private sliceEnd: number | undefined;

  /** Resolves in a turn of the event loop whose time slice earlier callers have not used up. */
  async take(): Promise<void> {
    do await nextTurn();
    while (performance.now() > (this.sliceEnd ?? Infinity));
    if (this.sliceEnd !== undefined) return;
    this.sliceEnd = performance.now() + SLICE_MS;
    setImmediate(() => (this.sliceEnd = undefined));
  }
}

/** Drives stacks from status to status. All it needs is in the store, so resuming is the same as starting. */
export class Runner implements StackRunner {
  private readonly runs = new Map<string, Run>();
  private readonly slices = new TimeSlices();
  private readonly stop = new AbortController();
  readonly stopping = this.stop.signal;

  constructor(private readonly engine: EngineState) {
    setMaxListeners(0, this.stopping);
  }

  /** Resumes the operations that a stopped or killed server left. A parent resumes the children that it was driving. */
  resume(): void {
    for (const stack of this.engine.stacks.busy()) if (!stack.operation?.parentToken) this.start(stack.id);
  }

  start(stackId: string): void {
    void this.run(stackId);
  }

  /**
   * Interrupts the stack's current phase, if any, and carries on from its stored status: to the end or, when its
   * parent drives it, for one phase.
   */
  run(stackId: string, parentAbort?: AbortSignal): Promise<void> {
    const earlier = this.runs.get(stackId);
    earlier?.interrupt.abort();
    const interrupt = new AbortController();
    // The abort is forwarded in a microtask, or deeply nested stacks would overflow the call stack.
    const forward = (): void => queueMicrotask(() => interrupt.abort());
    if (parentAbort?.aborted) interrupt.abort();
    parentAbort?.addEventListener('abort', forward);
    const run: Run = {
      interrupt,
      done: (earlier?.done ?? Promise.resolve())
        .then(() => this.drive(stackId, run))
        .finally(() => {
          parentAbort?.removeEventListener('abort', forward);
          if (this.runs.get(stackId) === run) this.runs.delete(stackId);
        }),
    };
    this.runs.set(stackId, run);
    return run.done;
  }

  async close(): Promise<void> {
    this.stop.abort();
    const runs = [...this.runs.values()];
    for (const run of runs) run.interrupt.abort();
    await Promise.all(runs.map((run) => run.done));
  }

  private async drive(stackId: string, run: Run): Promise<void> {
    for (;;) {
      await this.engine.environment.store.synced();
      await this.slices.take();
      if (this.runs.get(stackId) !== run || this.stopping.aborted) return;
      const stack = this.engine.stacks.get(stackId);
      const perform = PHASES[stack.status];
      if (!perform) return;
      const phase = new Phase(this.engine, this, stack, run.interrupt.signal);
      try {
        await perform(phase);
      } catch (error) {
        if (error instanceof Stopped || this.stopping.aborted) return;
        const trace = this.engine.redactor.redact(stackId, String((error as Error).stack));
        this.engine.environment.log(`${stack.name} failed in ${stack.status}: ${trace}`);
        const status = stack.status.replace(/(_COMPLETE_CLEANUP)?_IN_PROGRESS$/, '_FAILED') as StackStatus;
        phase.end({ status, statusReason: 'Internal Failure' });
      }
      if (stack.operation?.parentToken) return;
    }
  }
}
