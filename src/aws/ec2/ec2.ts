import type { Compute } from '../../compute/compute.ts';
import type { GuestMode } from '../../lib/guest-kinds.ts';
import { messageOf } from '../../lib/host-error.ts';
import type { NetworkPlan } from '../../protocol/router/network-plan.ts';
import type { ServiceContext } from '../common/context.ts';
import { Baking } from './baking.ts';
import { guestLimitFor } from './capacity.ts';
import { DiskWork } from './disk-work.ts';
import { enterState, FAILED_TO_START } from './instance-states.ts';
import { Instances } from './instances.ts';
import { draftInstance, type LaunchRequest, launchInstance } from './launch.ts';
import type { Instance } from './model.ts';
import { type ParameterLookups, parameterLookups } from './parameter-lookups.ts';
import type { Account, Region } from './region.ts';
import { Regions } from './regions.ts';
import { Routers } from './routers.ts';
import { undoRootChange } from './volume-attachments.ts';
import { defaultSubnets, defaultVpc } from './vpcs.ts';

export type { Instance } from './model.ts';

export interface Ec2Dependencies extends Pick<Account, 'findInstanceProfile' | 'ssmValue' | 'zonesOf'> {
  /** This is undefined under `--no-boot`. */
  compute: Compute | undefined;
  /** OCI references by image id, from `--image`. */
  imageOverrides: ReadonlyMap<string, string>;
  /** The value of `--max-guests`. */
  maxGuests?: number;
  /** The value of `--guests`. */
  guests?: GuestMode;
}

/** The EC2 service: each region's documents, and the guests and routers that follow them. */
export class Ec2 {
  readonly instances: Instances;
  readonly baking: Baking;
  /** Resolves once `start` has brought routers and guests into line with the store. */
  recovered = Promise.resolve();
  private readonly disks: DiskWork;
  private readonly regions: Regions;
  private readonly routers: Routers;
  private readonly closing = new AbortController();

  constructor(
    context: ServiceContext,
    readonly dependencies: Ec2Dependencies,
  ) {
    const guestLimit = dependencies.maxGuests ?? guestLimitFor(dependencies.compute?.machines.memoryBytes);
    this.disks = new DiskWork(context, dependencies.compute?.disks, {
      noteLoss: (id, reason) => this.regions.noteCopyFailure(id, reason),
      undoCopy: (step) => this.regions.all().some((region) => undoRootChange(region, step)),
    });
    this.regions = new Regions(
      context,
      { ...dependencies, disks: this.disks },
      guestLimit,
      dependencies.compute !== undefined,
    );
    this.routers = new Routers(context, dependencies.compute?.networks);
    this.instances = new Instances(context, dependencies.compute, this.regions, this.routers, (region) =>
      this.baking.follow(region),
    );
    this.baking = new Baking(context, dependencies.compute, this.instances);
  }

  /** Picks up after a restart. It logs its failures and never rejects, so the server need not wait for it. */
  start(): Promise<void> {
    this.disks.resume();
    // An image takes its instance's turn before a termination that was asked for after it.
    for (const region of this.regions.all()) this.baking.follow(region);
    this.recovered = this.instances.recover();
    for (const instance of this.regions.all().flatMap((region) => region.liveInstances())) {
      if (instance.reservation && instance.held && instance.state === 'pending') this.bootSoon(instance);
    }
    return this.recovered;
  }

  /** Stops background work. Guests keep running. */
  close(): void {
    this.closing.abort();
    this.baking.close();
    this.instances.close();
    this.disks.close();
  }

  /** Returns a region for reading. Write through `change`, so that routers follow. */
  region(name: string): Region {
    return this.regions.get(name);
  }

  /** Lists the regions that have been used. */
  regionNames(): string[] {
    return this.regions.all().map(({ name }) => name);
  }

  /** Runs `work`, which must be synchronous, and resolves once the networks and disks that it touched have followed. */
  async change<T>(regionName: string, work: (region: Region) => T): Promise<T> {
    const region = this.region(regionName);
    const vpcIds = new Set<string>();
    const steps: Promise<void>[] = [];
    const result = this.disks.tracking(steps, () => this.regions.tracking(vpcIds, () => work(region)));
    await Promise.all([...steps, ...[...vpcIds].map((vpcId) => this.routers.reconcile(region, vpcId))]);
    return result;
  }

  /** Resolves once every network has followed a change outside EC2 that its plan reads. */
  async refreshNetworks(): Promise<void> {
    await Promise.all(
      this.routers.list().map(({ region, vpcId }) => this.routers.reconcile(this.region(region), vpcId)),
    );
  }

  /** Lets another service add to every network plan. It must make its changes through `change`. */
  extendPlans(extend: (plan: NetworkPlan) => NetworkPlan): void {
    this.routers.extensions.push(extend);
  }

  /** Lets another service keep public addresses that it took from `freePublicAddress`. */
  reservePublicAddresses(list: () => string[]): void {
    this.regions.reservations.push(list);
  }

  /** Lets another service act once a plan is in force, and before any guest starts by it. */
  afterPlans(followUp: (plan: NetworkPlan) => Promise<void>): void {
    this.routers.followUps.push(followUp);
  }

  /** Returns what a VPC's router is told, or undefined for a VPC in which nothing runs. */
  networkPlan(regionName: string, vpcId: string): NetworkPlan | undefined {
    return this.routers.plan(this.region(regionName), vpcId);
  }

  /** Stores a pending instance. Follow it with `instances.prepareImage` and `instances.boot`. */
  launch(regionName: string, request: LaunchRequest): Instance {
    return launchInstance(this.region(regionName), this.withGuestMode(request), this.dependencies.imageOverrides);
  }

  /** Boots a launched instance for a caller that does not wait. As on EC2, one that cannot boot is terminated. */
  bootSoon(instance: Instance): void {
    const { signal } = this.closing;
    void this.instances
      .prepareImage(instance, () => {}, signal)
      .then((image) => this.instances.boot(instance.id, image))
      .catch((error: unknown) => signal.aborted || this.abandonLaunch(instance, messageOf(error)));
  }

  abandonLaunch({ id, region: regionName }: Instance, message: string): void {
    const region = this.region(regionName);
    if (['shutting-down', 'terminated'].includes(region.instances.get(id).state)) return;
    enterState(region, id, 'shutting-down', { stateReason: { code: FAILED_TO_START, message } });
    this.instances.settleSoon(id);
  }

  /** Checks a request as `launch` does, and stores nothing. */
  dryRun(regionName: string, request: LaunchRequest): Instance {
    return draftInstance(this.region(regionName), this.withGuestMode(request), this.dependencies.imageOverrides);
  }

  parameterLookups(regionName: string): ParameterLookups {
    return parameterLookups(this.region(regionName), this.dependencies.imageOverrides);
  }

  defaults(regionName: string): { vpcId: string; subnetIds: string[]; securityGroupId: string } {
    const region = this.region(regionName);
    const vpc = defaultVpc(region);
    return {
      vpcId: vpc.id,
      subnetIds: defaultSubnets(region).map(({ id }) => id),
      securityGroupId: vpc.defaultGroupId,
    };
  }

  private withGuestMode(request: LaunchRequest): LaunchRequest {
    return { ...request, guests: request.guests ?? this.dependencies.guests };
  }
}
