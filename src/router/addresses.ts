import { Address4 } from 'ip-address';

export const DNS_ADDRESS = '169.254.169.253';

/** What the names of AWS's endpoints, mirrors and package sources resolve to. It counts as part of the internet. */
export const WEB_ADDRESS = '198.19.255.2';
/** What a service's names resolve to for a guest that has a VPC endpoint for it. */
export const VPC_ENDPOINT_ADDRESS = '198.19.255.3';
/** The source of connections to public addresses from a guest that has none of its own. */
export const NAT_ADDRESS = '198.19.255.4';

/** Every port of the web and endpoint addresses is redirected to this one. */
export const WEB_PORT = 8000;

/** AWS keeps a range's first addresses for itself: 1 is the gateway, and 2 in the VPC's range the resolver. */
export function reservedAddress(cidr: string, offset: 1 | 2): string {
  return Address4.fromBigInt(new Address4(cidr).startAddress().bigInt() + BigInt(offset)).correctForm();
}

/** The router's end of the link to the guest with this address. */
export const LINK_PREFIX = 'vm';
export function linkName(address: string): string {
  return LINK_PREFIX + new Address4(address).bigInt().toString(16).padStart(8, '0');
}

/** An address or range printed afresh, so that nothing else can reach a rule or command. Throws on anything else. */
export function ipv4(text: string): string {
  const parsed = new Address4(text);
  return parsed.startAddress().correctForm() + (parsed.subnetMask === 32 ? '' : parsed.subnet);
}
