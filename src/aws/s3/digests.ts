import { createHash } from 'node:crypto';
import { ApiError } from '../../lib/api-error.ts';
import { notImplemented } from './errors.ts';
import type { Payload } from './model.ts';

export interface Digester {
  update(chunk: Uint8Array): unknown;
  digest(): Uint8Array | Promise<Uint8Array>;
}

const CRCS = new Map<string, 'Crc32' | 'Crc32c' | 'Crc64Nvme'>([
  ['CRC32', 'Crc32'],
  ['CRC32C', 'Crc32c'],
  ['CRC64NVME', 'Crc64Nvme'],
]);
const HASHES = ['MD5', 'SHA1', 'SHA256', 'SHA512'];

export const CHECKSUM_ALGORITHMS = [...CRCS.keys(), ...HASHES];

export async function createDigester(algorithm: string): Promise<Digester> {
  if (HASHES.includes(algorithm)) return createHash(algorithm);
  const crc = CRCS.get(algorithm);
  if (!crc) throw notImplemented(`the checksum algorithm ${algorithm}`);
  return new (await import('@aws-sdk/checksums/crc'))[crc]();
}

export async function base64Digest(digester: Digester): Promise<string> {
  return Buffer.from(await digester.digest()).toString('base64');
}

/** Passes chunks on, showing each to the digester. */
export async function* digesting(chunks: AsyncIterable<Uint8Array>, digester: Digester): AsyncGenerator<Uint8Array> {
  for await (const chunk of chunks) {
    digester.update(chunk);
    yield chunk;
  }
}

/** Computes a checksum on the way, and fails at the end if one was expected and differs. */
export function checksummed(
  source: AsyncIterable<Uint8Array>,
  algorithm: string | undefined,
  expected?: () => string | undefined,
): Payload {
  async function* chunks(algorithm: string): AsyncGenerator<Uint8Array> {
    const digester = await createDigester(algorithm);
    yield* digesting(source, digester);
    const value = await base64Digest(digester);
    if ((expected?.() ?? value) !== value) throw badDigest(algorithm);
    payload.checksum = { algorithm, value };
  }
  const payload: Payload = { chunks: algorithm ? chunks(algorithm) : source };
  return payload;
}

export function badDigest(algorithm: string): ApiError {
  return new ApiError('BadDigest', `The ${algorithm} you specified did not match the calculated checksum.`);
}
