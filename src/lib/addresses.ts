import { BlockList, isIPv6 } from 'node:net';
import { networkInterfaces } from 'node:os';

// These are the IP addresses that have a fixed meaning in Stackyard, and the helpers that test addresses.

/** Instances' public addresses. They are loopback addresses on the host, so the server can listen on them. */
export const PUBLIC_RANGE = '127.64.0.0/10';

export const DNS_ADDRESS = '169.254.169.253';

/**
 * Where connections from the host seem to come from, and so the address that a security group must admit. It is from
 * the range set aside for benchmarks, which no real machine has and no template names by accident.
 */
export const VISITOR_ADDRESS = '198.19.255.1';

/**
 * The address that the names of AWS's endpoints, mirrors and package sources resolve to. It counts as part of the
 * internet.
 */
export const WEB_ADDRESS = '198.19.255.2';
export const S3_ADDRESS = '198.19.255.3';
/** The services that a gateway endpoint can route to have an address each, which stands for their prefix list. */
export const GATEWAY_ADDRESSES: ReadonlyMap<string, string> = new Map([
  ['s3', S3_ADDRESS],
  ['dynamodb', '198.19.255.5'],
]);

/** Where CloudFront's connections to custom origins and to VPC origins come from. The two stand for its prefix list. */
export const CLOUDFRONT_ADDRESS = '198.19.255.6';
export const VPC_ORIGIN_ADDRESS = '198.19.255.7';

/** The ranges that are not the internet: private, shared, loopback, link-local, multicast and reserved addresses. */
export const PRIVATE_RANGES = [
  '0.0.0.0/8',
  '10.0.0.0/8',
  '100.64.0.0/10',
  '127.0.0.0/8',
  // Azure's platform services, at an address that only looks public.
  '168.63.129.16/32',
  '169.254.0.0/16',
  '172.16.0.0/12',
  '192.0.0.0/24',
  '192.168.0.0/16',
  '224.0.0.0/3',
];

/** The part of those that no option admits: this host's loopback, and where clouds keep their metadata and keys. */
export const FORBIDDEN_RANGES = [
  '169.254.0.0/16',
  '127.0.0.0/8',
  '0.0.0.0/8',
  // Alibaba's, Azure's and Oracle's platform services.
  '100.100.100.200/32',
  '168.63.129.16/32',
  '192.0.0.0/24',
  '224.0.0.0/3',
];

/** Returns a test for membership of any of these ranges. A bare address is a range of one. */
export function addressMatcher(ranges: readonly string[]): (address: string) => boolean {
  const family = (address: string): 'ipv4' | 'ipv6' => (isIPv6(address) ? 'ipv6' : 'ipv4');
  const list = new BlockList();
  for (const range of ranges) {
    const [address = '', prefix] = range.split('/');
    if (prefix === undefined) list.addAddress(address, family(address));
    else list.addSubnet(address, Number(prefix), family(address));
  }
  return (address) => list.check(address, family(address));
}

/** Strips the brackets from a URL's IPv6 host, as sockets and certificates want it. */
export function unbracketed(host: string): string {
  return host.replace(/^\[(.*)\]$/, '$1');
}

/** This machine's own IPv4 addresses, which guests must not reach even if they are public. */
export function hostAddresses(): string[] {
  return Object.values(networkInterfaces())
    .flatMap((addresses) => addresses ?? [])
    .filter(({ family, internal }) => family === 'IPv4' && !internal)
    .map(({ address }) => address);
}
