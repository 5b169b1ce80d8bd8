import type { Records } from '../../diagnose/collect/sources.ts';
import { forgetDeletedStacks } from '../../engine/actions/forget-stacks.ts';
import type { Stack } from '../../engine/state/records.ts';
import { messageOf } from '../../lib/host-error.ts';
import { SecretEraser } from './secret-eraser.ts';

const INTERVAL_MS = 10 * 60_000;

/** Forgets old stacks and instances, now and regularly, until the returned function is called. */
export function sweepOldRecords({ engine, services }: Records): () => void {
  // An instance that a stack retained, or that a retained group launches, reports to it and needs its secrets masked.
  const isNeeded = ({ id, region }: Stack): boolean =>
    services.ec2.instances.ofStack(id).length > 0 ||
    services.autoScaling.groups.list(region).some(({ record }) => record.owner.stackId === id);
  const secretEraser = new SecretEraser({ engine, services });
  async function forget(): Promise<void> {
    try {
      secretEraser.sweep();
      forgetDeletedStacks(engine, isNeeded);
      const live = new Set(engine.stacks.live().map(({ id }) => id));
      services.customRequests.forgetStacks((id) => !live.has(id));
      await services.ec2.instances.forgetOld((id) => {
        services.guestReports.clear(id);
        services.runCommand.forgetInstance(id);
      });
    } catch (error) {
      services.context.log(`Old records could not be removed: ${messageOf(error)}`);
    }
  }
  const timer = setInterval(() => void forget(), INTERVAL_MS).unref();
  void forget();
  return () => clearInterval(timer);
}
