import { messageOf } from '../protocol/host-error.ts';
import type { Stack } from '../engine/records.ts';
import type { Parts } from './parts.ts';

// AWS's own cfn-hup, which a template may have installed over ours, would die of this signal.
const PROMPT = 'pid=$(cat /var/run/cfn-hup.pid) && grep -qa cfn-hup.cjs "/proc/$pid/cmdline" && kill -USR2 "$pid"';

/**
 * After an update, each of the stack's guests has its cfn-hup poll at once, and not in up to 15 minutes. After a create
 * too, since the first poll of a complete resource is what later ones compare with.
 */
export function promptCfnHupAfterUpdates({ engine, services, compute }: Parts): void {
  async function prompt(stack: Stack, instanceId: string): Promise<void> {
    try {
      const process = await compute?.exec(instanceId, { command: ['sh', '-c', PROMPT] });
      process?.stdin.end();
      process?.stdout.resume();
      process?.stderr.resume();
      await process?.exitCode;
    } catch (error) {
      services.context.log(`cfn-hup on ${instanceId} of ${stack.name} was not prompted: ${messageOf(error)}`);
    }
  }

  engine.journal.on('settled', (stack) => {
    const created = stack.status === 'CREATE_COMPLETE';
    if (!created && stack.status !== 'UPDATE_COMPLETE' && stack.status !== 'UPDATE_ROLLBACK_COMPLETE') return;
    for (const { id, state, image, logicalId = '' } of services.ec2.instances.ofStack(stack.id)) {
      const metadata = JSON.stringify(engine.resources.get(stack.id, logicalId)?.resolved.metadata ?? {});
      if (state === 'running' && image && (!created || metadata.includes('cfn-hup'))) void prompt(stack, id);
    }
  });
}
