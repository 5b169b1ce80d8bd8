import { aclEntryId } from '../../aws/ec2/ids.ts';
import type { Region } from '../../aws/ec2/region.ts';
import { decidingRule, subnetPlan } from '../../aws/ec2/subnet-plan.ts';
import { logicalNameOf } from '../../aws/ec2/tags.ts';
import { facesInternet } from '../../aws/load-balancing/balancer-plan.ts';
import type { Stack } from '../../engine/state/records.ts';
import { addressMatcher } from '../../lib/addresses.ts';
import type { SubnetPlan } from '../../protocol/router/route-plan.ts';
import { placeOfCulprit, startOf } from './failures.ts';
import type { Records } from './sources.ts';

/** The ends of the range that the host's connections come from. */
const CLIENT_PORTS = [32768, 60999];

/** Why the subnet of a public address keeps the host from one of its ports, if it does. */
export function whySubnetIsClosed(
  { engine, services }: Records,
  stack: Stack,
  { address, port, visitor }: { address: string; port: number; visitor: string },
): string | undefined {
  const region = services.ec2.region(stack.region);
  const balancing = services.loadBalancing.region(stack.region);
  const holder =
    region.liveInstances().find(({ publicAddress }) => publicAddress === address) ??
    region.interfaces.list().find((node) => node.balancer?.publicAddress === address && facesInternet(balancing, node));
  if (!holder) return undefined;
  const subnet = subnetPlan(region, region.subnets.get(holder.subnetId));
  const [problem, culpritId] = problemIn(region, subnet, port, visitor) ?? [];
  const line = culpritId && placeOfCulprit(engine, stack, { id: culpritId }, startOf(stack))?.line;
  return problem && `${problem}${line ? ` (line ${line})` : ''}.`;
}

function problemIn(region: Region, subnet: SubnetPlan, port: number, visitor: string): [string, string] | undefined {
  const { id, routes, routeTableId, acl } = subnet;
  const name = (each: string): string => logicalNameOf(region, each);
  const wayBack = routes.find(({ destination }) => addressMatcher([destination])(visitor));
  if (wayBack?.target.kind !== 'internet') {
    return [`${name(routeTableId)}, the route table of ${name(id)}, has no route to an internet gateway`, routeTableId];
  }
  if (!acl) return undefined;
  const needs = [
    ['ingress', port, `${visitor}, which stands for this host, in to port ${port}`] as const,
    ...CLIENT_PORTS.map((each) => ['egress', each, 'replies out to ports 1024 to 65535'] as const),
  ];
  for (const [direction, wanted, what] of needs) {
    const rule = decidingRule(acl[direction], visitor, wanted);
    if (rule?.allow) continue;
    const culpritId = rule ? aclEntryId(acl.id, direction, rule.number) : acl.id;
    return [`the network ACL ${name(acl.id)} does not let ${what}`, culpritId];
  }
  return undefined;
}
