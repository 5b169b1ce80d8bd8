import { splitUrl } from '../../../../api/endpoint.ts';
import { ApiError } from '../../../../lib/api-error.ts';
import type { ByteRange } from '../../../../lib/byte-range.ts';
import { checksummed } from '../../digests.ts';
import { invalidArgument, preconditionFailed } from '../../errors.ts';
import type { Payload, StoredObject } from '../../model.ts';
import { readableObject } from '../access.ts';
import type { S3Call } from '../operation.ts';
import { MAX_OBJECT_BYTES } from '../payload.ts';
import { decodePath } from '../request.ts';
import { versionIdOf } from './object-settings.ts';
import { failedCondition } from './reads.ts';

const SOURCE = 'x-amz-copy-source';

export interface CopySource {
  object: StoredObject;
  /** Whether the source is the latest version of the target itself. */
  isTarget: boolean;
  CopySourceVersionId: string | undefined;
  /** Runs `write` on the source's bytes, and closes the source however that ends. */
  copy<T>(algorithm: string | undefined, write: (payload: Payload) => Promise<T>): Promise<T>;
}

export function copySourceOf(call: S3Call): CopySource {
  const header = call.headers[SOURCE] ?? '';
  const { path, query } = splitUrl(Buffer.from(header, 'latin1').toString());
  const [, bucket, key] = /^\/?([^/]+)\/(.+)$/s.exec(decodePath(path)) ?? [];
  if (!bucket || !key) throw invalidArgument('Invalid copy source object key', SOURCE, header);
  const versionId = new URLSearchParams(query).get('versionId') ?? undefined;
  const object = readableObject(call, { bucket, key, versionId });
  const failed = failedCondition(object, call.headers, `${SOURCE}-`);
  if (failed) throw preconditionFailed(`${SOURCE}-${failed}`);

  const { size, bodyId } = object.content;
  const range = call.query.has('uploadId') ? rangeOf(call.headers[`${SOURCE}-range`], size) : undefined;
  if ((range ? range.end - range.start + 1 : size) > MAX_OBJECT_BYTES) {
    const message = `The specified copy source is larger than the maximum allowable size for a copy source: ${MAX_OBJECT_BYTES}`;
    throw new ApiError('InvalidRequest', message);
  }
  return {
    object,
    isTarget: bucket === call.bucket && key === call.key && versionId === undefined,
    CopySourceVersionId: versionIdOf(object, bucket, call),
    copy(algorithm, write) {
      const bytes = call.services.s3.bodies.read(bodyId, range);
      return write(checksummed(bytes, algorithm)).finally(() => bytes.destroy());
    },
  };
}

function rangeOf(header: string | undefined, size: number): ByteRange | undefined {
  if (header === undefined) return undefined;
  const [, start = Number.NaN, end = Number.NaN] = /^bytes=(\d+)-(\d+)$/.exec(header)?.map(Number) ?? [];
  if (start <= end && end < size) return { start, end };
  const message =
    start <= end
      ? `Range specified is not valid for source object of size: ${size}`
      : `The ${SOURCE}-range value must be of the form bytes=first-last where first and last are the zero-based offsets of the first and last bytes to copy`;
  throw invalidArgument(message, `${SOURCE}-range`, header);
}
