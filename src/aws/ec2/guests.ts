import type { Machines } from '../../compute/machines/machines.ts';
import { messageOf } from '../../lib/host-error.ts';
import { type Masker, NO_STACK, Redactor } from '../../store/redactor.ts';
import type { ServiceContext } from '../common/context.ts';
import { domainOf, hostNameOf } from './host-names.ts';
import { type InstanceLog, maskedLogs, readLiveLogs, SavedLogs } from './instance-logs.ts';
import { memoryOf } from './memory.ts';
import type { Instance } from './model.ts';

/** The machines behind instances. For an instance that is only a record, every method does nothing. */
export class Guests {
  private readonly savedLogs: SavedLogs;
  private readonly redactor: Redactor;

  constructor(
    private readonly context: ServiceContext,
    private readonly machines: Machines | undefined,
  ) {
    this.savedLogs = new SavedLogs(context.dataFolder);
    this.redactor = new Redactor(context.store);
  }

  /** The guest is linked, and so boots, only when its VPC's plan has been applied. */
  async start(instance: Instance, isApplied: Promise<boolean>): Promise<void> {
    const { id: instanceId, vpcId, image, disk } = instance;
    if (!image) return;
    const diskGiB = instance.kind === 'vm' ? instance.rootGiB : instance.diskGiB;
    const diskBytes = diskGiB && diskGiB * 2 ** 30;
    await this.machines?.start({
      instanceId,
      vpcId,
      image,
      hostname: hostNameOf(instance),
      kind: instance.kind,
      diskBytes,
      memoryBytes: this.memoryBytesOf(instance),
      mustExist: disk !== undefined,
      pendingPlan: { domain: domainOf(instance.region), isApplied },
    });
  }

  async resume(instance: Instance): Promise<void> {
    await this.machinesOf(instance)?.resume(instance.id, instance.vpcId, this.memoryBytesOf(instance));
  }

  async reboot(instance: Instance): Promise<void> {
    await this.machinesOf(instance)?.reboot(instance.id);
  }

  async stop(instance: Instance): Promise<void> {
    await this.machinesOf(instance)?.stop(instance.id);
  }

  async remove(instance: Instance): Promise<void> {
    const { id } = instance;
    const machines = this.machinesOf(instance);
    if (!machines) return;
    try {
      // After a kill this may run again with the guest already gone.
      if (!this.savedLogs.has(id)) {
        const logs = await readLiveLogs(machines, id);
        await this.savedLogs.save(id, maskedLogs(logs, this.redactor.deletedMaskerFor(instance.stackId ?? NO_STACK)));
      }
    } catch (error) {
      this.context.log(`The logs of ${id} could not be saved: ${messageOf(error)}`);
    }
    await machines.remove(id);
  }

  /** Removes the guest of an instance that will get another. */
  async discard(instance: Instance): Promise<void> {
    await this.machinesOf(instance)?.remove(instance.id);
  }

  async logs(instance: Instance): Promise<InstanceLog[]> {
    const { id } = instance;
    const machines = instance.state === 'terminated' ? undefined : this.machinesOf(instance);
    const live = machines && !this.savedLogs.has(id) ? readLiveLogs(machines, id) : Promise.resolve([]);
    // The guest may be removed during the read, and then its logs have been saved first.
    await Promise.allSettled([live]);
    return this.savedLogs.has(id) ? this.savedLogs.read(id) : live;
  }

  eraseSecrets(instance: Instance, mask: Masker): void {
    this.savedLogs.eraseSecrets(instance.id, mask);
  }

  forgetLogs(instance: Instance): Promise<void> {
    return this.savedLogs.remove(instance.id);
  }

  private memoryBytesOf({ type }: Instance): number {
    return memoryOf(type, this.machines?.memoryBytes).mib * 2 ** 20;
  }

  private machinesOf(instance: Instance): Machines | undefined {
    return instance.image && this.machines;
  }
}
