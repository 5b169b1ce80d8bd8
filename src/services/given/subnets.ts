import type { GivenSubnet } from '../../protocol/given.ts';
import { availabilityZonesOf } from '../../protocol/regions.ts';
import { addressAt, blockOf, EVERYWHERE, overlaps, parseBlock } from '../ec2/cidr.ts';
import { allocateAddress } from '../ec2/elastic-addresses.ts';
import { attachGateway, createGateway } from '../ec2/gateways.ts';
import { companionId } from '../ec2/ids.ts';
import type { RouteTable, Vpc } from '../ec2/model.ts';
import { createNatGateway } from '../ec2/nat-gateways.ts';
import type { Region } from '../ec2/region.ts';
import { associateRouteTable, createRouteTable, routeTableOf } from '../ec2/route-tables.ts';
import { createRoute } from '../ec2/routes.ts';
import { createSubnet } from '../ec2/subnets.ts';
import { defaultVpc } from '../ec2/vpcs.ts';
import { requireSame } from './conflict.ts';

const WAYS_OUT = { gateway: 'to an internet gateway', nat: 'to a NAT gateway', none: 'to nowhere' };

export function supplySubnet(region: Region, given: GivenSubnet): void {
  const vpc = given.vpc === undefined ? defaultVpc(region) : region.vpcs.get(given.vpc);
  const cidr = given.cidr === undefined ? undefined : parseBlock('cidr', given.cidr).cidr;
  const existing = region.subnets.find(given.name);
  if (existing) {
    const table = routeTableOf(region, existing.id);
    // A stack may since have given an isolated subnet a NAT gateway of its own.
    const wayOut = given.wayOut === 'none' && wayOutOf(table) === 'nat' ? 'none' : wayOutOf(table);
    return requireSame('ec2 delete-subnet', {
      'the VPC': [existing.vpcId, vpc.id],
      'the block': [existing.cidr, cidr],
      'the zone': [existing.zone, given.zone],
      'the route table': [table.id, given.routeTable],
      'a default route': [WAYS_OUT[wayOut], WAYS_OUT[given.wayOut]],
    });
  }
  const zone = given.zone ?? nextZone(region, vpc, given);
  const { id } = createSubnet(region, { vpcId: vpc.id, cidr: cidr ?? freeBlock(region, vpc), zone }, given.name);
  region.subnets.update(id, { mapsPublicAddress: given.wayOut === 'gateway' });
  associateRouteTable(region, routeTableFor(region, vpc, given), id);
}

function wayOutOf({ routes }: RouteTable): GivenSubnet['wayOut'] {
  const route = routes.find(({ destination }) => destination === EVERYWHERE);
  if (route?.target.id.startsWith('igw-')) return 'gateway';
  return route && /^(nat|i|eni)-/.test(route.target.id) ? 'nat' : 'none';
}

function routeTableFor(
  region: Region,
  vpc: Vpc,
  { routeTable, wayOut }: Pick<GivenSubnet, 'routeTable' | 'wayOut'>,
): string {
  const shared = routeTable === undefined ? undefined : region.routeTables.find(routeTable);
  if (shared) {
    if (wayOutOf(shared) === wayOut) return shared.id;
    throw new Error(`The default route of ${shared.id} leads ${WAYS_OUT[wayOutOf(shared)]}, not ${WAYS_OUT[wayOut]}.`);
  }
  const { id } = createRouteTable(region, vpc.id, routeTable);
  if (wayOut === 'none') return id;
  const target = wayOut === 'nat' ? { NatGatewayId: natGatewayOf(region, vpc) } : { GatewayId: gatewayOf(region, vpc) };
  createRoute(region, id, { DestinationCidrBlock: EVERYWHERE, ...target });
  return id;
}

function gatewayOf(region: Region, vpc: Vpc): string {
  const [attached] = region.gateways.inVpc(vpc.id);
  if (attached) return attached.id;
  const { id } = createGateway(region);
  attachGateway(region, id, vpc.id);
  return id;
}

/** One for the VPC, in a public subnet, which is made if there is none. */
function natGatewayOf(region: Region, vpc: Vpc): string {
  const id = companionId('nat', vpc.id);
  if (region.natGateways.find(id)) return id;
  let subnet = region.subnets.inVpc(vpc.id).find((each) => wayOutOf(routeTableOf(region, each.id)) === 'gateway');
  if (!subnet) {
    subnet = createSubnet(region, { vpcId: vpc.id, cidr: freeBlock(region, vpc, 28) });
    associateRouteTable(region, routeTableFor(region, vpc, { wayOut: 'gateway' }), subnet.id);
  }
  return createNatGateway(region, { SubnetId: subnet.id, AllocationId: allocateAddress(region).id }, id).id;
}

/** Subnets of one kind take turns, since a load balancer or a database wants two zones. */
function nextZone(region: Region, vpc: Vpc, { wayOut }: GivenSubnet): string | undefined {
  const zones = availabilityZonesOf(region.name);
  const alike = region.subnets.inVpc(vpc.id).filter(({ id }) => wayOutOf(routeTableOf(region, id)) === wayOut);
  return zones[alike.length % zones.length];
}

/** From the top, because the blocks that templates fix by hand are nearly always low ones. */
function freeBlock(region: Region, vpc: Vpc, shortestPrefix = 24): string {
  const { first, last, prefixLength } = blockOf(vpc.cidr);
  const length = Math.min(28, Math.max(shortestPrefix, prefixLength + 3));
  const size = 2 ** (32 - length);
  const taken = region.subnets.inVpc(vpc.id);
  for (let start = last + 1 - size; start >= first; start -= size) {
    const cidr = `${addressAt(start)}/${length}`;
    if (!taken.some((subnet) => overlaps(subnet.cidr, cidr))) return cidr;
  }
  throw new Error(`${vpc.id} has no free /${length}. Give the subnet a cidr.`);
}
