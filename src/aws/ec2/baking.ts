import type { Compute } from '../../compute/compute.ts';
import type { GuestImage } from '../../compute/images/images.ts';
import { messageOf } from '../../lib/host-error.ts';
import type { ServiceContext } from '../common/context.ts';
import type { Instances } from './instances.ts';
import type { Instance } from './model.ts';
import type { OwnImage } from './own-images.ts';
import type { Region } from './region.ts';
import { presentVolumes } from './volume-contents.ts';

/** Makes the contents of the account's own images follow their stored state. */
export class Baking {
  private readonly underWay = new Set<string>();
  private closed = false;

  constructor(
    private readonly context: ServiceContext,
    private readonly compute: Compute | undefined,
    private readonly instances: Instances,
  ) {}

  /** Bakes what is pending, and removes what is deregistered and unused. Neither is waited for. */
  follow(region: Region): void {
    for (const image of region.images.list()) {
      const isUnwanted =
        image.state === 'deregistered' && region.liveInstances().every(({ imageId }) => imageId !== image.id);
      if ((image.state !== 'pending' && !isUnwanted) || this.underWay.has(image.id)) continue;
      this.underWay.add(image.id);
      void (isUnwanted ? this.remove(region, image) : this.bake(region, image)).then(
        () => {
          this.underWay.delete(image.id);
          if (!this.closed) this.follow(region);
        },
        (error: unknown) => {
          this.underWay.delete(image.id);
          if (!this.closed) this.context.log(`${image.id}: ${messageOf(error)}`);
        },
      );
    }
  }

  close(): void {
    this.closed = true;
  }

  /** The bake takes the instance's next turn, so a termination that is asked for later waits for it. */
  private async bake(region: Region, image: OwnImage): Promise<void> {
    let outcome: Partial<OwnImage> = {};
    await this.instances
      .inTurn(image.sourceInstanceId, async (instance) => {
        // The snapshots of its volumes are taken before it reboots.
        await region.account.disks.follow(() => presentVolumes(region, instance.id));
        outcome = { state: 'available', contents: await this.contentsOf(instance, image) };
      })
      .catch((error: unknown) => (outcome = { state: 'failed', failure: messageOf(error) }));
    if (!this.closed && region.images.get(image.id).state === 'pending') region.images.update(image.id, outcome);
  }

  private async contentsOf({ id, image }: Instance, own: OwnImage): Promise<GuestImage | undefined> {
    if (!image) return undefined;
    if (!this.compute) throw new Error(`Stackyard cannot reach the disk of ${id}, because it runs with --no-boot.`);
    const reference = await this.compute.machines.bake(id, own.id, { reboot: own.reboot });
    return { ...image, reference, description: `${own.name}, baked from ${image.description}` };
  }

  private async remove(region: Region, { id, contents }: OwnImage): Promise<void> {
    if (contents && !this.compute) throw new Error('Its contents stay until the server boots guests again.');
    await this.context.store.synced();
    await this.compute?.machines.removeBaked(id);
    if (!this.closed) region.images.delete(id);
  }
}
