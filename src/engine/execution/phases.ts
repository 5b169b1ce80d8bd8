import type { StackStatus } from '../../lib/statuses.ts';
import { bindDefinition } from '../definition/definition.ts';
import { importsOf } from '../definition/resolvers.ts';
import { deploy } from './deploy.ts';
import type { Phase } from './phase.ts';
import { removeAll, removeLeftovers } from './remove.ts';

/** The function that does the work of each `_IN_PROGRESS` status, and then sets the next status. */
export const PHASES: Partial<Record<StackStatus, (phase: Phase) => Promise<void>>> = {
  CREATE_IN_PROGRESS: create,
  ROLLBACK_IN_PROGRESS: (phase) => removeEverything(phase, 'ROLLBACK'),
  UPDATE_IN_PROGRESS: update,
  UPDATE_COMPLETE_CLEANUP_IN_PROGRESS: (phase) => cleanUp(phase, 'UPDATE_COMPLETE'),
  UPDATE_ROLLBACK_IN_PROGRESS: rollBackUpdate,
  UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS: (phase) => cleanUp(phase, 'UPDATE_ROLLBACK_COMPLETE'),
  DELETE_IN_PROGRESS: (phase) => removeEverything(phase, 'DELETE'),
};

async function create(phase: Phase): Promise<void> {
  const failure = await deploy(phase);
  if (!failure) return phase.end({ status: 'CREATE_COMPLETE', stableDefinition: phase.stack.definition });
  const { reason, cause } = failure;
  // AWS adds its full stop even to a reason that has one.
  const sentence = reason.endsWith('. ') ? reason : `${reason}. `;
  switch (phase.stack.operation?.onFailure) {
    case 'ROLLBACK':
      return phase.end({
        status: 'ROLLBACK_IN_PROGRESS',
        statusReason: `${sentence}Rollback requested by user.`,
        cause,
      });
    case 'DELETE':
      return phase.end({ status: 'DELETE_IN_PROGRESS', statusReason: `${sentence}Delete requested by user.`, cause });
    default:
      return phase.end({ status: 'CREATE_FAILED', statusReason: reason, cause });
  }
}

async function update(phase: Phase): Promise<void> {
  const failure = await deploy(phase);
  if (!failure) return phase.end({ status: 'UPDATE_COMPLETE_CLEANUP_IN_PROGRESS' });
  const { operation, stableDefinition } = phase.stack;
  const { reason: statusReason, cause } = failure;
  if (operation?.onFailure === 'DO_NOTHING' || !stableDefinition) {
    return phase.end({ status: 'UPDATE_FAILED', statusReason, cause });
  }
  phase.end({ status: 'UPDATE_ROLLBACK_IN_PROGRESS', statusReason, cause, definition: stableDefinition });
}

async function rollBackUpdate(phase: Phase): Promise<void> {
  const failure = await deploy(phase);
  if (!failure) return phase.end({ status: 'UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS' });
  phase.end({ status: 'UPDATE_ROLLBACK_FAILED', statusReason: failure.reason, cause: failure.cause });
}

async function cleanUp(phase: Phase, status: StackStatus): Promise<void> {
  const { engine, stack } = phase;
  const template = bindDefinition(engine, stack, stack.definition);
  const allDeleted = await removeLeftovers(phase, template);
  engine.exports.setImports(stack, importsOf(template));
  phase.end({
    status,
    statusReason: allDeleted ? undefined : 'Update successful. One or more resources could not be deleted.',
    stableDefinition: stack.definition,
  });
}

async function removeEverything(phase: Phase, operation: 'ROLLBACK' | 'DELETE'): Promise<void> {
  const { engine, stack } = phase;
  engine.exports.withdraw(stack);
  engine.stacks.update(stack.id, { deletedAt: Date.now() });
  const failed = await removeAll(phase);
  if (failed.length > 0) {
    const statusReason = `The following resource(s) failed to delete: [${failed.join(', ')}]. `;
    return phase.end({ status: `${operation}_FAILED`, statusReason });
  }
  engine.exports.setImports(stack, []);
  engine.signals.clear(stack.id);
  if (operation === 'ROLLBACK') return phase.end({ status: 'ROLLBACK_COMPLETE' });
  engine.changeSets.removeUnexecuted(stack.id);
  phase.end({ status: 'DELETE_COMPLETE' });
}
