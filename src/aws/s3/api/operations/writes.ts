import type * as sdk from '@aws-sdk/client-s3';
import {
  CopyObject$,
  DeleteObject$,
  DeleteObjects$,
  DeleteObjectTagging$,
  PutObject$,
  PutObjectTagging$,
} from '@aws-sdk/client-s3';
import { ApiError } from '../../../../lib/api-error.ts';
import { malformedXml } from '../../errors.ts';
import type { StoredObject } from '../../model.ts';
import type { WriteConditions } from '../../objects.ts';
import { authorizeS3, objectTagKeys } from '../access.ts';
import { type Operation, operation, type S3Call } from '../operation.ts';
import { checksumMember, payloadOf } from '../payload.ts';
import { copySourceOf } from './copy-source.ts';
import { checksumTypeOf, encryptionOf, lastModified, settingsOf, tagList, versionIdOf } from './object-settings.ts';

const MAX_DELETED = 1000;
const CHANGES_STORAGE = /^x-amz-(storage-class|website-redirect-location|server-side-encryption|checksum-algorithm)$/;

export function conditionsOf({ headers }: S3Call): WriteConditions {
  return { ifMatch: headers['if-match'], ifNoneMatch: headers['if-none-match'] };
}

/** Builds the part of the reply that all ways of writing an object share. */
export function written(object: StoredObject, call: S3Call): object {
  const { content } = object;
  return {
    ETag: content.etag,
    VersionId: versionIdOf(object, call.bucket, call),
    ChecksumType: checksumTypeOf(object),
    ...checksumMember(content.checksum),
    ...encryptionOf(content),
  };
}

async function putObject(_input: unknown, call: S3Call): Promise<object> {
  return written(await call.services.s3.objects.put(call, payloadOf(call), settingsOf(call), conditionsOf(call)), call);
}

async function copyObject(input: sdk.CopyObjectRequest, call: S3Call): Promise<object> {
  const source = copySourceOf(call);
  const { headers, tags, checksum } = source.object.content;
  const replacesMetadata = input.MetadataDirective === 'REPLACE';
  if (source.isTarget && !replacesMetadata && !Object.keys(call.headers).some((name) => CHANGES_STORAGE.test(name))) {
    throw new ApiError(
      'InvalidRequest',
      "This copy request is illegal because it is trying to copy an object to itself without changing the object's metadata, storage class, website redirect location or encryption attributes.",
    );
  }
  const settings = settingsOf(call, {
    headers: replacesMetadata ? undefined : headers,
    tags: input.TaggingDirective === 'REPLACE' ? undefined : tags,
  });
  const copy = await source.copy(input.ChecksumAlgorithm ?? checksum?.algorithm, (payload) =>
    call.services.s3.objects.put(call, payload, settings, conditionsOf(call)),
  );
  const result = { ...written(copy, call), LastModified: lastModified(copy) };
  return { ...result, CopyObjectResult: result, CopySourceVersionId: source.CopySourceVersionId };
}

async function deleteObject(input: sdk.DeleteObjectRequest, call: S3Call): Promise<sdk.DeleteObjectOutput> {
  const version = await call.services.s3.objects.delete(call, { ifMatch: input.IfMatch });
  const marker = version?.content ? undefined : version;
  return { DeleteMarker: marker && true, VersionId: marker?.versionId ?? (version && input.VersionId) };
}

async function deleteObjects({ Delete }: sdk.DeleteObjectsRequest, call: S3Call): Promise<sdk.DeleteObjectsOutput> {
  const objects = Delete?.Objects ?? [];
  if (objects.length === 0 || objects.length > MAX_DELETED || objects.some(({ Key }) => !Key)) throw malformedXml();
  const Deleted: sdk.DeletedObject[] = [];
  const Errors: sdk._Error[] = [];
  const deleteOne = async ({ Key = '', VersionId, ETag }: sdk.ObjectIdentifier): Promise<void> => {
    try {
      const address = { bucket: call.bucket, key: Key, versionId: VersionId };
      authorizeS3(call, 'DeleteObject', address);
      const version = await call.services.s3.objects.delete(address, { ifMatch: ETag });
      const marker = version?.content ? undefined : version;
      Deleted.push({ Key, VersionId, DeleteMarker: marker && true, DeleteMarkerVersionId: marker?.versionId });
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      Errors.push({ Key, VersionId, Code: error.code, Message: error.message });
    }
  };
  await Promise.all(objects.map(deleteOne));
  return { Deleted: Delete?.Quiet ? [] : Deleted, Errors };
}

function setTags({ Tagging }: { Tagging?: sdk.Tagging }, call: S3Call): sdk.PutObjectTaggingOutput {
  const object = call.services.s3.objects.amend(call, { tags: tagList(Tagging?.TagSet) });
  return { VersionId: versionIdOf(object, call.bucket, call) };
}

function putTags(input: { Tagging?: sdk.Tagging }, call: S3Call): sdk.PutObjectTaggingOutput {
  authorizeS3(call, 'PutObjectTagging', call, objectTagKeys(tagList(input.Tagging?.TagSet)));
  return setTags(input, call);
}

export const writeOperations: Operation[] = [
  operation(PutObject$, 'PutObject', putObject),
  operation(CopyObject$, 'PutObject', copyObject),
  operation(DeleteObject$, 'DeleteObject', deleteObject),
  operation(DeleteObjects$, null, deleteObjects),
  operation(PutObjectTagging$, null, putTags),
  operation(DeleteObjectTagging$, 'DeleteObjectTagging', setTags),
];
