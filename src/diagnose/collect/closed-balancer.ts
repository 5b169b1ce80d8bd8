import { awsCommand } from '../../aws/common/aws-command.ts';
import { logicalName } from '../../aws/ec2/tags.ts';
import type { Balancer } from '../../aws/load-balancing/model.ts';
import type { BalancingRegion } from '../../aws/load-balancing/region.ts';
import { openRanges } from '../../compute/networks/open-ports.ts';
import { addressMatcher, VISITOR_ADDRESS } from '../../lib/addresses.ts';
import type { NetworkPlan } from '../../protocol/router/network-plan.ts';
import { groupNames } from './health-checks.ts';
import type { VisitorSources } from './sources.ts';

// This file says why a connection from this host to a load balancer would not get through.

export interface BalancerFault {
  cause: string;
  message: string;
  /** The balancer's property to look at. */
  property?: string;
}

/** The ports on which a balancer takes TCP connections. */
export function portsOf(plan: NetworkPlan | undefined, { id }: Balancer): number[] {
  const listeners = plan?.balancers?.find((each) => each.id === id)?.listeners ?? [];
  return listeners.filter(({ protocol }) => protocol !== 'udp').map(({ port }) => port);
}

/** The same as `whyClosed` for the port of a URL, which may have no listener. */
export function whyUrlIsClosed(
  sources: VisitorSources,
  region: BalancingRegion,
  balancer: Balancer,
  port: number,
): string | undefined {
  return portsOf(sources.services.ec2.networkPlan(region.ec2.name, balancer.vpcId), balancer).includes(port)
    ? whyClosed(sources, region, balancer, port)?.message
    : `the load balancer ${logicalName(balancer)} has no listener on port ${port}.`;
}

/** Why a connection from this host to a listener of an internet-facing balancer would lead nowhere, if it would. */
export function whyClosed(
  sources: VisitorSources,
  region: BalancingRegion,
  balancer: Balancer,
  port: number,
): BalancerFault | undefined {
  const plan = sources.services.ec2.networkPlan(region.ec2.name, balancer.vpcId);
  const visitor = sources.status.options.myAddress ?? VISITOR_ADDRESS;
  const name = `the load balancer ${logicalName(balancer)}`;
  const node = plan?.guests.find(({ publicAddress }) => publicAddress === balancer.dnsName);
  if (!plan || !node) {
    return {
      cause: 'no-route',
      property: 'Subnets',
      message: `no subnet of ${name} has a route to an internet gateway.`,
    };
  }
  if (!openRanges(plan, node, visitor).some(({ from, to }) => from <= port && port <= to)) {
    const groupIds = region.groupIdsOf(balancer.id);
    const isDefault = groupIds.join() === region.ec2.vpcs.get(balancer.vpcId).defaultGroupId;
    const advice = isDefault
      ? 'It would be closed on AWS too. Give it a security group that opens the port'
      : 'Serve with --my-address to stand at another address';
    const cure = awsCommand(
      region.ec2.name,
      `ec2 authorize-security-group-ingress --group-id ${groupIds[0]} --protocol tcp --port ${port} --cidr`,
      `${visitor}/32`,
    );
    return {
      cause: 'security-group',
      property: 'SecurityGroups',
      message: `${name} is in ${groupNames(region, groupIds)}, where no rule admits ${visitor}, which stands for this host, to port ${port}. ${advice}, or run: ${cure}`,
    };
  }

  const { listeners, pools } = plan.balancers!.find(({ id }) => id === balancer.id)!;
  const action = listeners.find((listener) => listener.port === port)?.rules[0]?.action;
  const poolIds = action?.kind === 'forward' ? action.destinations.map(({ poolId }) => poolId) : [];
  const targets = pools.flatMap((pool) => (poolIds.includes(pool.id) ? pool.targets : []));
  const refusing = targets.find(({ admittedClients }) => admittedClients && !addressMatcher(admittedClients)(visitor));
  if (!refusing) return undefined;
  return {
    cause: 'security-group',
    message: `${name} passes on each client's own address, and the security groups of its target ${refusing.address} do not admit ${visitor}, which stands for this host, to port ${refusing.port}.`,
  };
}
