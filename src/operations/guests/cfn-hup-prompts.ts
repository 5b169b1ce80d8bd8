import { EventEmitter } from 'node:events';
import type { Instance } from '../../aws/ec2/ec2.ts';
import { slownessOf } from '../../aws/ec2/guest-kind.ts';
import type { Services } from '../../aws/services.ts';
import type { Compute } from '../../compute/compute.ts';
import { metadataOf } from '../../diagnose/collect/awaited-signals.ts';
import { outputOfScript } from '../../diagnose/collect/guest-snapshot.ts';
import type { Engine } from '../../engine/engine.ts';
import type { Stack } from '../../engine/state/records.ts';
import { messageOf } from '../../lib/host-error.ts';
import { CFN_HUP_PID_FILE, CFN_HUP_PROMPT_FILE } from '../../protocol/guest/guest-events.ts';

const MOST_RESTARTS = 3;
const RESTART_SECONDS = 10;

/**
 * Exits once the poll is over. A hook may restart cfn-hup, which ends the hook, and the next daemon runs it again, so
 * the wait goes on with that one. AWS's own cfn-hup, which a template may have installed over ours, would die of the signal.
 */
const PROMPT = `is_ours() { pid=$(cat ${CFN_HUP_PID_FILE}) && grep -qa cfn-hup.cjs "/proc/$pid/cmdline"; }
is_ours && : >${CFN_HUP_PROMPT_FILE} && kill -USR2 "$pid" || exit 0
last=$pid restarts=0 absent=0
while [ -e ${CFN_HUP_PROMPT_FILE} ]; do
  if ! is_ours; then absent=$((absent + 1))
  elif [ "$pid" != "$last" ]; then last=$pid restarts=$((restarts + 1)) absent=0
  fi
  [ "$absent" -gt $(($1 * 10)) ] && echo stopped && break
  [ "$restarts" -gt ${MOST_RESTARTS} ] && echo restarting && break
  sleep 0.1
done`;

/** The warning for each word that `PROMPT` may print. */
const UNFINISHED = new Map([
  [
    'stopped',
    'cfn-hup stopped while a hook ran, and has not started again, so the update may not be fully applied. ' +
      'If the hook restarts cfn-hup each time it runs, systemd has given up on it.',
  ],
  [
    'restarting',
    'A hook restarts cfn-hup each time it runs. That ends the hook, here as on AWS, so the update is never fully applied. ' +
      'Start cfn-hup from services, which restarts it only when one of the listed files changes.',
  ],
]);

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
      const { state, image } = instance;
      const metadata = JSON.stringify(metadataOf(this.engine, instance));
      if (state === 'running' && image && (!created || metadata.includes('cfn-hup'))) void this.prompt(stack, instance);
    }
  }

  async prompt(stack: Stack, instance: Instance): Promise<void> {
    const instanceId = instance.id;
    const poll = { instanceId };
    this.polling.add(poll);
    try {
      if (!this.compute) return;
      const args = ['sh', String(RESTART_SECONDS * slownessOf(instance))];
      const outcome = await outputOfScript(this.compute, instanceId, PROMPT, { args, timeoutMs: Infinity });
      const message = UNFINISHED.get(outcome.trim());
      if (message) this.services.guestReports.add(instance, { kind: 'warning', lenient: false, message });
    } catch (error) {
      this.services.context.log(`cfn-hup on ${instanceId} of ${stack.name} was not prompted: ${messageOf(error)}`);
    } finally {
      this.polling.delete(poll);
      this.emit('polled');
    }
  }
}
