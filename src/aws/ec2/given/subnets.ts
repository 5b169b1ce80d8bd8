import { availabilityZonesOf } from '../../../lib/regions.ts';
import type { GivenSubnet } from '../../../protocol/control/given.ts';
import { requireSame } from '../../common/given.ts';
import { addressAt, blockOf, EVERYWHERE, overlaps, parseBlock } from '../cidr.ts';
import { allocateAddress } from '../elastic-addresses.ts';
import { attachGateway, createGateway } from '../gateways.ts';
import { derivedId } from '../ids.ts';
import type { RouteTable, Vpc } from '../model.ts';
import { createNatGateway } from '../nat-gateways.ts';
import type { Region } from '../region.ts';
import { associateRouteTable, createRouteTable, routeTableOf } from '../route-tables.ts';
import { createRoute } from '../routes.ts';
import { createSubnet } from '../subnets.ts';
import { defaultVpc } from '../vpcs.ts';

// This file makes a given subnet, with the route table and the gateways that its way out needs.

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
  // A subnet that is left with the main table can be given another by a stack.
  const isMainEnough = !given.routeTable && given.wayOut === 'none' && routeTableOf(region, id).routes.length === 0;
  if (!isMainEnough) associateRouteTable(region, routeTableFor(region, vpc, given), id);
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

/**
 * Returns the VPC's one given NAT gateway. It is made on first use, and so is a public subnet for it if there is none.
 */
function natGatewayOf(region: Region, vpc: Vpc): string {
  const id = derivedId('nat', vpc.id);
  if (region.natGateways.find(id)) return id;
  let subnet = region.subnets.inVpc(vpc.id).find((each) => wayOutOf(routeTableOf(region, each.id)) === 'gateway');
  if (!subnet) {
    subnet = createSubnet(region, { vpcId: vpc.id, cidr: freeBlock(region, vpc, 28) });
    associateRouteTable(region, routeTableFor(region, vpc, { wayOut: 'gateway' }), subnet.id);
  }
  return createNatGateway(region, { SubnetId: subnet.id, AllocationId: allocateAddress(region).id }, id).id;
}

/** Spreads the subnets of one kind over the zones, since a load balancer or a database wants two zones. */
function nextZone(region: Region, vpc: Vpc, { wayOut }: GivenSubnet): string | undefined {
  const zones = availabilityZonesOf(region.name);
  const alike = region.subnets.inVpc(vpc.id).filter(({ id }) => wayOutOf(routeTableOf(region, id)) === wayOut);
  return zones[alike.length % zones.length];
}

/**
 * Finds a free block, searching from the top, because the blocks that templates fix by hand are nearly always low ones.
 */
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
