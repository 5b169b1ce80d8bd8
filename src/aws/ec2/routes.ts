import { ApiError, invalidValue } from '../../lib/api-error.ts';
import { EVERYWHERE, parseBlock } from './cidr.ts';
import { instanceWith } from './elastic-addresses.ts';
import { invalidCombination, required } from './errors.ts';
import type { Instance, Route, RouteTable, RouteTarget } from './model.ts';
import type { Region } from './region.ts';
import { routeTableOf } from './route-tables.ts';
import { blocksOf, isLocal } from './vpcs.ts';

/** Each kind of target, with how its ids begin. */
const TARGETS = {
  GatewayId: /^(igw|vgw|vpce)-/,
  NatGatewayId: /^nat-/,
  InstanceId: /^i-/,
  NetworkInterfaceId: /^eni-/,
  VpcPeeringConnectionId: /^pcx-/,
  EgressOnlyInternetGatewayId: /^eigw-/,
  TransitGatewayId: /^tgw-/,
  LocalGatewayId: /^lgw-/,
  CarrierGatewayId: /^cagw-/,
  VpcEndpointId: /^vpce-/,
  CoreNetworkArn: /^arn:/,
  OdbNetworkArn: /^arn:/,
};

type TargetKind = keyof typeof TARGETS;

/** The API and templates write a route in the same way. */
export type RouteRequest = Partial<
  Record<TargetKind | 'DestinationCidrBlock' | 'DestinationIpv6CidrBlock' | 'DestinationPrefixListId', string>
>;

export function createRoute(region: Region, routeTableId: string, request: RouteRequest): Route {
  const table = region.routeTables.get(routeTableId);
  const route = checkRoute(region, table, request);
  const isOwnBlock = isLocalRoute(region, table, route.destination);
  if (isOwnBlock || table.routes.some(({ destination }) => destination === route.destination)) {
    throw new ApiError('RouteAlreadyExists', `The route identified by ${route.destination} already exists.`, {
      explanation: isOwnBlock ? "Every route table has a local route for each of its VPC's own blocks." : undefined,
    });
  }
  region.routeTables.update(table.id, { routes: [...table.routes, route] });
  return route;
}

export function replaceRoute(region: Region, routeTableId: string, request: RouteRequest): Route {
  const table = region.routeTables.get(routeTableId);
  const route = checkRoute(region, table, request);
  if (!table.routes.some(({ destination }) => destination === route.destination)) {
    if (isLocalRoute(region, table, route.destination)) {
      region.routeTables.update(table.id, { routes: [...table.routes, route] });
      return route;
    }
    throw invalidValue(
      `There is no route defined for '${route.destination}' in the route table. Use CreateRoute instead.`,
    );
  }
  const routes = table.routes.map((other) => (other.destination === route.destination ? route : other));
  region.routeTables.update(table.id, { routes });
  return route;
}

/** Undoes the replacement of a local route's target. */
export function restoreLocalRoute(region: Region, routeTableId: string, request: RouteRequest): void {
  const table = region.routeTables.get(routeTableId);
  const destination = destinationOf(request);
  if (!isLocalRoute(region, table, destination)) throw invalidValue(`${destination} is not a block of ${table.vpcId}.`);
  region.routeTables.update(table.id, { routes: table.routes.filter((route) => route.destination !== destination) });
}

/** A table has a local route for each of its VPC's blocks. One is among its `routes` only if its target was replaced. */
export function isLocalRoute(region: Region, table: RouteTable, destination: string): boolean {
  return blocksOf(region.vpcs.get(table.vpcId)).includes(destination);
}

export function deleteRoute(region: Region, routeTableId: string, request: RouteRequest): void {
  const table = region.routeTables.get(routeTableId);
  const destination = destinationOf(request);
  const routes = table.routes.filter((route) => route.destination !== destination);
  if (isLocalRoute(region, table, destination)) {
    throw invalidValue(`cannot remove local route ${destination} in route table ${table.id}`);
  }
  if (routes.length === table.routes.length) {
    throw new ApiError(
      'InvalidRoute.NotFound',
      `no route with destination-cidr-block ${destination} in route table ${table.id}`,
    );
  }
  region.routeTables.update(table.id, { routes });
}

