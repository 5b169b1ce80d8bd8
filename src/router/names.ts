import { isIPv4 } from 'node:net';
import { addressMatcher, PRIVATE_RANGES, S3_ADDRESS, WEB_ADDRESS } from '../lib/addresses.ts';
import { isAwsHost, METADATA_ADDRESS } from '../lib/aws-hosts.ts';
import { lookUpZones, type ZoneAnswer } from '../lib/dns-zones.ts';
import type { GuestPlan, NetworkPlan } from '../protocol/router/network-plan.ts';
import type { HostAnswer } from '../protocol/router/tunnel.ts';
import { endpointNamed, gatewayAddressOf } from './endpoints.ts';
import { mountTargetNamed } from './mount-targets.ts';
import type { OutboundNames } from './outbound.ts';

// This file decides what a DNS name means to one guest. `dns-answers.ts` turns that into records.

export type Resolution =
  | { address: string }
  | { pointer: string }
  | ZoneAnswer
  /** There is no such name. */
  | 'absent'
  /** Only the server could tell, and it is away or slow. */
  | 'unknown'
  /** The real DNS has the answer. */
  | 'outside';

export interface NameContext {
  plan: NetworkPlan;
  guest: GuestPlan;
  openEgress: boolean;
  packageHosts: string[];
  /** Says whether the server answers for a host. The result is undefined while the server is away. */
  serverAnswers(host: string, isLocal?: boolean): Promise<HostAnswer | 'slow' | undefined>;
  /** Set if the server makes any connections for guests. */
  outboundNames?: OutboundNames;
}

/** Names that nobody else has. cloud-init asks for the last two to find out whether the resolver lies. */
const NO_SUCH_NAME =
  /\.((ec2|compute)\.internal|localdomain|localhost)$|^example\.invalid$|^does-not-exist\.example\.com$/;
/** Names that no public server has, though a company's may. */
const LOCAL_NAME = /^[^.]*$|\.(internal|local)$/;
const FILE_SYSTEM_NAME = /\.efs\.[^.]+\.amazonaws\.com(\.cn)?$/;
const isPrivate = addressMatcher(PRIVATE_RANGES);

/** Resolves a name, in lower case and with no final dot, for one guest. */
export async function resolveName(name: string, context: NameContext, type = 'A'): Promise<Resolution> {
  const { plan, guest, openEgress, outboundNames } = context;
  // A record's target may be a public DNS name, which here is the address. An instance's gives its private one inside.
  if (isIPv4(name))
    return {
      address:
        plan.guests.find(({ publicAddress, dnsNames }) => publicAddress === name && dnsNames.length > 0)?.address ??
        name,
    };
  const named = plan.guests.find(({ dnsNames }) => dnsNames.includes(name));
  if (named) return { address: named.address };
  const hosted = lookUpZones(plan.zones, name, type);
  if (hosted) return hosted;
  if (FILE_SYSTEM_NAME.test(name)) {
    const address = mountTargetNamed(plan, guest, name);
    return address ? { address } : 'absent';
  }
  if (name.endsWith('.arpa')) return resolveAddress(name, context);
  if (name === 'instance-data' || name === `instance-data.${plan.domain}`) return { address: METADATA_ADDRESS };
  if (NO_SUCH_NAME.test(name) || name.endsWith(`.${plan.domain}`)) return 'absent';
  // Guests ask for their own bare names all the time.
  if (!name.includes('.') && !outboundNames) return 'absent';
  if (isAwsHost(name)) return { address: addressOfService(name, context) };
  if (guest.packagesInS3 && context.packageHosts.includes(name)) return { address: S3_ADDRESS };

  const isLocal = LOCAL_NAME.test(name);
  const served = await context.serverAnswers(name, isLocal);
  if (served === 'outbound' && outboundNames) return { address: outboundNames.addressOf(name) };
  if (served === true) return { address: WEB_ADDRESS };
  // A server that makes guests' connections also looks names up, which can be slow for those that do not exist.
  if (served === 'slow' && !outboundNames) return 'unknown';
  if (isLocal) return 'absent';
  if (openEgress) return 'outside';
  return served === undefined || served === 'slow' ? 'unknown' : 'absent';
}

function addressOfService(name: string, { plan, guest }: NameContext): string {
  const addresses = endpointNamed(plan, name)?.addresses ?? [];
  const nearest = addresses.find(addressMatcher([guest.subnetCidr])) ?? addresses[0];
  return nearest ?? gatewayAddressOf(plan, name) ?? WEB_ADDRESS;
}

function resolveAddress(name: string, { plan, openEgress }: NameContext): Resolution {
  const address = /^((?:\d+\.){3}\d+)\.in-addr\.arpa$/.exec(name)?.[1]?.split('.').reverse().join('.');
  const pointer = plan.guests.find((guest) => guest.address === address)?.dnsNames[0];
  if (pointer) return { pointer };
  return openEgress && address && !isPrivate(address) ? 'outside' : 'absent';
}
