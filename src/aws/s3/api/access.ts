import { type AnyCall, authorize, type Permission } from '../../../api/auth/authorize.ts';
import type { JsonObject } from '../../../lib/json.ts';
import { parseJsonObject } from '../../../lib/json-text.ts';
import { type Tag, tagConditionKeys } from '../../common/tags.ts';
import { statementsOf } from '../../iam/policy/statements.ts';
import { effectiveGrants } from '../acls.ts';
import { isPublicPolicy } from '../bucket-policy.ts';
import { bucketArn } from '../buckets.ts';
import type { Bucket, ObjectAddress, StoredObject } from '../model.ts';
import type { S3Request } from './request.ts';

// This file authorises calls to S3 by identity policies, the bucket's policy and ACLs.

/**
 * What authorisation needs of a call. It is less than an `S3Call`, because other services read objects for their
 * callers.
 */
type Access = AnyCall & Pick<S3Request, 'headers' | 'query'>;

const HEADER_KEYS = /^x-amz-(acl|copy-source|metadata-directive|storage-class|server-side-encryption.*)$/;
const QUERY_KEYS = ['prefix', 'delimiter', 'max-keys'];
const VERSIONED_ACTION = /^((?:Get|Put|Delete)Object)(Acl|Tagging)?$/;

const BUCKET_GRANTS = {
  READ: ['s3:ListBucket', 's3:ListBucketVersions', 's3:ListBucketMultipartUploads'],
  WRITE: ['s3:PutObject', 's3:DeleteObject'],
  READ_ACP: ['s3:GetBucketAcl'],
};

/** Throws `AccessDenied` unless the caller may do this to the object or, if the key is empty, to the bucket. */
export function authorizeS3(
  call: Access,
  action: string,
  address: ObjectAddress,
  context?: Permission['context'],
): void {
  const { key, versionId } = address;
  const bucket = call.services.s3.buckets.get(address.bucket);
  const content = key ? call.services.s3.versions.find(address)?.content : undefined;
  authorize(call, {
    action: `s3:${versionId === undefined ? action : action.replace(VERSIONED_ACTION, '$1Version$2')}`,
    resource: bucketArn(bucket) + (key && `/${key}`),
    resourcePolicy: policyFor(call, bucket, content?.acl ?? 'private'),
    context: {
      ...context,
      ...conditionKeys(call),
      ...tagConditionKeys(content?.tags, 's3:ExistingObjectTag'),
      's3:VersionId': versionId,
    },
  });
}

/**
 * Returns an object that the caller may read. As on AWS, only a caller who may list the bucket is told that a key is
 * missing.
 */
export function readableObject(call: Access, address: ObjectAddress, context?: Permission['context']): StoredObject {
  const { s3 } = call.services;
  if (s3.versions.find(address)?.content) authorizeS3(call, 'GetObject', address, context);
  else authorizeS3(call, 'ListBucket', { bucket: address.bucket, key: '' }, context);
  return s3.objects.get(address);
}

/** S3 has keys of its own for the tags of objects, in place of `aws:RequestTag` and `aws:TagKeys`. */
export function objectTagKeys(tags: Tag[]): NonNullable<Permission['context']> {
  if (tags.length === 0) return {};
  return { ...tagConditionKeys(tags, 's3:RequestObjectTag'), 's3:RequestObjectTagKeys': tags.map(({ Key }) => Key) };
}

function conditionKeys({ headers, query }: Access): Permission['context'] {
  return Object.fromEntries([
    ...Object.entries(headers).flatMap(([name, value]) => (HEADER_KEYS.test(name) ? [[`s3:${name}`, value]] : [])),
    ...Object.entries(
      objectTagKeys([...new URLSearchParams(headers['x-amz-tagging'])].map(([Key, Value]) => ({ Key, Value }))),
    ),
    ...QUERY_KEYS.map((name) => [`s3:${name}`, query.get(name) ?? undefined]),
  ]);
}

/**
 * Returns the bucket's policy, with what its ACLs grant as further statements, so that an explicit denial still wins.
 */
function policyFor({ caller }: Access, bucket: Bucket, objectAcl: string): JsonObject | undefined {
  const isAnonymous = caller.kind === 'anonymous';
  const policy = parseJsonObject(bucket.policy ?? '');
  const restricted =
    isAnonymous && bucket.publicAccessBlock?.RestrictPublicBuckets && bucket.policy && isPublicPolicy(bucket.policy);
  const statements = statementsOf(policy ?? {}).filter((statement) => !restricted || statement.Effect === 'Deny');

  const granted = (acl: string): (keyof typeof BUCKET_GRANTS)[] =>
    effectiveGrants(bucket, acl)
      .filter(({ group }) => group === 'global/AllUsers' || (group === 'global/AuthenticatedUsers' && !isAnonymous))
      .map((grant) => grant.permission);
  const actions = granted(bucket.acl).flatMap((permission) => BUCKET_GRANTS[permission]);
  if (granted(objectAcl).includes('READ')) actions.push('s3:GetObject', 's3:GetObjectVersion');
  if (actions.length > 0) statements.push({ Effect: 'Allow', Principal: '*', Action: actions, Resource: '*' });
  return statements.length > 0 ? { ...policy, Statement: statements } : undefined;
}