/** Returns false for what AWS calls a black hole. A target of a kind that we do not keep is taken to exist. */
export function isActive(region: Region, table: RouteTable, { target }: Route): boolean {
  if (target.id.startsWith('igw-')) return region.gateways.find(target.id)?.vpcId === table.vpcId;
  if (target.kind === 'NatGatewayId') return region.natGateways.find(target.id) !== undefined;
  if (target.kind !== 'InstanceId' && target.kind !== 'NetworkInterfaceId') return true;
  const state = instanceAt(region, target)?.state;
  return state === 'pending' || state === 'running';
}

/** Returns the instance that a route targets, directly or through its interface. */
export function instanceAt(region: Region, { kind, id }: RouteTarget): Instance | undefined {
  return kind === 'NetworkInterfaceId' ? instanceWith(region, id) : region.instances.find(id);
}

function destinationOf(request: RouteRequest): string {
  const { DestinationCidrBlock: ipv4, DestinationIpv6CidrBlock, DestinationPrefixListId } = request;
  if (ipv4 !== undefined) return parseBlock('destinationCidrBlock', ipv4).cidr;
  return required(
    'destinationCidrBlock or destinationIpv6CidrBlock or destinationPrefixListId',
    DestinationIpv6CidrBlock ?? DestinationPrefixListId,
  );
}

function checkRoute(region: Region, table: RouteTable, request: RouteRequest): Route {
  const destination = destinationOf(request);
  const target = targetOf(request);
  const holder = target.id.startsWith('vpce-') ? undefined : region.tableOf(target.id);
  if (holder && (instanceAt(region, target) ?? holder.get(target.id)).vpcId !== table.vpcId) {
    const isGateway = target.kind === 'GatewayId';
    throw invalidValue(
      `route table ${table.id} and ${isGateway ? 'network gateway' : 'interface'} ${target.id} belong to different networks`,
      isGateway ? `The gateway is not attached to ${table.vpcId}.` : undefined,
    );
  }
  const vpc = region.vpcs.get(table.vpcId);
  if (request.DestinationCidrBlock && target.kind === 'GatewayId' && isLocal(vpc, destination)) {
    throw invalidValue(
      `The destination CIDR block ${destination} is equal to or more specific than one of this VPC's CIDR blocks. This route can target only an interface or an instance.`,
    );
  }
  return { destination, target };
}

function targetOf(request: RouteRequest): RouteTarget {
  const kinds = Object.keys(TARGETS) as TargetKind[];
  const [target, another] = kinds.flatMap((kind) => (request[kind] ? [{ kind, id: request[kind] }] : []));
  if (!target || another) {
    const names = kinds.map((kind) => kind.charAt(0).toLowerCase() + kind.slice(1));
    const message = `The request must contain exactly one of ${names.join(', ')}`;
    throw target ? invalidCombination(message) : new ApiError('MissingParameter', message);
  }
  // EC2 takes a NAT gateway's id in GatewayId too.
  if (target.kind === 'GatewayId' && TARGETS.NatGatewayId.test(target.id)) return { ...target, kind: 'NatGatewayId' };
  if (TARGETS[target.kind].test(target.id)) return target;
  const code = `Invalid${target.kind.replace(/Id$/, 'ID')}.Malformed`;
  throw new ApiError(code, `Invalid id: "${target.id}"`, { explanation: `That is not a value for ${target.kind}.` });
}

/** Returns the address that an instance has on the internet: its own, or that of the NAT on its default route. */
export function internetAddressOf(region: Region, instance: Instance): string | undefined {
  const route = routeTableOf(region, instance.subnetId).routes.find(({ destination }) => destination === EVERYWHERE);
  const gateway = route && region.natGateways.find(route.target.id);
  if (gateway) return region.addresses.find(gateway.allocationId ?? '')?.address;
  return ((route && instanceAt(region, route.target)) ?? instance).publicAddress;
}
