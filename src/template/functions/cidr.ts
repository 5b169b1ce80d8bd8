import { Address4, Address6 } from 'ip-address';
import type { JsonPath } from '../../lib/json.ts';
import { fail } from '../diagnostic.ts';

/** Returns the first `count` subnets of a block that have `hostBits` bits each. */
export function subnetsOf(block: string, count: number, hostBits: number, path: JsonPath): string[] {
  function refuse(awsMessage: string, explanation: string): never {
    fail('cidr', path, `Template error: Fn::Cidr ${awsMessage}`, explanation);
  }

  const [Address, width] = block.includes(':') ? [Address6, 128] : [Address4, 32];
  if (!block.includes('/') || !Address.isValid(block)) {
    refuse('ipBlock is not a valid CIDR block', 'The first item must be an address block, such as 10.0.0.0/16.');
  }
  if (count < 1 || count > 256) refuse('count must be between 1 and 256', 'Fn::Cidr makes 1 to 256 subnets.');
  const network = new Address(block);
  const spareBits = width - network.subnetMask - hostBits;
  if (hostBits < 0 || count > 2 ** spareBits) {
    refuse(
      'cannot fit the requested count of blocks into the ipBlock',
      'The block is too small for these subnets. The third item counts host bits, not the prefix: 8 gives IPv4 subnets of /24.',
    );
  }
  const start = network.startAddress().bigInt();
  const format = width === 32 ? formatIpv4 : formatIpv6;
  return Array.from(
    { length: count },
    (_, index) => `${format(start + (BigInt(index) << BigInt(hostBits)))}/${width - hostBits}`,
  );
}

// The library's own formatting is ten times slower, and a template may ask for half a million subnets.
function formatIpv4(address: bigint): string {
  return [24, 16, 8, 0].map((shift) => (Number(address) >>> shift) & 255).join('.');
}

/** CloudFormation writes out all eight groups of an IPv6 address, without their leading zeros. */
function formatIpv6(address: bigint): string {
  return [112n, 96n, 80n, 64n, 48n, 32n, 16n, 0n].map((shift) => ((address >> shift) & 0xffffn).toString(16)).join(':');
}
