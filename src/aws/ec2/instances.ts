import type { Compute, KnownGuest, Unadopted } from '../../compute/compute.ts';
import type { GuestImage, WarmPackage } from '../../compute/images/images.ts';
import { GuestAbsent } from '../../compute/machines/machines.ts';
import { ApiError } from '../../lib/api-error.ts';
import { messageOf } from '../../lib/host-error.ts';
import { Serial } from '../../lib/serial.ts';
import { unlessAborted } from '../../lib/unless-aborted.ts';
import type { Halt } from '../../protocol/guest/reported-events.ts';
import { type Masker, maskedMembers } from '../../store/redactor.ts';
import type { ServiceContext } from '../common/context.ts';
import { Guests } from './guests.ts';
import type { InstanceLog } from './instance-logs.ts';
import {
  applyCommand,
  diskLoss,
  enterState,
  FAILED_TO_START,
  HALT_REASONS,
  type InstanceCommand,
} from './instance-states.ts';
import type { Instance, Volume } from './model.ts';
import { isPast, PastInstances } from './past-instances.ts';
import type { Region } from './region.ts';
import type { Regions } from './regions.ts';
import type { Routers } from './routers.ts';
import { renewMappedVolumes } from './volume-attachments.ts';
import { hasDisks, presentVolumes, rootVolumeOf, takeRootAway, volumesOf } from './volume-contents.ts';

type Progress = (line: string) => void;

/** Instances of every region, and the work of making their guests follow their stored state. */
export class Instances {
  readonly past: PastInstances;
  private readonly guests: Guests;
  private readonly turns = new Serial();
  private closed = false;

  constructor(
    private readonly context: ServiceContext,
    private readonly compute: Compute | undefined,
    private readonly regions: Regions,
    private readonly routers: Routers,
    private readonly onTerminated: (region: Region) => void,
  ) {
    this.past = new PastInstances(context.store);
    this.guests = new Guests(context, compute?.machines);
    compute?.machines.onHalted((id, halt) => this.noteHalt(id, halt));
  }

  find(id: string): Instance | undefined {
    return this.regionHolding(id)?.instances.find(id);
  }

  /** Lists a stack's instances, terminated and past ones too, each after those that it replaced. */
  ofStack(stackId: string): Instance[] {
    return [...this.past.ofStack(stackId), ...this.all().filter((instance) => instance.stackId === stackId)];
  }

  /** Excerpts of the console and the bootstrap's log files, from the guest or as saved when it was removed. */
  async logs(id: string): Promise<InstanceLog[]> {
    const instance = this.find(id) ?? this.past.find(id);
    return instance ? this.guests.logs(instance) : [];
  }

  /** Whether any guest or load balancer is on its way up or down. */
  get isBusy(): boolean {
    return !this.turns.isIdle || this.routers.isBusy;
  }

  /** Builds a launched instance's image if need be, with `packages` installed. Undefined when instances are only records. */
  async prepareImage(
    instance: Instance,
    progress: Progress,
    abort: AbortSignal,
    packages: WarmPackage[] = [],
  ): Promise<GuestImage | undefined> {
    const { compute } = this;
    if (!compute || instance.image) return instance.image;
    const prepared = compute.images
      .prepare(instance.imageChoice.request, progress)
      .then((image) => (packages.length > 0 ? compute.images.warm(image, packages, progress) : image))
      .then((image) => (instance.kind === 'vm' ? compute.images.virtualMachine(image, progress) : image));
    return unlessAborted(prepared, abort);
  }

  /** Lets a launched instance start, and resolves once it runs. */
  async boot(id: string, image: GuestImage | undefined, progress?: Progress): Promise<void> {
    const region = this.regionOf(id);
    const { held, state, userData } = region.instances.get(id);
    if (state === 'shutting-down' || state === 'terminated') {
      throw new ApiError('IncorrectInstanceState', `Instance ${id} failed to stabilize. Current state: ${state}.`);
    }
    if (held)
      region.instances.update(id, {
        held: false,
        image,
        imageDescription: image?.description,
        bootedUserData: userData,
      });
    await this.settle(id, progress);
  }

  /** Removes the instance's guest and holds it, with its id and addresses, for `boot` to give it a fresh one. */
  discardGuest(id: string): Promise<void> {
    return this.inTurn(id, async (instance, region) => {
      if (instance.state === 'shutting-down' || instance.state === 'terminated') return;
      if (hasDisks(instance)) await this.keepVolumes(instance, region);
      await this.guests.discard(instance);
      if (hasDisks(instance)) renewMappedVolumes(region, instance);
      const changes = { held: true, renewed: true, launchedAt: Date.now(), stateReason: undefined, disk: undefined };
      this.advance(instance, { state: 'pending', ...changes });
    });
  }

