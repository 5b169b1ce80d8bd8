import { setImmediate } from 'node:timers/promises';
import { ApiError } from '../../lib/api-error.ts';
import { isBusy, isFailed, type StackStatus } from '../../lib/statuses.ts';
import { type ChildRequest, type ChildStack, MissingPermission, type Resource, ResourceFailure } from '../contract.ts';
import { childIdentity, prepareChildDefinition } from '../definition/child-definition.ts';
import { bindDefinition } from '../definition/definition.ts';
import { TemplateRefusal } from '../errors.ts';
import { isSameRequest } from '../planning/difference.ts';
import { checkRoomForStack, checkUpdatable, deadlineAfter, refuseTypeChanges } from '../planning/preconditions.ts';
import { OVER_QUOTA, TOO_MANY_RESOURCES } from '../state/quota.ts';
import type { Definition, Operation, Stack, StackIdentity } from '../state/records.ts';
import { addStack, transition, USER_INITIATED } from '../state/transition.ts';
import { ChildTemplateFailure, Consequence } from './failure.ts';
import type { Phase } from './phase.ts';

/** Only this many ancestors are compared for a repeated template. A longer cycle runs into the resource quota. */
const ANCESTORS_COMPARED = 10;

/**
 * A nested stack, as its parent's handler drives it. A child moves in step with its parent. It does not roll back by
 * itself, and an updated one keeps its old resources until the parent's cleanup, because the parent may yet fail. /
 */
export class NestedStack implements ChildStack {
  constructor(
    private readonly phase: Phase,
    private readonly resource: Resource<unknown>,
  ) {}

  async create(request: ChildRequest): Promise<Record<string, string>> {
    const { engine, stack: parent } = this.phase;
    if (this.resource.physicalId === undefined) {
      const identity = childIdentity(engine, parent, this.resource.logicalId, this.resource.token);
      const rootId = parent.parent?.rootId ?? parent.id;
      const definition = await this.prepare(identity, request);
      this.checkNotEndless(definition);
      const size = definition.transformFailure ? 0 : bindDefinition(engine, identity, definition).resources.size;
      if (!this.phase.withinQuota(size)) throw new ResourceFailure(TOO_MANY_RESOURCES, OVER_QUOTA);
      asResourceFailure(() => checkRoomForStack(engine, parent.region));
      addStack(engine, identity, { id: parent.id, logicalId: this.resource.logicalId, rootId });
      this.resource.identify(identity.id);
      const { timeoutInMinutes } = request;
      const operation = this.operation('CreateStack', {
        onFailure: 'DO_NOTHING',
        deadline: deadlineAfter(engine, timeoutInMinutes),
      });
      this.begin('CREATE_IN_PROGRESS', { definition, operation, timeoutInMinutes, disableRollback: true });
    }
    const child = await this.drive('CREATE_IN_PROGRESS');
    if (child.status === 'CREATE_COMPLETE') return outputsOf(child);
    throw new Consequence(`Embedded stack ${child.id} was not successfully created: ${child.statusReason}`);
  }

  async update(request: ChildRequest): Promise<Record<string, string>> {
    const { rollingBack } = this.phase;
    if (!this.begun()) await (rollingBack ? this.beginRollback() : this.beginUpdate(request));
    const child = await this.drive(rollingBack ? 'UPDATE_ROLLBACK_IN_PROGRESS' : 'UPDATE_IN_PROGRESS');
    const succeeded = rollingBack ? !isFailed(child.status) : child.status === 'UPDATE_COMPLETE_CLEANUP_IN_PROGRESS';
    if (succeeded) return outputsOf(child);
    throw new Consequence(
      `Embedded stack ${child.id} was not successfully updated. Currently in ${child.status} with reason: ${child.statusReason}`,
    );
  }

  async delete(): Promise<void> {
    if (this.child().status === 'DELETE_COMPLETE') return;
    if (!this.begun()) {
      const refusal = this.phase.engine.exports.deleteRefusal(this.child());
      if (refusal)
        throw new ResourceFailure(`Embedded stack ${this.child().id} was not successfully deleted: ${refusal}`);
      const { engine, undoesCreation } = this.phase;
      engine.exports.withdraw(this.child());
      this.begin('DELETE_IN_PROGRESS', { operation: this.operation('DeleteStack', { undoesCreation }) });
    }
    const child = await this.drive('DELETE_IN_PROGRESS');
    if (child.status === 'DELETE_COMPLETE') return;
    throw new Consequence(`Embedded stack ${child.id} was not successfully deleted: ${child.statusReason}`);
  }

