import { randomUUID } from 'node:crypto';
import { ApiError, validationError } from '../../lib/api-error.ts';
import { EVERYWHERE } from '../ec2/cidr.ts';
import { buildRule, distinctRules } from '../ec2/security-group-rules.ts';
import { createGroup, setRules } from '../ec2/security-groups.ts';
import { defaultSubnets } from '../ec2/vpcs.ts';
import { checkName } from './checks.ts';
import { checkSettings } from './classic-settings.ts';
import type { ClassicBalancer, ClassicSettings } from './model.ts';
import { checkPlacement, type Placement, placeNodes } from './nodes.ts';
import type { BalancingRegion } from './region.ts';

// These functions create and update classic load balancers.

const SHARED_GROUP_PREFIX = 'default_elb_';

export interface ClassicPlacement {
  Scheme?: string;
  AvailabilityZones?: string[];
  Subnets?: string[];
  SecurityGroups?: string[];
}

export function createClassic(
  region: BalancingRegion,
  name: string,
  request: ClassicPlacement,
  classic: ClassicSettings,
): ClassicBalancer {
  checkName('LoadBalancer name', name);
  const id = region.classicArn(name);
  if (region.balancers.find(id)) {
    throw new ApiError(
      'DuplicateLoadBalancerName',
      `Load Balancer named ${name} already exists and it is configured with different parameters.`,
    );
  }
  const balancer = { id, kind: 'classic', name, scheme: request.Scheme ?? 'internet-facing' } as const;
  const placed = place(region, balancer, request, classic);
  region.balancers.put({ ...balancer, ...placed, classic, attributes: {}, createdAt: Date.now(), tags: [] });
  return region.classic(name);
}

export function updateClassic(
  region: BalancingRegion,
  name: string,
  request: ClassicPlacement,
  classic: ClassicSettings,
): void {
  const balancer = region.classic(name);
  place(region, balancer, request, classic);
  region.balancers.update(balancer.id, { classic });
}

/** Changes some settings and keeps the rest. */
export function configureClassic(region: BalancingRegion, name: string, changes: Partial<ClassicSettings>): void {
  const { id, classic } = region.classic(name);
  region.balancers.update(id, { classic: checkSettings({ ...classic, ...changes }) });
}

/** Returns the group that instances' security groups name to let the balancer in. */
export function sourceGroupOf(region: BalancingRegion, id: string): { GroupName: string; OwnerAlias: string } {
  const { ec2 } = region;
  return { GroupName: ec2.groups.get(region.groupIdsOf(id)[0]!).name, OwnerAlias: ec2.account.id };
}

function place(
  region: BalancingRegion,
  balancer: Parameters<typeof checkPlacement>[1],
  request: ClassicPlacement,
  settings: ClassicSettings,
): { vpcId: string; dnsName: string } {
  checkSettings(settings);
  const placement: Placement = {
    mappings: [...new Set(subnetsOf(region, request))].map((SubnetId) => ({ SubnetId })),
    groupIds: request.SecurityGroups ?? [],
  };
  const vpcId = checkPlacement(region, balancer, placement);
  if (placement.groupIds.length === 0) placement.groupIds = [implicitGroup(region, vpcId, settings)];
  return { vpcId, dnsName: placeNodes(region, balancer, placement) };
}

function subnetsOf({ ec2 }: BalancingRegion, { AvailabilityZones = [], Subnets = [] }: ClassicPlacement): string[] {
  if (AvailabilityZones.length > 0 && Subnets.length > 0) {
    throw validationError('Only one of SubnetIds or AvailabilityZones may be specified');
  }
  if (Subnets.length > 0) return Subnets;
  if (AvailabilityZones.length === 0) throw validationError('Either AvailabilityZones or SubnetIds must be specified');
  const subnets = defaultSubnets(ec2);
  return AvailabilityZones.map((zone) => {
    const subnet = subnets.find((each) => each.zone === zone);
    if (!subnet) throw validationError(`Default subnet not found in ${zone}`);
    return subnet.id;
  });
}

/**
 * Chooses the security group of a balancer that names none. In the default VPC, all such balancers share one group,
 * which opens their listeners' ports and outlasts them.
 */
function implicitGroup({ ec2 }: BalancingRegion, vpcId: string, { listeners }: ClassicSettings): string {
  const vpc = ec2.vpcs.get(vpcId);
  if (!vpc.isDefault) return vpc.defaultGroupId;
  const description = 'ELB created security group used when no security group is specified during ELB creation';
  const group =
    ec2.groups.inVpc(vpcId).find(({ name }) => name.startsWith(SHARED_GROUP_PREFIX)) ??
    createGroup(ec2, { name: SHARED_GROUP_PREFIX + randomUUID(), description, vpcId });
  const peer = { kind: 'ipv4', value: EVERYWHERE } as const;
  const opened = listeners.map(({ LoadBalancerPort: port }) =>
    buildRule({ direction: 'ingress', protocol: 'tcp', fromPort: port, toPort: port, peer }),
  );
  setRules(ec2, group.id, distinctRules([...opened, ...group.rules]));
  return group.id;
}
