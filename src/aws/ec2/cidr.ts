import { Address4 } from 'ip-address';
import { invalidParameter } from './errors.ts';

export const EVERYWHERE = '0.0.0.0/0';

export interface Block {
  /** The block with its host bits cleared, as EC2 stores it. */
  cidr: string;
  prefixLength: number;
  first: number;
  last: number;
}

export function isCidr(text: string): boolean {
  return text.includes('/') && Address4.isValid(text);
}

/** Reads a block that a user gave as `parameter`. */
export function parseBlock(parameter: string, text: string): Block {
  if (!isCidr(text)) throw invalidParameter(parameter, text, 'This is not a valid CIDR block.');
  return blockOf(text);
}

/** Parses a valid block. A bare address is a block of one. */
export function blockOf(cidr: string): Block {
  const parsed = new Address4(cidr);
  return {
    cidr: `${parsed.startAddress().correctForm()}/${parsed.subnetMask}`,
    prefixLength: parsed.subnetMask,
    first: Number(parsed.startAddress().bigInt()),
    last: Number(parsed.endAddress().bigInt()),
  };
}

export function addressAt(position: number): string {
  return Address4.fromInteger(position).correctForm();
}

export function contains(outer: string, inner: string): boolean {
  return new Address4(inner).isInSubnet(new Address4(outer));
}

export function overlaps(left: string, right: string): boolean {
  return contains(left, right) || contains(right, left);
}
