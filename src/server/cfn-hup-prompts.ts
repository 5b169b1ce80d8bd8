import { EventEmitter } from 'node:events';
import type { Compute } from '../compute/compute.ts';
import type { Engine } from '../engine/engine.ts';
import type { Stack } from '../engine/records.ts';
import { CFN_HUP_PID_FILE, CFN_HUP_PROMPT_FILE } from '../protocol/guest-events.ts';
import { messageOf } from '../protocol/host-error.ts';
import type { Services } from '../services/services.ts';
import { metadataOf } from './control/awaited.ts';

// AWS's own cfn-hup, which a template may have installed over ours, would die of the signal. A hook may restart ours.
const PROMPT = `pid=$(cat ${CFN_HUP_PID_FILE})
is_ours() { grep -qa cfn-hup.cjs "/proc/$pid/cmdline"; }
is_ours && : >${CFN_HUP_PROMPT_FILE} && kill -USR2 "$pid"
while [ -e ${CFN_HUP_PROMPT_FILE} ] && is_ours; do sleep 0.1; done`;

/**
 * After an update, each of the stack's guests has its cfn-hup poll at once, and not in up to 15 minutes. After a create
 * too, since the first poll of a complete resource is what later ones compare with.
 */
export class CfnHupPrompts extends EventEmitter<{ polled: [] }> {
  private readonly polling = new Set<{ instanceId: string }>();

  constructor(
    private readonly engine: Engine,
    private readonly services: Services,
    private readonly compute: Compute | undefined,
  ) {
    super();
    this.setMaxListeners(0);
    engine.journal.on('settled', (stack) => this.promptGuests(stack));
  }

  /** Whether a poll that was prompted, or one of its hooks, is still under way. */
  isPolling(instanceId: string): boolean {
    return [...this.polling].some((poll) => poll.instanceId === instanceId);
  }

  private promptGuests(stack: Stack): void {
    const created = stack.status === 'CREATE_COMPLETE';
    if (!created && stack.status !== 'UPDATE_COMPLETE' && stack.status !== 'UPDATE_ROLLBACK_COMPLETE') return;
    // Beside a run of cfn-init by `dev`, a hook would run the same steps. It prompts the other guests itself.
    if (!created && stack.operation?.shortcuts?.dev) return;
    for (const instance of this.services.ec2.instances.ofStack(stack.id)) {
      const { id, state, image } = instance;
      const metadata = JSON.stringify(metadataOf(this.engine, instance));
      if (state === 'running' && image && (!created || metadata.includes('cfn-hup'))) void this.prompt(stack, id);
    }
  }

  async prompt(stack: Stack, instanceId: string): Promise<void> {
    const poll = { instanceId };
    this.polling.add(poll);
    try {
      const process = await this.compute?.exec(instanceId, { command: ['sh', '-c', PROMPT] });
      process?.stdin.end();
      process?.stdout.resume();
      process?.stderr.resume();
      await process?.exitCode;
    } catch (error) {
      this.services.context.log(`cfn-hup on ${instanceId} of ${stack.name} was not prompted: ${messageOf(error)}`);
    } finally {
      this.polling.delete(poll);
      this.emit('polled');
    }
  }
}
