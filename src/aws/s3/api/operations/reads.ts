import type * as sdk from '@aws-sdk/client-s3';
import { GetObject$, GetObjectTagging$, HeadObject$ } from '@aws-sdk/client-s3';
import { ApiError } from '../../../../lib/api-error.ts';
import { isAwsHost } from '../../../../lib/aws-hosts.ts';
import { type ByteRange, parseRange } from '../../../../lib/byte-range.ts';
import { preconditionFailed, S3Error } from '../../errors.ts';
import type { ObjectContent, StoredObject } from '../../model.ts';
import { sameEtag } from '../../objects.ts';
import { readableObject } from '../access.ts';
import { type Operation, operation, type Reply, type S3Call } from '../operation.ts';
import { checksumMember } from '../payload.ts';
import { headerValue } from '../request.ts';
import { checksumTypeOf, lastModified, versionIdOf } from './object-settings.ts';

const OVERRIDE = /^response-(cache-control|content-(?:disposition|encoding|language|type)|expires)$/;

function requestedRange(header: string | undefined, size: number): ByteRange | undefined {
  const range = parseRange(header, size);
  if (!range || range.start < size) return range;
  throw new S3Error('InvalidRange', 'The requested range is not satisfiable', {
    status: 416,
    elements: { RangeRequested: header ?? '', ActualObjectSize: String(size) },
  });
}

function partRange({ size, partSizes = [size] }: ObjectContent, number: number): ByteRange | undefined {
  const length = partSizes[number - 1];
  if (length === undefined) {
    throw new ApiError('InvalidPartNumber', 'The requested partnumber is not satisfiable', { status: 416 });
  }
  const start = partSizes.slice(0, number - 1).reduce((total, each) => total + each, 0);
  return size === 0 ? undefined : { start, end: start + length - 1 };
}

function overridesOf({ query, caller }: S3Call): Record<string, string> {
  const overrides = [...query].flatMap(([parameter, value]) => {
    const name = OVERRIDE.exec(parameter)?.[1];
    return name ? [[name, headerValue(parameter, value)]] : [];
  });
  if (overrides.length === 0 || caller.kind !== 'anonymous') return Object.fromEntries(overrides);
  throw new ApiError('InvalidRequest', 'Request specific response headers cannot be used for anonymous GET requests.');
}

function getObject(input: sdk.GetObjectRequest, call: S3Call): Reply<sdk.HeadObjectOutput> {
  const object = readableObject(call, call);
  const { content } = object;
  const identity = { ETag: content.etag, VersionId: versionIdOf(object, call.bucket, call) };
  const headers: Record<string, string> = { 'last-modified': lastModified(object).toUTCString() };
  const failed = failedCondition(object, call.headers);
  if (failed === 'If-Match' || failed === 'If-Unmodified-Since') throw preconditionFailed(failed);
  if (failed) return { ...identity, http: { status: 304, headers } };

  const { PartNumber, Range, ChecksumMode } = input;
  const range = PartNumber === undefined ? requestedRange(Range, content.size) : partRange(content, PartNumber);
  const length = range ? range.end - range.start + 1 : content.size;
  Object.assign(headers, content.headers, overridesOf(call));
  // On the server's own port a stored page would otherwise run with the origin of everything else served there.
  if (!isAwsHost(call.headers.host ?? '')) headers['content-security-policy'] = 'sandbox';
  const hasBody = call.request.method === 'GET' && length > 0;
  return {
    ...identity,
    ...(ChecksumMode && !range && { ...checksumMember(content.checksum), ChecksumType: checksumTypeOf(object) }),
    AcceptRanges: 'bytes',
    ContentLength: length,
    ContentRange: range && `bytes ${range.start}-${range.end}/${content.size}`,
    PartsCount: PartNumber === undefined ? undefined : content.partSizes?.length,
    TagCount: content.tags.length || undefined,
    http: {
      status: range ? 206 : 200,
      headers,
      body: hasBody ? call.services.s3.bodies.read(content.bodyId, range) : undefined,
    },
  };
}

export const readOperations: Operation[] = [
  operation(GetObject$, null, getObject),
  operation(HeadObject$, null, getObject),
  operation(GetObjectTagging$, 'GetObjectTagging', (_input, call): sdk.GetObjectTaggingOutput => {
    const object = call.services.s3.objects.get(call);
    return { TagSet: object.content.tags, VersionId: versionIdOf(object, call.bucket, call) };
  }),
];

/**
 * Returns the first conditional header that does not hold. A test of the ETag overrides the matching test of the date.
 */
export function failedCondition(
  object: StoredObject,
  headers: Record<string, string>,
  prefix = '',
): 'If-Match' | 'If-Unmodified-Since' | 'If-None-Match' | 'If-Modified-Since' | undefined {
  const matches = (name: string): boolean | undefined =>
    headers[prefix + name]
      ?.split(',')
      .some((etag) => etag.trim() === '*' || sameEtag(etag.trim(), object.content.etag));
  // A date that is missing or malformed is NaN, with which every comparison is false.
  const date = (name: string): number => Date.parse(headers[prefix + name] ?? '');
  const modifiedAt = lastModified(object).getTime();

  if (matches('if-match') === false) return 'If-Match';
  if (!matches('if-match') && modifiedAt > date('if-unmodified-since')) return 'If-Unmodified-Since';
  if (matches('if-none-match')) return 'If-None-Match';
  if (matches('if-none-match') === undefined && modifiedAt <= date('if-modified-since')) return 'If-Modified-Since';
  return undefined;
}
