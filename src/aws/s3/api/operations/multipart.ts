import type * as sdk from '@aws-sdk/client-s3';
import {
  AbortMultipartUpload$,
  CompleteMultipartUpload$,
  CreateMultipartUpload$,
  ListParts$,
  UploadPart$,
  UploadPartCopy$,
} from '@aws-sdk/client-s3';
import { splitUrl } from '../../../../api/endpoint.ts';
import { ApiError } from '../../../../lib/api-error.ts';
import { CHECKSUM_ALGORITHMS } from '../../digests.ts';
import { notImplemented } from '../../errors.ts';
import type { Part, Upload } from '../../model.ts';
import type { UploadAddress } from '../../uploads.ts';
import { type Operation, operation, type S3Call } from '../operation.ts';
import { checksumIn, checksumMember, declaredAlgorithm, payloadOf } from '../payload.ts';
import { ownerOf } from './acls.ts';
import { copySourceOf } from './copy-source.ts';
import { encryptionOf, lastModified, settingsOf, storageClassOf } from './object-settings.ts';
import { conditionsOf, written } from './writes.ts';

export const MAX_LISTED = 1000;

function uploadAddress({ bucket, key, query }: S3Call): UploadAddress {
  return { bucket, key, uploadId: query.get('uploadId') ?? '' };
}

export function describeUpload(upload: Upload, call: S3Call): object {
  return {
    Bucket: call.bucket,
    Key: upload.key,
    UploadId: upload.id,
    Initiated: new Date(upload.startedAt),
    Initiator: ownerOf(call),
    Owner: ownerOf(call),
    StorageClass: storageClassOf(upload.settings),
    ChecksumAlgorithm: upload.checksum?.algorithm,
    ChecksumType: upload.checksum?.type,
    ...encryptionOf(upload.settings),
  };
}

function describePart(part: Part): sdk.Part {
  const { number, etag, size, checksum } = part;
  return { PartNumber: number, ETag: etag, Size: size, LastModified: lastModified(part), ...checksumMember(checksum) };
}

function create({ ChecksumAlgorithm, ChecksumType }: sdk.CreateMultipartUploadRequest, call: S3Call): object {
  const algorithm = ChecksumAlgorithm?.toUpperCase();
  if (algorithm && !CHECKSUM_ALGORITHMS.includes(algorithm))
    throw notImplemented(`the checksum algorithm ${algorithm}`);
  const isWhole = ChecksumType === 'FULL_OBJECT' || algorithm === 'CRC64NVME';
  const checksum: Upload['checksum'] = algorithm
    ? { algorithm, type: isWhole ? 'FULL_OBJECT' : 'COMPOSITE' }
    : undefined;
  return describeUpload(call.services.s3.uploads.start(call, settingsOf(call), checksum), call);
}

async function uploadPart({ PartNumber = 0 }: sdk.UploadPartRequest, call: S3Call): Promise<object> {
  const { uploads } = call.services.s3;
  const { checksum, settings } = uploads.get(uploadAddress(call));
  const declared = declaredAlgorithm(call);
  if (checksum && declared !== checksum.algorithm && (declared || checksum.type === 'COMPOSITE')) {
    const types = `expected checksum Type: ${checksum.algorithm.toLowerCase()}, actual checksum Type: ${declared?.toLowerCase() ?? 'null'}`;
    throw new ApiError('InvalidRequest', `Checksum Type mismatch occurred, ${types}`);
  }
  const part = await uploads.putPart(uploadAddress(call), PartNumber, payloadOf(call));
  return { ...describePart(part), ...encryptionOf(settings) };
}

async function copyPart(
  { PartNumber = 0 }: sdk.UploadPartCopyRequest,
  call: S3Call,
): Promise<sdk.UploadPartCopyOutput> {
  const { uploads } = call.services.s3;
  const { checksum } = uploads.get(uploadAddress(call));
  const source = copySourceOf(call);
  const part = await source.copy(checksum?.algorithm, (payload) =>
    uploads.putPart(uploadAddress(call), PartNumber, payload),
  );
  return { CopyPartResult: describePart(part), CopySourceVersionId: source.CopySourceVersionId };
}

async function complete(input: sdk.CompleteMultipartUploadRequest, call: S3Call): Promise<object> {
  const parts = (input.MultipartUpload?.Parts ?? []).map((part) => ({
    number: part.PartNumber ?? 0,
    etag: part.ETag ?? '',
    checksum: checksumIn(part),
  }));
  const completion = { parts, checksum: checksumIn(input), ...conditionsOf(call) };
  const object = await call.services.s3.uploads.complete(uploadAddress(call), completion);
  const { scheme, headers, url } = call.request;
  const Location = `${scheme}://${headers.host}${splitUrl(url).path}`;
  return { ...written(object, call), Bucket: call.bucket, Key: call.key, Location };
}

function listParts({ PartNumberMarker = '0', MaxParts = MAX_LISTED }: sdk.ListPartsRequest, call: S3Call): object {
  const { uploads } = call.services.s3;
  const upload = uploads.get(uploadAddress(call));
  const remaining = uploads.partsOf(upload).filter((part) => part.number > Number(PartNumberMarker));
  const page = remaining.slice(0, Math.min(MaxParts, MAX_LISTED));
  return {
    ...describeUpload(upload, call),
    PartNumberMarker,
    NextPartNumberMarker: String(page.at(-1)?.number ?? 0),
    MaxParts,
    IsTruncated: page.length < remaining.length,
    Parts: page.map(describePart),
  };
}

export const multipartOperations: Operation[] = [
  operation(CreateMultipartUpload$, 'PutObject', create),
  operation(UploadPart$, 'PutObject', uploadPart),
  operation(UploadPartCopy$, 'PutObject', copyPart),
  operation(CompleteMultipartUpload$, 'PutObject', complete),
  operation(ListParts$, 'ListMultipartUploadParts', listParts),
  operation(AbortMultipartUpload$, 'AbortMultipartUpload', (_input, call) => {
    const { uploads } = call.services.s3;
    return uploads.abort(call.bucket, [uploads.get(uploadAddress(call))]);
  }),
];
