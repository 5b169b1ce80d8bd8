import { GATEWAY_ADDRESSES } from '../../lib/addresses.ts';
import type { AclPlan, AclRule, RoutePlan, RouteTargetPlan, SubnetPlan } from '../../protocol/router/route-plan.ts';
import { blockOf, contains, EVERYWHERE, isCidr, overlaps } from './cidr.ts';
import { inspectionSubnetOf } from './endpoints.ts';
import type { Direction, Instance, NetworkAcl, Route, RouteTable, Subnet } from './model.ts';
import { aclOf } from './network-acls.ts';
import { publicImageSystem } from './public-images.ts';
import type { Region } from './region.ts';
import { routeTableOf } from './route-tables.ts';
import { instanceAt, isActive } from './routes.ts';
import { ALL_PROTOCOLS, TCP } from './security-group-rules.ts';
import { blocksOf, isLocal } from './vpcs.ts';

// This file converts a subnet's route table and network ACL for the router.

/** Each inspection in a row may multiply the routes, and networks in use have one or two. */
const MOST_INSPECTIONS = 3;

export function subnetPlan(region: Region, { id, cidr }: Subnet): SubnetPlan {
  const table = routeTableOf(region, id);
  return { id, cidr, routeTableId: table.id, routes: routesOf(region, table), acl: aclPlan(aclOf(region, id)) };
}

/** To the router, each regional NAT gateway is alone in a subnet that has the gateway's route table and no ACL. */
export function regionalGatewayPlans(region: Region, vpcId: string): SubnetPlan[] {
  return region.natGateways.inVpc(vpcId).flatMap(({ subnetId: id, privateAddress, regional }) => {
    if (!regional) return [];
    const table = region.routeTables.get(regional.routeTableId);
    return { id, cidr: `${privateAddress}/32`, routeTableId: table.id, routes: routesOf(region, table) };
  });
}

/**
 * Guesses whether an instance runs one of AWS's old NAT images. They worked with no bootstrap, and their ids do not
 * identify them.
 */
export function isNatImage({
  imageId,
  imageChoice,
  userData,
}: Pick<Instance, 'imageId' | 'imageChoice' | 'userData'>): boolean {
  return !userData && !publicImageSystem(imageId) && !('base' in imageChoice.request);
}

function routesOf(region: Region, table: RouteTable): RoutePlan[] {
  const vpc = region.vpcs.get(table.vpcId);
  const local = blocksOf(vpc).map((destination): RoutePlan => ({ destination, target: { kind: 'local' } }));
  const toEndpoints = region.endpoints.inVpc(vpc.id).flatMap(({ id, service, routeTableIds }): RoutePlan[] => {
    const address = routeTableIds.includes(table.id) && GATEWAY_ADDRESSES.get(service);
    return address ? [{ destination: `${address}/32`, target: { kind: 'endpoint', id } }] : [];
  });
  return [...local, ...toEndpoints, ...outwardRoutes(region, table, [])];
}

/**
 * Nothing inspects traffic here, so a route to a firewall's or a gateway load balancer's endpoint gives way to the
 * routes of that endpoint's subnet. `before` are the tables that have led to this one.
 */
function outwardRoutes(region: Region, table: RouteTable, before: string[]): RoutePlan[] {
  if (before.includes(table.id) || before.length > MOST_INSPECTIONS) return [];
  const vpc = region.vpcs.get(table.vpcId);
  return table.routes
    .filter(({ destination }) => isCidr(destination) && !isLocal(vpc, destination))
    .sort((a, b) => blockOf(b.destination).prefixLength - blockOf(a.destination).prefixLength)
    .flatMap((route): RoutePlan[] => {
      const { destination } = route;
      const subnetId = inspectionSubnetOf(region, route.target.id);
      if (subnetId === undefined) return [{ destination, target: targetOf(region, table, route) }];
      const next = routeTableOf(region, subnetId);
      const onward = outwardRoutes(region, next, [...before, table.id]).filter((each) =>
        overlaps(each.destination, destination),
      );
      const widest = onward.find((each) => contains(each.destination, destination));
      return [
        ...onward.filter((each) => !contains(each.destination, destination)),
        { destination, target: widest?.target ?? { kind: 'dead-end', id: next.id } },
      ];
    });
}

function targetOf(region: Region, table: RouteTable, route: Route): RouteTargetPlan {
  const deadEnd = { kind: 'dead-end', id: route.target.id } as const;
  if (!isActive(region, table, route)) return deadEnd;
  if (route.target.id.startsWith('igw-')) return { kind: 'internet' };
  const gateway = region.natGateways.find(route.target.id);
  if (gateway) {
    const { id, privateAddress: address, subnetId, allocationId = '' } = gateway;
    return { kind: 'nat-gateway', id, address, subnetId, publicAddress: region.addresses.find(allocationId)?.address };
  }
  const instance = instanceAt(region, route.target);
  if (!instance) return deadEnd;
  const { id, privateAddress: address, subnetId, sourceDestCheck } = instance;
  return {
    kind: 'instance',
    id,
    address,
    subnetId,
    checksDestination: sourceDestCheck,
    natImage: isNatImage(instance),
  };
}

/** Converts a network ACL for the router. Returns undefined for an ACL that lets everything through. */
export function aclPlan({ id, entries }: NetworkAcl): AclPlan | undefined {
  const rules = (wanted: Direction): AclRule[] =>
    entries
      .flatMap(({ direction, ...rule }) => (direction === wanted && isCidr(rule.cidr) ? [rule] : []))
      .sort((a, b) => a.number - b.number);
  const [ingress, egress] = [rules('ingress'), rules('egress')];
  const isOpen = ([first]: AclRule[]): boolean =>
    first?.allow === true && first.protocol === ALL_PROTOCOLS && first.cidr === EVERYWHERE;
  return isOpen(ingress) && isOpen(egress) ? undefined : { id, ingress, egress };
}

/** Finds the rule that decides on a TCP packet to this port. `peer` is the address outside the subnet. */
export function decidingRule(rules: AclRule[], peer: string, port: number): AclRule | undefined {
  return rules.find(
    ({ protocol, from, to, cidr }) =>
      (protocol === ALL_PROTOCOLS || (protocol === TCP && from <= port && port <= to)) && contains(cidr, peer),
  );
}