  /** Stores the command's intent and waits until it has been carried out. */
  async command(id: string, command: InstanceCommand, progress?: Progress): Promise<void> {
    applyCommand(this.regionOf(id), id, command);
    await this.settle(id, progress);
  }

  /** Carries out the instance's stored intent, for a caller that does not wait. */
  settleSoon(id: string): void {
    void this.logFailure(id, this.settle(id));
  }

  rebootSoon(id: string): void {
    void this.logFailure(
      id,
      this.ifRunning(id, (instance) => this.guests.reboot(instance)),
    );
  }

  /** After a restart: adopts the guests and routers that this home knows, and finishes transitions. */
  async recover(): Promise<void> {
    const live = this.all().filter(({ state }) => state !== 'terminated');
    const routers = this.routers.list();
    const appliances = this.regions
      .all()
      .flatMap(({ interfaces }) => interfaces.list().flatMap(({ appliance }) => appliance?.guestId ?? []));
    const others = this.compute?.adopt({
      guests: [
        ...live.map((each) => ({ id: each.id, expected: expectedOf(each) })),
        ...appliances.map((id) => ({ id })),
      ],
      vpcIds: routers.map(({ vpcId }) => vpcId),
    });
    await Promise.all([
      ...(others ?? []).map((other) => this.logFailure(other.id, this.removeIfTerminated(other))),
      ...live.map(({ id }) => this.logFailure(id, this.resume(id))),
      ...routers.map(({ region, vpcId }) =>
        this.logFailure(vpcId, this.routers.reconcile(this.regions.get(region), vpcId)),
      ),
    ]);
  }

  /** Takes past instances out of memory, and forgets the oldest with their logs. `alongside` joins each such write. */
  async forgetOld(alongside: (id: string) => void): Promise<void> {
    const past = this.all().filter(isPast);
    for (const instance of past.sort((a, b) => Number(a.terminatedAt) - Number(b.terminatedAt))) {
      this.past.add(instance);
      this.regions.get(instance.region).instances.delete(instance.id);
    }
    for (const instance of this.past.expired()) {
      await this.guests.forgetLogs(instance);
      if (this.closed) return;
      this.past.delete(instance);
      alongside(instance.id);
    }
  }

  /** Overwrites the secrets in a terminated instance's user data, tags and saved logs. */
  eraseSecrets(instance: Instance, mask: Masker): void {
    const masked = (userData: string | undefined): string | undefined => {
      const text = Buffer.from(userData ?? '', 'base64').toString();
      return mask(text) === text ? userData : Buffer.from(mask(text)).toString('base64');
    };
    const erased = {
      ...maskedMembers(instance, ['tags'], mask),
      userData: masked(instance.userData),
      bootedUserData: masked(instance.bootedUserData),
    };
    if (this.find(instance.id)) this.regionOf(instance.id).instances.put(erased);
    else this.past.add(erased);
    this.guests.eraseSecrets(instance, mask);
  }

  /** Work that is under way stops at its next step, and its intent stays stored. */
  close(): void {
    this.closed = true;
  }

  /** A container that this home has no record of may be another's, as when the home was restored from a backup. */
  private async removeIfTerminated({ id, name }: Unadopted): Promise<void> {
    if (this.find(id) ?? this.past.find(id)) return this.compute?.machines.remove(id);
    this.context.log(`Left the container ${name} alone, because this home has no record of making it.`);
  }

  private resume(id: string): Promise<void> {
    if (this.find(id)?.state !== 'running') return this.settle(id);
    return this.ifRunning(id, async (instance) => {
      const region = this.regions.get(instance.region);
      if (instance.image) await this.routers.reconcile(region, instance.vpcId);
      await this.logFailure(
        id,
        region.account.disks.follow(() => presentVolumes(region, id)),
      );
      await this.guests.resume(instance);
    });
  }

  private settle(id: string, progress?: Progress): Promise<void> {
    return this.inTurn(id, async (instance, region) => {
      if (instance.state === 'pending' && !instance.held) return this.bringUp(instance, progress);
      if (instance.state === 'stopping') {
        await this.guests.stop(instance);
        this.advance(instance, { state: 'stopped' });
      } else if (instance.state === 'shutting-down') {
        await this.keepVolumes(instance, region);
        await this.guests.remove(instance);
        this.advance(instance, { state: 'terminated', terminatedAt: Date.now() });
        this.onTerminated(region);
      }
      if (instance.image) await this.routers.reconcile(region, instance.vpcId);
    });
  }

