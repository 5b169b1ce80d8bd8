import { randomInt } from 'node:crypto';
import { PUBLIC_RANGE } from '../../protocol/addresses.ts';
import { ApiError } from '../../protocol/api-error.ts';
import { hmac } from '../signing.ts';
import { addressAt, blockOf } from './cidr.ts';

const POOL = blockOf(PUBLIC_RANGE);
const BLOCK_SIZE = 4096;

/**
 * Each home draws from its own /20, so that several can run on one host. The draw is random, so that browsers and
 * `known_hosts` seldom meet a new machine at an old address.
 */
export function choosePublicAddress(secret: string, taken: ReadonlySet<string | undefined>): string {
  const blocks = (POOL.last - POOL.first + 1) / BLOCK_SIZE;
  const base = POOL.first + (hmac(secret, 'public-addresses').readUInt32BE() % blocks) * BLOCK_SIZE;
  const start = randomInt(BLOCK_SIZE);
  for (let step = 0; step < BLOCK_SIZE; step++) {
    const address = addressAt(base + ((start + step) % BLOCK_SIZE));
    if (!taken.has(address) && !/\.(0|255)$/.test(address)) return address;
  }
  throw new ApiError('AddressLimitExceeded', 'The maximum number of addresses has been reached.');
}
