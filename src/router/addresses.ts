import { Address4 } from 'ip-address';
import { GATEWAY_ADDRESSES, WEB_ADDRESS } from '../lib/addresses.ts';

/** The source of connections to public addresses from a guest that has none of its own. */
export const NAT_ADDRESS = '198.19.255.4';

/** The router answers for AWS and the mirrors at these. Every port of them is redirected to `WEB_PORT`. */
export const WEB_ADDRESSES = [WEB_ADDRESS, ...GATEWAY_ADDRESSES.values()];
export const WEB_PORT = 8000;

/** AWS keeps a range's first addresses for itself: 1 is the gateway, and 2 in the VPC's range the resolver. */
export function reservedAddress(cidr: string, offset: 1 | 2): string {
  return Address4.fromBigInt(new Address4(cidr).startAddress().bigInt() + BigInt(offset)).correctForm();
}

/** The router's end of the link to the guest with this address. */
export const LINK_PREFIX = 'vm';
export function linkName(address: string): string {
  return LINK_PREFIX + markOf(address).toString(16).padStart(8, '0');
}

/** Returns the packet mark of whatever has this address or range. No VPC has the small numbers that mark drops. */
export function markOf(address: string): number {
  return Number(new Address4(address).bigInt());
}

/** Parses an address or range and prints it again, so that no other text can reach a rule or command. */
export function ipv4(text: string): string {
  const parsed = new Address4(text);
  return parsed.startAddress().correctForm() + (parsed.subnetMask === 32 ? '' : parsed.subnet);
}