  private async bringUp(instance: Instance, progress?: Progress): Promise<void> {
    try {
      await this.startGuest(instance, progress);
    } catch (error) {
      const stateReason = { code: FAILED_TO_START, message: messageOf(error) };
      const changes = error instanceof GuestAbsent ? diskLoss(instance, this.context.copy) : { stateReason };
      this.advance(instance, { state: 'stopping', ...changes });
      this.settleSoon(instance.id);
      throw error;
    }
    this.advance(instance, { state: 'running', disk: instance.image && 'made' });
  }

  private async startGuest(instance: Instance, progress?: Progress): Promise<void> {
    if (!instance.image) return;
    const region = this.regions.get(instance.region);
    const planning = this.routers.reconcile(region, instance.vpcId, progress);
    const isApplied = planning.then(
      () => true,
      () => false,
    );
    try {
      await region.account.disks.follow(() => presentVolumes(region, instance.id));
      await this.guests.start(region.instances.get(instance.id), isApplied);
    } finally {
      await planning;
    }
  }

  /** Before a guest is removed, it writes out what belongs on the volumes that outlive it, as in EC2's shutdown. */
  private async keepVolumes(instance: Instance, region: Region): Promise<void> {
    const { disks } = region.account;
    const keptRoot = (): Volume | undefined => {
      const root = rootVolumeOf(region, instance);
      return root?.attachment.deleteOnTermination ? undefined : root?.volume;
    };
    const keepsAny = volumesOf(region, instance.id).some(({ attachment }) => !attachment.deleteOnTermination);
    if (hasDisks(instance) ? keepsAny : keptRoot()) await this.guests.stop(instance);
    await disks.follow(() => {
      const root = keptRoot();
      if (root) takeRootAway(region, root);
      if (hasDisks(instance)) disks.add({ kind: 'attach', instanceId: instance.id });
    });
  }

  /** Moves on from the state that `before` was in, unless a newer intent has replaced it. */
  private advance(before: Instance, next: Partial<Instance> & Pick<Instance, 'state'>): void {
    this.checkOpen();
    if (this.find(before.id)?.state === before.state) enterState(this.regionOf(before.id), before.id, next.state, next);
  }

  private noteHalt(id: string, halt: Halt): void {
    const instance = this.closed ? undefined : this.find(id);
    if (!instance) return;
    const region = this.regionOf(id);
    const changes = halt === 'removed' ? diskLoss(instance, this.context.copy) : { stateReason: HALT_REASONS[halt] };
    if (instance.state === 'pending') {
      // Its start may be about to end well.
      void this.logFailure(
        id,
        this.ifRunning(id, async () => this.noteHalt(id, halt)),
      );
    } else if (instance.state === 'running') {
      const terminates = halt === 'powered-off' && instance.shutdownBehavior === 'terminate';
      enterState(region, id, terminates ? 'shutting-down' : 'stopping', changes);
      this.settleSoon(id);
    } else if (halt === 'removed' && expectedOf(instance)) region.instances.update(id, changes);
  }

  private ifRunning(id: string, task: (instance: Instance) => Promise<void>): Promise<void> {
    return this.inTurn(id, async (instance) => {
      if (instance.state === 'running') await task(instance);
    });
  }

  /** Runs after the instance's earlier work, with a state that is on disk. */
  inTurn(id: string, task: (instance: Instance, region: Region) => Promise<void>): Promise<void> {
    return this.turns.runFor(id, async () => {
      this.checkOpen();
      const region = this.regionOf(id);
      const instance = region.instances.get(id);
      await this.context.store.synced();
      this.checkOpen();
      await task(instance, region);
    });
  }

  private checkOpen(): void {
    if (this.closed) throw new Error('The server is stopping.');
  }

  private logFailure(subject: string, work: Promise<void>): Promise<void> {
    return work.catch((error: unknown) => {
      if (!this.closed) this.context.log(`${subject}: ${messageOf(error)}`);
    });
  }

  private all(): Instance[] {
    return this.regions.all().flatMap((region) => region.instances.list());
  }

  private regionHolding(id: string): Region | undefined {
    return this.regions.all().find((region) => region.instances.find(id));
  }

  private regionOf(id: string): Region {
    const region = this.regionHolding(id);
    if (region) return region;
    throw new ApiError('InvalidInstanceID.NotFound', `The instance ID '${id}' does not exist`);
  }
}

function expectedOf({ state, disk }: Instance): KnownGuest['expected'] {
  if (disk !== 'made') return undefined;
  if (state === 'running') return 'running';
  return state === 'stopping' || state === 'stopped' ? 'stopped' : undefined;
}
