import type { Collection } from '../../store/collection.ts';
import type { ServiceContext } from '../context.ts';
import { checkCapacity } from './capacity.ts';
import { createDefaultVpc } from './default-vpc.ts';
import { choosePublicAddress } from './public-addresses.ts';
import { type Account, Region } from './region.ts';

/** The regions that have been used. Any name is a region, which gets its default VPC on first use. */
export class Regions {
  private readonly opened = new Map<string, Region>();
  private readonly used: Collection<{ name: string }>;
  private readonly account: Account;
  private touched: Set<string> | undefined;

  constructor(
    private readonly context: ServiceContext,
    outside: Pick<Account, 'findInstanceProfile' | 'zonesOf'>,
    guestLimit: number,
  ) {
    this.used = context.store.collection('ec2.region');
    this.account = {
      id: context.accountId,
      findInstanceProfile: (nameOrArn) => outside.findInstanceProfile(nameOrArn),
      zonesOf: (vpc) => outside.zonesOf(vpc),
      freePublicAddress: () => this.freePublicAddress(),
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
    return choosePublicAddress(this.context.secret, new Set(taken));
  }
}
