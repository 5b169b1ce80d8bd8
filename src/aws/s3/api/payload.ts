import { createHash } from 'node:crypto';
import { ApiError } from '../../../lib/api-error.ts';
import { CHECKSUM_ALGORITHMS, checksummed, digesting } from '../digests.ts';
import { entityTooLarge } from '../errors.ts';
import type { Checksum, Payload } from '../model.ts';
import { decodeChunks, incompleteBody } from './aws-chunked.ts';
import type { S3Call } from './operation.ts';

// This file reads a request's body, and verifies its length, hashes and checksums.

export const MAX_OBJECT_BYTES = 5 * 1024 ** 3;
const CHECKSUM_HEADER = /^x-amz-checksum-(?!(?:mode|type|algorithm)$)(.+)$/;

type Chunks = AsyncIterable<Uint8Array>;

function checksumHeader(algorithm: string): string {
  return `x-amz-checksum-${algorithm.toLowerCase()}`;
}

/** Converts a checksum to the member of the API's structures that holds it. */
export function checksumMember(checksum: Checksum | undefined): Record<string, string> {
  return checksum ? { [`Checksum${checksum.algorithm}`]: checksum.value } : {};
}

export function checksumIn(structure: object): Checksum | undefined {
  const members = structure as Record<string, string | undefined>;
  const algorithm = CHECKSUM_ALGORITHMS.find((each) => members[`Checksum${each}`]);
  return algorithm ? { algorithm, value: members[`Checksum${algorithm}`] ?? '' } : undefined;
}

/**
 * Returns the checksum algorithm that the headers declare. The query is ignored, because a presigner puts an empty
 * body's checksum there, and AWS does not hold the real body to it.
 */
export function declaredAlgorithm({ request: { headers } }: S3Call): string | undefined {
  const names = [...Object.keys(headers), headers['x-amz-trailer']?.toLowerCase() ?? ''];
  const algorithms = names.flatMap((name) => CHECKSUM_HEADER.exec(name)?.[1]?.toUpperCase() ?? []);
  if (algorithms.length <= 1) return algorithms[0];
  throw new ApiError(
    'InvalidRequest',
    'Expecting a single x-amz-checksum- header. Multiple checksum Types are not allowed.',
  );
}

/**
 * Returns the request's content. Reading it fails at the end unless it matches every length and digest that was
 * declared.
 */
export function payloadOf(call: S3Call, { maxBytes = MAX_OBJECT_BYTES, ignoresChecksum = false } = {}): Payload {
  const { headers, body } = call.request;
  const sha256 = headers['x-amz-content-sha256'] ?? 'UNSIGNED-PAYLOAD';
  const isChunked = sha256.startsWith('STREAMING-');
  const length = headers[isChunked ? 'x-amz-decoded-content-length' : 'content-length'];
  if (Number(length) > maxBytes) throw entityTooLarge();

  const trailers = new Map<string, string>();
  // The stream is kept open after a refusal, so that the client gets to read the answer.
  let chunks: Chunks = body.iterator({ destroyOnReturn: false });
  if (isChunked) {
    chunks = decodeChunks(chunks, trailers, call.chunkSigner);
  } else if (sha256 !== 'UNSIGNED-PAYLOAD') {
    const message = "The provided 'x-amz-content-sha256' header does not match what was computed.";
    chunks = hashed(chunks, 'sha256', Buffer.from(sha256, 'hex'), new ApiError('XAmzContentSHA256Mismatch', message));
  }
  chunks = measured(chunks, length, maxBytes);
  if (headers['content-md5'] !== undefined) {
    const md5 = Buffer.from(headers['content-md5'], 'base64');
    if (md5.length !== 16) throw new ApiError('InvalidDigest', 'The Content-MD5 you specified was invalid.');
    const mismatch = new ApiError('BadDigest', 'The Content-MD5 you specified did not match what we received.');
    chunks = hashed(chunks, 'md5', md5, mismatch);
  }
  const algorithm = ignoresChecksum ? undefined : declaredAlgorithm(call);
  const name = checksumHeader(algorithm ?? '');
  return checksummed(chunks, algorithm, () => headers[name] ?? trailers.get(name) ?? '');
}

async function* hashed(chunks: Chunks, algorithm: string, expected: Buffer, mismatch: ApiError): Chunks {
  const hash = createHash(algorithm);
  yield* digesting(chunks, hash);
  if (!hash.digest().equals(expected)) throw mismatch;
}

async function* measured(chunks: Chunks, declared: string | undefined, maxBytes: number): Chunks {
  let length = 0;
  for await (const chunk of chunks) {
    length += chunk.length;
    if (length > maxBytes) throw entityTooLarge();
    yield chunk;
  }
  if (declared !== undefined && length !== Number(declared)) throw incompleteBody();
}
