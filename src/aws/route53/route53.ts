import { randomBytes } from 'node:crypto';
import { ApiError } from '../../lib/api-error.ts';
import { bareName, LONGEST_CHAIN, lookUpZones } from '../../lib/dns-zones.ts';
import type { RecordPlan, ZonePlan } from '../../protocol/router/zone-plan.ts';
import type { Collection } from '../../store/collection.ts';
import type { ServiceContext } from '../common/context.ts';
import type { Ec2 } from '../ec2/ec2.ts';
import type { Vpc } from '../ec2/model.ts';
import { hasDnsNames } from '../ec2/vpcs.ts';
import { applyChanges } from './changes.ts';
import type { HostedZone, RecordChange, RecordSet, ZoneVpc } from './model.ts';
import { policyOf } from './record-sets.ts';
import { isDomainName } from './record-values.ts';

/** The TTL with which Route 53 answers for an alias to a load balancer. */
const ALIAS_TTL = 60;

/** The name servers are under `.invalid`, so that nobody delegates a real domain to them. */
export const NAME_SERVERS = [1, 2, 3, 4].map((number) => `ns-${number}.awsdns.invalid`);

export function newRoute53Id(prefix: 'Z' | 'C'): string {
  return `${prefix}0${randomBytes(9).toString('hex').toUpperCase()}`;
}

/** Hosted zones, which belong to no region. Writes are synchronous: follow them with `published`. */
export class Route53 {
  private readonly stored: Collection<HostedZone>;
  /** The zones are cached, because every network plan reads all of them. */
  private cache: Map<string, HostedZone> | undefined;

  constructor(
    context: ServiceContext,
    private readonly ec2: Pick<Ec2, 'region' | 'refreshNetworks'>,
  ) {
    this.stored = context.store.collection('route53.zone');
  }

  list(): HostedZone[] {
    return [...this.zones.values()];
  }

