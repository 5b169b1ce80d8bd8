import { ApiError, validationError } from '../../lib/api-error.ts';
import { type AttributeInput, attributesOf, withAttributes } from './attributes.ts';
import { badConfiguration, checkName } from './checks.ts';
import { deleteListener } from './listeners.ts';
import type { Balancer } from './model.ts';
import { checkPlacement, type Placement, placeNodes, removeNodes, type SubnetMapping } from './nodes.ts';
import { type BalancingRegion, isClassic, newSuffix } from './region.ts';
import { forgetTargets } from './registrations.ts';

/** The zone that Route 53 aliases name. AWS has one for each region and kind. */
export const HOSTED_ZONE_ID = 'Z000000000000ELB';

export interface BalancerRequest {
  Type?: 'application' | 'network' | 'gateway';
  Scheme?: string;
  Subnets?: string[];
  SubnetMappings?: SubnetMapping[];
  SecurityGroups?: string[];
  LoadBalancerAttributes?: AttributeInput[];
}

const ARN_KINDS = { application: 'app', network: 'net', gateway: 'gwy' };

/** Makes an application, network or gateway balancer. */
export function createBalancer(
  region: BalancingRegion,
  name: string,
  request: BalancerRequest,
  givenId?: string,
): Balancer {
  const { Type: kind = 'application', Scheme: scheme = kind === 'gateway' ? 'internal' : 'internet-facing' } = request;
  if (!Object.hasOwn(ARN_KINDS, kind)) throw validationError(`The load balancer type '${kind}' is not valid`);
  if (kind === 'gateway' && (request.Scheme || request.SecurityGroups?.length)) {
    const given = request.Scheme ? 'Scheme is' : 'Security groups are';
    throw validationError(`${given} not supported for Gateway Load Balancers.`);
  }
  checkName('The load balancer name', name);
  if (name.startsWith('internal-'))
    throw validationError(`The load balancer name '${name}' cannot begin with 'internal-'`);
  if (region.balancers.list().some((other) => other.name === name && !isClassic(other))) {
    throw new ApiError(
      'DuplicateLoadBalancerName',
      `A load balancer with the same name '${name}' exists, but with different settings`,
    );
  }
  const id = givenId ?? region.arn(`loadbalancer/${ARN_KINDS[kind]}/${name}/${newSuffix()}`);
  const balancer = { id, kind, name, scheme } as const;
  const attributes = withAttributes({ kind, attributes: {} }, request.LoadBalancerAttributes);
  const placement = placementOf(region, kind, request);
  const vpcId = checkPlacement(region, balancer, placement);
  const dnsName = placeNodes(region, balancer, placement);
  return region.balancers.put({ ...balancer, vpcId, dnsName, attributes, createdAt: Date.now(), tags: [] });
}

/** Sets a balancer's subnets, security groups and attributes. */
export function updateBalancer(region: BalancingRegion, id: string, request: BalancerRequest): Balancer {
  const balancer = region.balancerV2(id);
  const attributes = withAttributes({ ...balancer, attributes: {} }, request.LoadBalancerAttributes);
  const placement = placementOf(region, balancer.kind, request);
  if (balancer.kind === 'network' && (placement.groupIds.length === 0) !== (region.groupIdsOf(id).length === 0)) {
    throw badConfiguration(
      'You cannot set security groups on a Network Load Balancer which was created without any security groups, nor remove them all',
    );
  }
  checkPlacement(region, balancer, placement);
  placeNodes(region, balancer, placement);
  return region.balancers.update(id, { attributes });
}

/** Deletes a balancer of any kind. Its listeners go with it, and its target groups stay. */
export function deleteBalancer(region: BalancingRegion, id: string): void {
  const balancer = region.balancers.find(id);
  if (!balancer) return;
  if (attributesOf(balancer)['deletion_protection.enabled'] === 'true') {
    throw new ApiError(
      'OperationNotPermitted',
      `Load balancer '${id}' cannot be deleted because deletion protection is enabled`,
    );
  }
  for (const listener of region.listenersOf(id)) deleteListener(region, listener.id);
  forgetTargets(region, id);
  removeNodes(region, id);
  region.balancers.delete(id);
}

function placementOf({ ec2 }: BalancingRegion, kind: string, request: BalancerRequest): Placement {
  const { Subnets = [], SubnetMappings = [], SecurityGroups = [] } = request;
  if (Subnets.length > 0 && SubnetMappings.length > 0) {
    throw validationError('You can specify either subnets or subnet mappings, not both');
  }
  const mappings = [...[...new Set(Subnets)].map((SubnetId) => ({ SubnetId })), ...SubnetMappings];
  const subnet = ec2.subnets.find(mappings[0]?.SubnetId ?? '');
  const takesDefault = SecurityGroups.length === 0 && kind === 'application' && subnet;
  return { mappings, groupIds: takesDefault ? [ec2.vpcs.get(subnet.vpcId).defaultGroupId] : SecurityGroups };
}
