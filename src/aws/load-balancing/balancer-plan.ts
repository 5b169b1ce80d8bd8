import { bareName } from '../../lib/dns-zones.ts';
import type { BalancerKind, BalancerPlan } from '../../protocol/router/balancer-plan.ts';
import type { GuestPlan, NetworkPlan, SecurityGroupPlan } from '../../protocol/router/network-plan.ts';
import type { RecordPlan } from '../../protocol/router/zone-plan.ts';
import type { ServiceContext } from '../common/context.ts';
import { EVERYWHERE } from '../ec2/cidr.ts';
import type { NetworkInterface } from '../ec2/model.ts';
import { interfacePlan } from '../ec2/network-plan.ts';
import { subnetPlan } from '../ec2/subnet-plan.ts';
import { attributesOf } from './attributes.ts';
import { poolsOf } from './forwarding.ts';
import { classicListenerPlan, listenerPlans } from './listener-plan.ts';
import type { Balancer } from './model.ts';
import { poolPlan } from './pool-plan.ts';
import { type BalancingRegion, isClassic } from './region.ts';

// This file adds a VPC's load balancers to the plan that its router is sent.

const NETWORK_IDLE_SECONDS = 350;

/** A network balancer that has no security group filters nothing. */
const ANY_TRAFFIC = [{ protocol: -1, from: -1, to: -1, peer: { cidr: EVERYWHERE } }];
const NO_GROUP: SecurityGroupPlan = { id: 'no-group', ingress: ANY_TRAFFIC, egress: ANY_TRAFFIC };

/**
 * Adds the VPC's balancers to its network plan. Each node is a guest of the router, so routes, ACLs and groups act on
 * it as on an instance.
 */
export function withBalancers(plan: NetworkPlan, region: BalancingRegion, context: ServiceContext): NetworkPlan {
  const balancers = region.balancers.inVpc(plan.vpcId).filter(carriesTraffic);
  if (balancers.length === 0) return plan;
  const network = {
    ...plan,
    securityGroups: [...plan.securityGroups, NO_GROUP],
    guests: [...plan.guests, ...balancers.flatMap((balancer) => nodePlans(region, balancer))],
  };
  return { ...network, balancers: balancers.map((balancer) => balancerPlan(region, balancer, network, context)) };
}

type RoutedBalancer = Balancer & { kind: BalancerKind };

function carriesTraffic(balancer: Balancer): balancer is RoutedBalancer {
  return balancer.kind !== 'gateway';
}

/** Says whether the internet can reach this node. */
export function facesInternet({ ec2 }: BalancingRegion, node: NetworkInterface): boolean {
  return subnetPlan(ec2, ec2.subnets.get(node.subnetId)).routes.some(({ target }) => target.kind === 'internet');
}

function nodePlans(region: BalancingRegion, { id, scheme, dnsName }: Balancer): GuestPlan[] {
  const nodes = region.nodesOf(id);
  const reachable = nodes.filter((node) => facesInternet(region, node));
  const name = dnsName.toLowerCase();
  return nodes.map((node) => {
    const publicAddress = node.balancer?.publicAddress;
    const holder = reachable.find(({ balancer }) => balancer?.publicAddress === publicAddress);
    return {
      ...interfacePlan(region.ec2, node),
      dnsNames: scheme === 'internal' ? [name, `dualstack.${name}`] : [],
      publicAddress: holder === node ? publicAddress : undefined,
      securityGroupIds: node.securityGroupIds.length > 0 ? node.securityGroupIds : [NO_GROUP.id],
    };
  });
}

/** Lists a balancer's own name and those of the records that lead to it, which its certificate would have on AWS. */
function hostsOf(own: string, { zones }: NetworkPlan): string[] {
  const leadsHere = ({ alias, values }: RecordPlan): boolean => alias === own || values.map(bareName).includes(own);
  return [own, ...zones.flatMap(({ records }) => records.filter(leadsHere).map(({ name }) => name))];
}

function certifiedDomains(region: BalancingRegion, { id, classic }: Balancer): string[] {
  const arns =
    classic?.listeners.map((each) => each.SSLCertificateId) ??
    region.listenersOf(id).map((each) => each.certificateArn);
  return arns.flatMap((arn) => (arn && region.acm.find(arn)?.domains) || []);
}

function balancerPlan(
  region: BalancingRegion,
  balancer: RoutedBalancer,
  network: NetworkPlan,
  context: ServiceContext,
): BalancerPlan {
  const { id, kind, dnsName } = balancer;
  const attributes = attributesOf(balancer);
  return {
    id,
    kind,
    nodeIds: region.nodesOf(id).map((node) => node.id),
    hosts: [...hostsOf(dnsName.toLowerCase(), network), ...certifiedDomains(region, balancer)],
    idleSeconds:
      balancer.classic?.idleSeconds ?? Number(attributes['idle_timeout.timeout_seconds'] ?? NETWORK_IDLE_SECONDS),
    http: {
      forwardedFor: attributes['routing.http.xff_header_processing.mode'] ?? 'append',
      forwardsClientPort: attributes['routing.http.xff_client_port.enabled'] === 'true',
      http2: kind === 'application' && attributes['routing.http2.enabled'] === 'true',
    },
    listeners: isClassic(balancer)
      ? balancer.classic.listeners.map((listener) => classicListenerPlan(balancer, listener))
      : region.listenersOf(id).flatMap((listener) => listenerPlans(region, listener)),
    pools: poolsOf(region, balancer).map((pool) => poolPlan({ region, balancer, network, context }, pool)),
  };
}