  /** An id may come with `/hostedzone/` before it. */
  find(id: string): HostedZone | undefined {
    return this.zones.get(id.replace(/^\/?hostedzone\//, ''));
  }

  get(id: string): HostedZone {
    const zone = this.find(id);
    if (zone) return zone;
    throw new ApiError('NoSuchHostedZone', `No hosted zone found with ID: ${id}`, {
      status: 404,
      explanation: 'Declare the zone in a template, or list it under hostedZones in a --given file.',
    });
  }

  create(
    request: Pick<HostedZone, 'name' | 'callerReference' | 'comment' | 'vpcs'>,
    id = newRoute53Id('Z'),
  ): HostedZone {
    const name = bareName(request.name);
    if (!isDomainName(name) || name.startsWith('*')) {
      throw new ApiError('InvalidDomainName', `${request.name} is not a valid domain name`);
    }
    if (this.list().some(({ callerReference }) => callerReference === request.callerReference)) {
      const message = 'A hosted zone has already been created with the specified caller reference.';
      throw new ApiError('HostedZoneAlreadyExists', message, { status: 409 });
    }
    const zone = { ...request, id, name, records: defaultRecords(name), tags: [] };
    for (const vpc of zone.vpcs) this.checkVpc(zone, vpc);
    return this.put(zone);
  }

  update(id: string, changes: Partial<Pick<HostedZone, 'comment' | 'tags' | 'vpcs'>>): HostedZone {
    const zone = this.get(id);
    const { vpcs = zone.vpcs } = changes;
    if (zone.vpcs.length === 0 && vpcs.length > 0) {
      throw new ApiError('PublicZoneVPCAssociation', 'Attempting to associate a VPC with a public zone.');
    }
    if (zone.vpcs.length > 0 && vpcs.length === 0) {
      throw new ApiError('LastVPCAssociation', 'Cannot remove last VPC association for the private zone');
    }
    for (const vpc of vpcs) if (!isAssociated(zone, vpc.VPCId)) this.checkVpc(zone, vpc);
    return this.put({ ...zone, ...changes });
  }

  changeRecords(id: string, changes: RecordChange[]): void {
    const zone = this.get(id);
    this.put({ ...zone, records: applyChanges(zone, changes) });
  }

  delete(id: string): void {
    const zone = this.get(id);
    const left = zone.records.filter(({ Name, Type }) => Name !== zone.name || (Type !== 'NS' && Type !== 'SOA'));
    if (left.length > 0) {
      const message = 'The specified hosted zone contains non-required resource record sets and so cannot be deleted.';
      throw new ApiError('HostedZoneNotEmpty', message, { explanation: `It still holds ${left[0]?.Name}.` });
    }
    this.zones.delete(zone.id);
    this.stored.delete('', zone.id);
  }

  /** Resolves once every VPC's resolver answers by what has been written. */
  published(): Promise<void> {
    return this.ec2.refreshNetworks();
  }

  /** Returns the zones that a VPC sees or, without a VPC, the public zones. */
  visibleFrom(vpc?: Vpc): ZonePlan[] {
    const isOwn = (zone: HostedZone): boolean => vpc !== undefined && hasDnsNames(vpc) && isAssociated(zone, vpc.id);
    return this.list()
      .filter((zone) => zone.vpcs.length === 0 || isOwn(zone))
      .map(zonePlan);
  }

  /** Returns the address that the public zones give a host name, or else the last name that they lead to. */
  publicAddressOf(host: string): string {
    const zones = this.visibleFrom();
    let name = bareName(host);
    for (let step = 0; step < LONGEST_CHAIN; step++) {
      const answer = lookUpZones(zones, name, 'A');
      if (typeof answer !== 'object') break;
      if ('values' in answer) return answer.values[0] ?? name;
      name = answer.canonical;
    }
    return name;
  }

  private checkVpc({ id, name }: HostedZone, { VPCId, VPCRegion }: ZoneVpc): void {
    if (!this.ec2.region(VPCRegion).vpcs.find(VPCId)) {
      const message = `The VPC: ${VPCId} in region ${VPCRegion} that you provided is not authorized to make the association.`;
      throw new ApiError('InvalidVPCId', message, { explanation: 'That region has no such VPC.' });
    }
    const conflicting = this.list().find(
      (other) => other.id !== id && other.name === name && isAssociated(other, VPCId),
    );
    if (!conflicting) return;
    const message = `The VPC ${VPCId} in region ${VPCRegion} has already been associated with the hosted zone ${conflicting.id} with the same domain name.`;
    throw new ApiError('ConflictingDomainExists', message);
  }

  private put(zone: HostedZone): HostedZone {
    this.zones.set(zone.id, zone);
    this.stored.put('', zone.id, zone);
    return zone;
  }

  private get zones(): Map<string, HostedZone> {
    return (this.cache ??= new Map(this.stored.list('').map((zone) => [zone.id, zone])));
  }
}

export function isAssociated({ vpcs }: HostedZone, vpcId: string): boolean {
  return vpcs.some(({ VPCId }) => VPCId === vpcId);
}

function defaultRecords(Name: string): RecordSet[] {
  const authority = `${NAME_SERVERS[0]}. hostmaster.awsdns.invalid. 1 7200 900 1209600 86400`;
  return [
    { Name, Type: 'NS', TTL: 172_800, ResourceRecords: NAME_SERVERS.map((server) => ({ Value: `${server}.` })) },
    { Name, Type: 'SOA', TTL: 900, ResourceRecords: [{ Value: authority }] },
  ];
}

function zonePlan({ name, vpcs, records }: HostedZone): ZonePlan {
  return { name, isPrivate: vpcs.length > 0, records: records.map(recordPlan) };
}

function recordPlan(record: RecordSet): RecordPlan {
  const { Name: name, Type: type, TTL: ttl = ALIAS_TTL, ResourceRecords = [], AliasTarget } = record;
  const alias = AliasTarget && bareName(AliasTarget.DNSName).replace(/^dualstack\./, '');
  return { name, type, ttl, values: ResourceRecords.map(({ Value }) => Value), alias, weight: weightOf(record) };
}

/** Every target counts as healthy and as near as any other. */
function weightOf(record: RecordSet): number | undefined {
  const policy = policyOf(record);
  if (policy === undefined || policy === 'MultiValueAnswer') return undefined;
  return record.Weight ?? (record.Failover === 'SECONDARY' ? 0 : 1);
}
