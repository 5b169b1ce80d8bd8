import { createHmac, timingSafeEqual } from 'node:crypto';

export function hmac(key: string | Buffer, text: string): Buffer {
  return createHmac('sha256', key).update(text).digest();
}

/** Compares two signatures in constant time, so that the time does not tell how much of a guess was right. */
export function sameSignature(presented: string, expected: string): boolean {
  const [left, right] = [Buffer.from(presented), Buffer.from(expected)];
  return left.length === right.length && timingSafeEqual(left, right);
}
