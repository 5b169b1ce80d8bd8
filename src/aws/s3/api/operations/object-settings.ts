import type * as sdk from '@aws-sdk/client-s3';
import { StorageClass } from '@aws-sdk/client-s3';
import { ApiError } from '../../../../lib/api-error.ts';
import type { Tag } from '../../../common/tags.ts';
import { dateToTheSecond } from '../../../common/timestamps.ts';
import { DEFAULT_ENCRYPTION } from '../../buckets.ts';
import { invalidArgument, notImplemented } from '../../errors.ts';
import type { Bucket, ObjectSettings, StoredObject, Version } from '../../model.ts';
import { authorizeS3 } from '../access.ts';
import type { S3Call } from '../operation.ts';
import { cannedAclOf } from './acls.ts';

// These helpers read an object's metadata, tags, ACL and encryption from headers, and give them back in replies.

const MAX_METADATA_BYTES = 2048;
const METADATA_PREFIX = 'x-amz-meta-';
const ENCRYPTION = 'x-amz-server-side-encryption';
const KMS_KEY = `${ENCRYPTION}-aws-kms-key-id`;
const DESCRIBES_CONTENT = /^(cache-control|content-(disposition|encoding|language|type)|expires|x-amz-meta-.+)$/;
const UNSUPPORTED = /^x-amz-(server-side-encryption-customer-|object-lock-|write-offset-bytes)/;

type Headers = Record<string, string>;

function pick(headers: Headers, wanted: (name: string) => boolean): Headers {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => wanted(name)));
}

export function tagList(tags: sdk.Tag[] = []): Tag[] {
  return tags.map(({ Key = '', Value = '' }) => ({ Key, Value }));
}

/**
 * Reads what a request says about the object that it writes. A copy inherits from its source what it does not replace.
 */
export function settingsOf(
  call: S3Call,
  inherited: Partial<Pick<ObjectSettings, 'headers' | 'tags'>> = {},
): ObjectSettings {
  const { headers } = call;
  const unsupported = Object.keys(headers).find((name) => UNSUPPORTED.test(name));
  if (unsupported) throw notImplemented(`the header ${unsupported}`);
  if (headers['x-amz-acl'] !== undefined) authorizeS3(call, 'PutObjectAcl', call);
  if (headers['x-amz-tagging']) authorizeS3(call, 'PutObjectTagging', call);
  return {
    acl: cannedAclOf(call),
    tags: inherited.tags ?? [...new URLSearchParams(headers['x-amz-tagging'])].map(([Key, Value]) => ({ Key, Value })),
    headers: {
      ...contentHeaders(inherited.headers ?? headers),
      ...storageHeaders(headers, call.services.s3.buckets.get(call.bucket)),
    },
  };
}

function contentHeaders(given: Headers): Headers {
  const { 'content-encoding': encodings = '', ...headers } = pick(given, (name) => DESCRIBES_CONTENT.test(name));
  const metadata = Object.entries(headers).filter(([name]) => name.startsWith(METADATA_PREFIX));
  if (metadata.flat().join('').length - metadata.length * METADATA_PREFIX.length > MAX_METADATA_BYTES) {
    throw new ApiError('MetadataTooLarge', 'Your metadata headers exceed the maximum allowed metadata size');
  }
  const encoding = encodings
    .split(',')
    .filter((each) => each.trim() !== 'aws-chunked')
    .join(',');
  return { 'content-type': 'binary/octet-stream', ...headers, ...(encoding && { 'content-encoding': encoding }) };
}

function storageHeaders(given: Headers, bucket: Bucket): Headers {
  const { Rules } = (bucket.configurations.encryption ?? DEFAULT_ENCRYPTION) as {
    Rules?: sdk.ServerSideEncryptionRule[];
  };
  const byDefault = Rules?.[0]?.ApplyServerSideEncryptionByDefault;
  const encryption = given[ENCRYPTION] ?? byDefault?.SSEAlgorithm ?? 'AES256';
  if (!/^(AES256|aws:kms(:dsse)?)$/.test(encryption)) {
    throw invalidArgument('The encryption method specified is not supported', ENCRYPTION, encryption);
  }
  const key = encryption === 'AES256' ? undefined : (given[KMS_KEY] ?? encodeURI(byDefault?.KMSMasterKeyID ?? ''));
  const storageClass = given['x-amz-storage-class'] ?? 'STANDARD';
  if (!Object.hasOwn(StorageClass, storageClass)) {
    throw new ApiError('InvalidStorageClass', 'The storage class you specified is not valid');
  }
  return {
    [ENCRYPTION]: encryption,
    ...(key && { [KMS_KEY]: key }),
    ...(storageClass !== 'STANDARD' && { 'x-amz-storage-class': storageClass }),
    ...pick(given, (name) => name === 'x-amz-website-redirect-location'),
  };
}

export function encryptionOf({ headers }: ObjectSettings): { ServerSideEncryption?: string; SSEKMSKeyId?: string } {
  return { ServerSideEncryption: headers[ENCRYPTION], SSEKMSKeyId: headers[KMS_KEY] };
}

export function storageClassOf({ headers }: ObjectSettings): sdk.StorageClass & sdk.ObjectStorageClass {
  return (headers['x-amz-storage-class'] ?? 'STANDARD') as sdk.StorageClass & sdk.ObjectStorageClass;
}

/** Returns the version id for a reply. A bucket that has never had versioning reports none. */
export function versionIdOf(version: Version, bucket: string, { services }: S3Call): string | undefined {
  return services.s3.buckets.get(bucket).versioning ? version.versionId : undefined;
}

export function lastModified({ modifiedAt }: Pick<StoredObject, 'modifiedAt'>): Date {
  return dateToTheSecond(modifiedAt);
}

export function checksumTypeOf({ content: { checksum } }: StoredObject): sdk.ChecksumType | undefined {
  return checksum && (checksum.value.includes('-') ? 'COMPOSITE' : 'FULL_OBJECT');
}