  private async beginUpdate(request: ChildRequest): Promise<void> {
    const definition = await this.prepare(this.child(), request);
    const child = this.child();
    // Such a child succeeded in an update that failed elsewhere with rollback off, and which is now being retried.
    const awaitsParent = child.status === 'UPDATE_COMPLETE_CLEANUP_IN_PROGRESS' && child.operation?.parentToken;
    asResourceFailure(() => {
      if (!awaitsParent) checkUpdatable(child, { disableRollback: true });
      refuseTypeChanges(this.phase.engine, child, definition);
    });
    this.begin('UPDATE_IN_PROGRESS', { definition, operation: this.operation('UpdateStack'), updatedAt: Date.now() });
  }

  private beginRollback(): void {
    const child = this.child();
    // The parent's update may have failed before it reached this child.
    if (!child.operation?.parentToken || !(isBusy(child.status) || isFailed(child.status))) return;
    // A nested resource is skipped as `<its stack's name>.<logical id>`.
    const skip = this.phase.stack.operation?.skip
      ?.filter((name) => name.includes('.'))
      .map((name) => (name.startsWith(`${child.name}.`) ? name.slice(child.name.length + 1) : name));
    const operation = this.operation('UpdateStack', { skip });
    if (child.status === 'UPDATE_ROLLBACK_IN_PROGRESS') this.phase.engine.stacks.update(child.id, { operation });
    else if (child.status !== 'UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS') {
      const statusReason = 'Initiated by parent stack';
      this.begin('UPDATE_ROLLBACK_IN_PROGRESS', {
        definition: child.stableDefinition ?? child.definition,
        operation,
        statusReason,
      });
    }
  }

  private async prepare(child: StackIdentity, request: ChildRequest): Promise<Definition> {
    const { engine, stack } = this.phase;
    const { definition } = stack;
    if (!definition) throw new Error(`Stack ${stack.name} has no template.`);
    try {
      return await this.phase.childPreparations.run(async () => {
        // Yielding lets the server answer requests between one template and the next.
        await setImmediate();
        this.phase.throwIfStopping();
        this.resource.abort.throwIfAborted();
        return prepareChildDefinition(engine, child, request, definition, stack.operation?.deployer);
      });
    } catch (error) {
      if (error instanceof TemplateRefusal) {
        const { rule, explanation, path, position } = error.diagnostics[0];
        const source = { templateId: engine.texts.save(error.source.text), file: error.source.file };
        throw new ChildTemplateFailure(error.message, { rule, explanation, path, position, ...source });
      }
      if (!(error instanceof ApiError)) throw error;
      const rule = error instanceof MissingPermission ? 'missing-permission' : undefined;
      throw new ResourceFailure(error.message, {
        rule,
        explanation: error.explanation,
        path: ['Properties', 'TemplateURL'],
      });
    }
  }

  /**
   * Refuses a stack that nests itself. AWS goes on nesting until its quota is used up, and so gives the same verdict.
   */
  private checkNotEndless(definition: Definition): void {
    let ancestor: Stack | undefined = this.phase.stack;
    for (let level = 0; ancestor && level < ANCESTORS_COMPARED; level++) {
      if (isSameRequest(ancestor.definition, definition)) {
        throw new ResourceFailure(TOO_MANY_RESOURCES, {
          explanation: `This repeats the template and the parameters of ${ancestor.name}, so the nesting would never end.`,
          path: ['Properties', 'TemplateURL'],
        });
      }
      ancestor = ancestor.parent && this.phase.engine.stacks.get(ancestor.parent.id);
    }
  }

  private operation(action: Operation['action'], settings: Partial<Operation> = {}): Operation {
    const {
      onFailure = 'ROLLBACK',
      deployer,
      clientToken,
      forceDelete,
      retainExceptOnCreate,
      shortcuts,
    } = this.phase.stack.operation ?? {};
    const parentToken = this.resource.token;
    return {
      action,
      onFailure,
      deployer,
      clientToken,
      forceDelete,
      retainExceptOnCreate,
      shortcuts,
      parentToken,
      ...settings,
    };
  }

  private child(): Stack {
    return this.phase.engine.stacks.get(this.resource.physicalId ?? '');
  }

  /** Says whether an earlier run of this same work has already started the child. */
  private begun(): boolean {
    return this.child().operation?.parentToken === this.resource.token;
  }

  private begin(status: StackStatus, changes: Partial<Stack>): void {
    transition(this.phase.engine, this.child().id, { status, statusReason: USER_INITIATED, ...changes });
  }

  private async drive(status: StackStatus): Promise<Stack> {
    const child = this.child();
    if (child.status === status) await this.phase.runner.run(child.id, this.resource.abort);
    this.phase.throwIfStopping();
    return this.child();
  }
}

function asResourceFailure(check: () => void): void {
  try {
    check();
  } catch (error) {
    throw error instanceof ApiError ? new ResourceFailure(error.message, { explanation: error.explanation }) : error;
  }
}

function outputsOf(stack: Stack): Record<string, string> {
  return Object.fromEntries(stack.outputs.map(({ key, value }) => [key, value]));
}
