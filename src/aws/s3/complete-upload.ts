import { createHash } from 'node:crypto';
import { ApiError } from '../../lib/api-error.ts';
import { badDigest, base64Digest, checksummed, createDigester } from './digests.ts';
import type { Checksum, Part, Payload, Upload } from './model.ts';
import { sameEtag, type WriteConditions } from './objects.ts';

// This file completes a multipart upload: it checks the parts that the client lists, and joins them.

const MIN_PART_BYTES = 5 * 1024 * 1024;

export interface Completion extends WriteConditions {
  parts: { number: number; etag: string; checksum?: Checksum }[];
  /** The checksum that the client expects of the whole object. */
  checksum?: Checksum;
}

export function invalidPart(): ApiError {
  return new ApiError(
    'InvalidPart',
    "One or more of the specified parts could not be found.  The part may not have been uploaded, or the specified entity tag may not match the part's entity tag.",
  );
}

export function chooseParts(upload: Upload, uploaded: Part[], { parts: wanted }: Completion): Part[] {
  if (wanted.length === 0) throw new ApiError('InvalidRequest', 'You must specify at least one part');
  if (wanted.some((part, index) => part.number <= (wanted[index - 1]?.number ?? -Infinity))) {
    throw new ApiError(
      'InvalidPartOrder',
      'The list of parts was not in ascending order. Parts must be ordered by part number.',
    );
  }
  const byNumber = new Map(uploaded.map((part) => [part.number, part]));
  const parts = wanted.map(({ number, etag, checksum }) => {
    const part = byNumber.get(number);
    if (!part || !sameEtag(part.etag, etag) || (checksum && checksum.value !== part.checksum?.value))
      throw invalidPart();
    if (upload.checksum?.type === 'COMPOSITE' && !checksum) {
      throw new ApiError(
        'InvalidRequest',
        `The upload was created using a ${upload.checksum.algorithm.toLowerCase()} checksum. The complete request must include the checksum for each part. It was missing for part ${number} in the request.`,
      );
    }
    return part;
  });
  if (parts.slice(0, -1).some((part) => part.size < MIN_PART_BYTES)) {
    throw new ApiError('EntityTooSmall', 'Your proposed upload is smaller than the minimum allowed size');
  }
  return parts;
}

export function multipartEtag(parts: Part[]): string {
  const md5 = createHash('md5');
  for (const part of parts) md5.update(part.etag.slice(1, -1), 'hex');
  return `"${md5.digest('hex')}-${parts.length}"`;
}

/** Joins the parts' bytes in order, with the kind of checksum that the upload asked for. */
export function assemble(
  upload: Upload,
  parts: Part[],
  { checksum: expected }: Completion,
  read: (part: Part) => AsyncIterable<Uint8Array>,
): Payload {
  async function* joined(): AsyncGenerator<Uint8Array> {
    for (const part of parts) yield* read(part);
  }
  if (upload.checksum?.type !== 'COMPOSITE') {
    return checksummed(joined(), (upload.checksum ?? expected)?.algorithm, () => expected?.value);
  }
  const { algorithm } = upload.checksum;
  async function* composite(): AsyncGenerator<Uint8Array> {
    const digester = await createDigester(algorithm);
    for (const part of parts) digester.update(Buffer.from(part.checksum?.value ?? '', 'base64'));
    const digest = await base64Digest(digester);
    if (expected && expected.value.replace(/-\d+$/, '') !== digest) throw badDigest(algorithm);
    payload.checksum = { algorithm, value: `${digest}-${parts.length}` };
    yield* joined();
  }
  const payload: Payload = { chunks: composite() };
  return payload;
}
