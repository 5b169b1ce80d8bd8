import { randomInt } from 'node:crypto';
import type { FirewallRule, GuestPlan, NetworkPlan } from '../../src/protocol/network-plan.ts';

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
    reachesInternet: true,
    endpointServices: [],
    imds: {
      enabled: true,
      tokensRequired: false,
      entries: { 'meta-data/instance-id': instanceId, 'dynamic/instance-identity/document': '{}' },
    },
    ...more,
  };
}

/** Each guest's group lets everything out and nothing in. */
export function networkPlan(vpcId: string, guests: GuestPlan[]): NetworkPlan {
  const securityGroups = guests.map(({ instanceId }) => ({
    id: `sg-${instanceId}`,
    ingress: [],
    egress: [ALL_TRAFFIC],
  }));
  return { vpcId, region: 'us-east-1', cidr: '10.0.0.0/16', domain: 'ec2.internal', securityGroups, guests };
}

export function groupOf(plan: NetworkPlan, instanceId: string) {
  return plan.securityGroups.find(({ id }) => id === `sg-${instanceId}`)!;
}
