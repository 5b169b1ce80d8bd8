import { randomInt } from 'node:crypto';
import { PUBLIC_RANGE } from '../../lib/addresses.ts';
import { ApiError } from '../../lib/api-error.ts';
import { hmac } from '../../lib/hmac.ts';
import { availabilityZonesOf } from '../../lib/regions.ts';
import type { Collection } from '../../store/collection.ts';
import type { ServiceContext } from '../common/context.ts';
import { checkCapacity } from './capacity.ts';
import { addressAt, blockOf, EVERYWHERE } from './cidr.ts';
import { attachGateway, createGateway } from './gateways.ts';
import { type Account, Region } from './region.ts';
import { createRoute } from './routes.ts';
import { createSubnet } from './subnets.ts';
import { createVpc } from './vpcs.ts';

const PUBLIC_POOL = blockOf(PUBLIC_RANGE);
const ADDRESSES_PER_HOME = 4096;

/** The regions that have been used. Any name is a region, which gets its default VPC on first use. */
export class Regions {
  /** The functions that list the public addresses which other services hold. */
  readonly reservations: (() => string[])[] = [];
  private readonly opened = new Map<string, Region>();
  private readonly used: Collection<{ name: string }>;
  private readonly account: Account;
  private touched: Set<string> | undefined;

  constructor(
    private readonly context: ServiceContext,
    outside: Pick<Account, 'findInstanceProfile' | 'ssmValue' | 'zonesOf' | 'disks'>,
    guestLimit: number,
    boots: boolean,
  ) {
    this.used = context.store.collection('ec2.region');
    this.account = {
      id: context.accountId,
      ssmValue: (region, name) => outside.ssmValue(region, name),
      findInstanceProfile: (nameOrArn) => outside.findInstanceProfile(nameOrArn),
      zonesOf: (vpc) => outside.zonesOf(vpc),
      disks: outside.disks,
      freePublicAddress: () => this.freePublicAddress(),
      boots,
      checkCapacity: (more) => checkCapacity(this.all(), guestLimit, more),
    };
  }

  get(name: string): Region {
    let region = this.opened.get(name);
    if (region) return region;
    region = new Region(name, this.account, this.context.store, (vpcId) => this.touched?.add(vpcId));
    this.opened.set(name, region);
    if (!this.used.get(name, name)) {
      this.used.put(name, name, { name });
      createDefaultVpc(region);
    }
    return region;
  }

  all(): Region[] {
    return this.used.all().map(({ name }) => this.get(name));
  }

  /** Records that a volume or a snapshot did not get its contents, or has lost them. */
  noteCopyFailure(id: string, copyFailure: string): void {
    for (const { volumes, snapshots } of this.all()) {
      if (volumes.find(id)) volumes.update(id, { copyFailure });
      if (snapshots.find(id)) snapshots.update(id, { copyFailure });
    }
  }

  /** Runs `work`, adding to `vpcIds` each VPC that it writes to. */
  tracking<T>(vpcIds: Set<string>, work: () => T): T {
    this.touched = vpcIds;
    try {
      return work();
    } finally {
      this.touched = undefined;
    }
  }

  private freePublicAddress(): string {
    const taken = this.all().flatMap((region) => [
      ...region.addresses.list().map(({ address }) => address),
      ...region.instances.list().map(({ publicAddress }) => publicAddress),
      ...region.interfaces.list().map(({ balancer }) => balancer?.publicAddress),
    ]);
    return choosePublicAddress(
      this.context.secret,
      new Set([...taken, ...this.reservations.flatMap((list) => list())]),
    );
  }
}

/** Creates the network that a new AWS account finds in every region. */
function createDefaultVpc(region: Region): void {
  const { id: vpcId, mainRouteTableId } = createVpc(region, '172.31.0.0/16');
  region.vpcs.update(vpcId, { isDefault: true, dnsHostnames: true });
  availabilityZonesOf(region.name).forEach((zone, index) => {
    const subnet = createSubnet(region, { vpcId, zone, cidr: `172.31.${index * 16}.0/20` });
    region.subnets.update(subnet.id, { isDefault: true, mapsPublicAddress: true });
  });
  const gateway = createGateway(region);
  attachGateway(region, gateway.id, vpcId);
  createRoute(region, mainRouteTableId, { DestinationCidrBlock: EVERYWHERE, GatewayId: gateway.id });
}

/**
 * Chooses a free public address.
 *
 * Each home draws from its own /20, so that several can run on one host. The draw is random, so that browsers and
 * `known_hosts` seldom meet a new machine at an old address.
 */
function choosePublicAddress(secret: string, taken: ReadonlySet<string | undefined>): string {
  const blocks = (PUBLIC_POOL.last - PUBLIC_POOL.first + 1) / ADDRESSES_PER_HOME;
  const base = PUBLIC_POOL.first + (hmac(secret, 'public-addresses').readUInt32BE() % blocks) * ADDRESSES_PER_HOME;
  const start = randomInt(ADDRESSES_PER_HOME);
  for (let step = 0; step < ADDRESSES_PER_HOME; step++) {
    const address = addressAt(base + ((start + step) % ADDRESSES_PER_HOME));
    if (!taken.has(address) && !/\.(0|255)$/.test(address)) return address;
  }
  throw new ApiError('AddressLimitExceeded', 'The maximum number of addresses has been reached.');
}
