import { isIPv4 } from 'node:net';
import { contains } from '../../aws/ec2/cidr.ts';
import type { Direction, Entity } from '../../aws/ec2/model.ts';
import { aclOf } from '../../aws/ec2/network-acls.ts';
import { aclPlan, decidingRule } from '../../aws/ec2/subnet-plan.ts';
import { logicalName } from '../../aws/ec2/tags.ts';
import { poolsOf } from '../../aws/load-balancing/forwarding.ts';
import type { Balancer } from '../../aws/load-balancing/model.ts';
import { addressOf } from '../../aws/load-balancing/pool-plan.ts';
import type { BalancingRegion } from '../../aws/load-balancing/region.ts';
import type { Stack } from '../../engine/state/records.ts';
import { WEB_ADDRESS } from '../../lib/addresses.ts';
import type { Records } from './sources.ts';

/** A sample of the source ports that Linux gives connections here. */
const LINUX_PORT = 45_000;
/** Source ports that AWS also uses. They are only samples, because ACLs often deny single ports on purpose. */
const OTHER_PORTS = [1100, 20_001, 65_000];

/** Where the replies to a NAT gateway or a load balancer meet a subnet's ACL. */
interface Crossing {
  client: Entity;
  subnetId: string;
  direction: Direction;
  peer: string;
}

/** Warnings about ACLs that pass replies only because NAT gateways and load balancers here use Linux's ports. */
export function narrowAcls({ engine, services }: Records, root: Stack): string[] {
  const stackIds = new Set(engine.stacks.family(root).map(({ id }) => id));
  const isOwn = ({ tags }: Entity): boolean =>
    tags.some(({ Key, Value }) => Key === 'aws:cloudformation:stack-id' && stackIds.has(Value));
  const region = services.loadBalancing.region(root.region);
  const guardedVpcs = new Set(region.ec2.acls.list().flatMap((acl) => (aclPlan(acl) ? acl.vpcId : [])));
  const crossings = [...guardedVpcs].flatMap((vpcId) => [
    ...region.ec2.natGateways
      .inVpc(vpcId)
      .filter(({ regional }) => !regional)
      .map((client): Crossing => ({ client, subnetId: client.subnetId, direction: 'ingress', peer: WEB_ADDRESS })),
    ...region.balancers.inVpc(vpcId).flatMap((balancer) => crossingsOf(region, balancer)),
  ]);
  return crossings.flatMap(({ client, subnetId, direction, peer }) => {
    const acl = aclOf(region.ec2, subnetId);
    const rules = isOwn(acl) || isOwn(client) ? aclPlan(acl)?.[direction] : undefined;
    const admits = (port: number): boolean => decidingRule(rules ?? [], peer, port)?.allow === true;
    if (!admits(LINUX_PORT) || OTHER_PORTS.every(admits)) return [];
    return `${logicalName(acl)}: it lets replies to ${logicalName(client)} ${direction === 'ingress' ? 'in' : 'out'} on only some of the ports 1024 to 65535. That is enough here, but AWS uses them all.`;
  });
}

function crossingsOf(region: BalancingRegion, client: Balancer): Crossing[] {
  const targets = poolsOf(region, client)
    .flatMap((pool) => region.registrationsOf(pool.id))
    .flatMap((registration) => addressOf(region, registration) ?? [])
    .filter((address) => isIPv4(address));
  const nodes = region.nodesOf(client.id);
  return region.ec2.subnets.inVpc(client.vpcId).flatMap(({ id, cidr }) => {
    const target = targets.find((address) => contains(cidr, address));
    if (!target) return [];
    return nodes
      .filter(({ subnetId }) => subnetId !== id)
      .flatMap((node): Crossing[] => [
        { client, subnetId: id, direction: 'egress', peer: node.privateAddress },
        { client, subnetId: node.subnetId, direction: 'ingress', peer: target },
      ]);
  });
}
