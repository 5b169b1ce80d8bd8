import type * as sdk from '@aws-sdk/client-s3';
import { ListMultipartUploads$, ListObjects$, ListObjectsV2$, ListObjectVersions$ } from '@aws-sdk/client-s3';
import { invalidArgument } from '../../errors.ts';
import { type ListQuery, listObjects, listUploads, listVersions, type Page } from '../../listing.ts';
import type { StoredObject } from '../../model.ts';
import { type Operation, operation, type S3Call } from '../operation.ts';
import { ownerOf } from './acls.ts';
import { describeUpload, MAX_LISTED } from './multipart.ts';
import { checksumTypeOf, lastModified, storageClassOf } from './object-settings.ts';

type Listing = Pick<sdk.ListObjectsRequest, 'Prefix' | 'Delimiter' | 'EncodingType' | 'MaxKeys'>;

function queryOf({ Prefix = '', Delimiter = '', MaxKeys = MAX_LISTED }: Listing, call: S3Call, after = ''): ListQuery {
  return { bucket: call.bucket, prefix: Prefix, delimiter: Delimiter, after, limit: Math.min(MaxKeys, MAX_LISTED) };
}

function encoded({ EncodingType }: Listing, text: string | undefined): string | undefined {
  return text && EncodingType === 'url' ? encodeURIComponent(text).replaceAll('%2F', '/') : text;
}

function describePage(input: Listing, call: S3Call, page: Page<unknown>): sdk.ListObjectsV2Output {
  return {
    Name: call.bucket,
    Prefix: encoded(input, input.Prefix ?? ''),
    Delimiter: encoded(input, input.Delimiter || undefined),
    EncodingType: input.EncodingType,
    MaxKeys: input.MaxKeys ?? MAX_LISTED,
    IsTruncated: page.resumeAfter !== undefined,
    CommonPrefixes: page.prefixes.map((prefix) => ({ Prefix: encoded(input, prefix) })),
  };
}

function describeObject(input: Listing, object: StoredObject, Owner: sdk.Owner | undefined): sdk._Object {
  const { content } = object;
  return {
    Key: encoded(input, object.key),
    LastModified: lastModified(object),
    ETag: content.etag,
    Size: content.size,
    StorageClass: storageClassOf(content),
    ChecksumAlgorithm: content.checksum && [content.checksum.algorithm as sdk.ChecksumAlgorithm],
    ChecksumType: checksumTypeOf(object),
    Owner,
  };
}

function listV1(input: sdk.ListObjectsRequest, call: S3Call): sdk.ListObjectsOutput {
  const page = listObjects(call.services.s3.versions, queryOf(input, call, input.Marker));
  return {
    ...describePage(input, call, page),
    // ListObjects is the only listing that does not encode its prefix.
    Prefix: input.Prefix ?? '',
    Marker: encoded(input, input.Marker ?? ''),
    NextMarker: input.Delimiter ? encoded(input, page.resumeAfter?.key) : undefined,
    Contents: page.items.map((object) => describeObject(input, object, ownerOf(call))),
  };
}

function keyIn(token: string): string {
  const key = Buffer.from(token, 'base64url').toString();
  if (token && Buffer.from(key).toString('base64url') === token) return key;
  throw invalidArgument('The continuation token provided is incorrect', 'continuation-token', token);
}

function listV2(input: sdk.ListObjectsV2Request, call: S3Call): sdk.ListObjectsV2Output {
  const { ContinuationToken, StartAfter, FetchOwner } = input;
  const after = ContinuationToken === undefined ? StartAfter : keyIn(ContinuationToken);
  const page = listObjects(call.services.s3.versions, queryOf(input, call, after));
  return {
    ...describePage(input, call, page),
    ContinuationToken,
    StartAfter: encoded(input, StartAfter),
    NextContinuationToken: page.resumeAfter && Buffer.from(page.resumeAfter.key).toString('base64url'),
    KeyCount: page.items.length + page.prefixes.length,
    Contents: page.items.map((object) => describeObject(input, object, FetchOwner ? ownerOf(call) : undefined)),
  };
}

function listAllVersions(input: sdk.ListObjectVersionsRequest, call: S3Call): object {
  const { KeyMarker = '', VersionIdMarker = '' } = input;
  const page = listVersions(call.services.s3.versions, queryOf(input, call, KeyMarker), VersionIdMarker);
  const Owner = ownerOf(call);
  const Versions: object[] = [];
  const DeleteMarkers: sdk.DeleteMarkerEntry[] = [];
  for (const { content, ...version } of page.items) {
    const place = { VersionId: version.versionId, IsLatest: version.isLatest };
    if (content) Versions.push({ ...place, ...describeObject(input, { ...version, content }, Owner) });
    else DeleteMarkers.push({ ...place, Key: encoded(input, version.key), LastModified: lastModified(version), Owner });
  }
  return {
    ...describePage(input, call, page),
    KeyMarker: encoded(input, KeyMarker),
    VersionIdMarker,
    NextKeyMarker: encoded(input, page.resumeAfter?.key),
    NextVersionIdMarker: page.resumeAfter?.item?.versionId,
    Versions,
    DeleteMarkers,
  };
}

function listAllUploads(input: sdk.ListMultipartUploadsRequest, call: S3Call): object {
  const { KeyMarker = '', UploadIdMarker = '', MaxUploads = MAX_LISTED } = input;
  const query = queryOf({ ...input, MaxKeys: MaxUploads }, call, KeyMarker);
  const page = listUploads(call.services.s3.uploads.list(call.bucket), query, UploadIdMarker);
  return {
    ...describePage(input, call, page),
    Bucket: call.bucket,
    MaxUploads,
    KeyMarker: encoded(input, KeyMarker),
    UploadIdMarker,
    NextKeyMarker: encoded(input, page.resumeAfter?.key),
    NextUploadIdMarker: page.resumeAfter?.item?.id,
    Uploads: page.items.map((upload) => ({ ...describeUpload(upload, call), Key: encoded(input, upload.key) })),
  };
}

export const listingOperations: Operation[] = [
  operation(ListObjects$, 'ListBucket', listV1),
  operation(ListObjectsV2$, 'ListBucket', listV2),
  operation(ListObjectVersions$, 'ListBucketVersions', listAllVersions),
  operation(ListMultipartUploads$, 'ListBucketMultipartUploads', listAllUploads),
];
