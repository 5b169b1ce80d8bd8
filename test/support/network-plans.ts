import { randomInt } from 'node:crypto';
import type { FirewallRule, GuestPlan, NetworkPlan } from '../../src/protocol/router/network-plan.ts';
import type { RouteTargetPlan, SubnetPlan } from '../../src/protocol/router/route-plan.ts';

export const ANYWHERE = { cidr: '0.0.0.0/0' };
export const ALL_TRAFFIC: FirewallRule = { protocol: -1, from: -1, to: -1, peer: ANYWHERE };

export function tcp(port: number, peer: FirewallRule['peer'] = ANYWHERE, to = port): FirewallRule {
  return { protocol: 6, from: port, to, peer };
}

/** One that no other test on this machine is likely to have. */
export function publicAddress() {
  return `127.${randomInt(96, 128)}.${randomInt(256)}.${randomInt(1, 255)}`;
}

/** A guest in a group named after it. */
export function guestPlan(instanceId: string, address: string, more: Partial<GuestPlan> = {}): GuestPlan {
  const octets = address.split('.');
  return {
    instanceId,
    address,
    mac: ['02', '00', ...octets.map((octet) => Number(octet).toString(16).padStart(2, '0'))].join(':'),
    subnetCidr: `${octets.slice(0, 3).join('.')}.0/24`,
    dnsNames: [`ip-${octets.join('-')}.ec2.internal`],
    securityGroupIds: [`sg-${instanceId}`],
    imds: {
      enabled: true,
      tokensRequired: false,
      entries: { 'meta-data/instance-id': instanceId, 'dynamic/instance-identity/document': '{}' },
    },
    ...more,
  };
}

/** Each guest's group lets everything out and nothing in. A subnet with no public address routes to a NAT gateway. */
export function networkPlan(vpcId: string, guests: GuestPlan[]): NetworkPlan {
  const securityGroups = guests.map(({ instanceId }) => ({
    id: `sg-${instanceId}`,
    ingress: [],
    egress: [ALL_TRAFFIC],
  }));
  const subnets = [...new Set(guests.map(({ subnetCidr }) => subnetCidr))].map((cidr) => {
    const isPublic = guests.some((guest) => guest.subnetCidr === cidr && guest.publicAddress);
    return subnetPlan(cidr, isPublic ? { kind: 'internet' } : THROUGH_NAT);
  });
  subnets.push(subnetPlan('10.0.255.0/24', { kind: 'internet' }));
  const place = { vpcId, region: 'us-east-1', cidr: '10.0.0.0/16', domain: 'ec2.internal' };
  return { ...place, subnets, securityGroups, endpoints: [], zones: [], guests };
}

export const THROUGH_NAT: RouteTargetPlan = {
  kind: 'nat-gateway',
  id: 'nat-1',
  address: '10.0.255.10',
  subnetId: 'subnet-10.0.255.0/24',
  publicAddress: '127.127.255.254',
};

/** Its default route leads to `wayOut`. */
export function subnetPlan(cidr: string, wayOut: RouteTargetPlan): SubnetPlan {
  const routes: SubnetPlan['routes'] = [
    { destination: '10.0.0.0/16', target: { kind: 'local' } },
    { destination: '0.0.0.0/0', target: wayOut },
  ];
  return { id: `subnet-${cidr}`, cidr, routeTableId: `rtb-${cidr}`, routes };
}

export function groupOf(plan: NetworkPlan, instanceId: string) {
  return plan.securityGroups.find(({ id }) => id === `sg-${instanceId}`)!;
}
