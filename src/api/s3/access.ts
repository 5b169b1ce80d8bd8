import type { JsonObject } from '../../protocol/json.ts';
import { statementsOf } from '../../services/iam/policy/statements.ts';
import { parseJsonObject } from '../../services/json-text.ts';
import { effectiveGrants } from '../../services/s3/acls.ts';
import { isPublicPolicy } from '../../services/s3/bucket-policy.ts';
import { bucketArn } from '../../services/s3/buckets.ts';
import type { Bucket, ObjectAddress, StoredObject } from '../../services/s3/model.ts';
import { tagConditionKeys } from '../../services/tags.ts';
import { type AnyCall, authorize, type Permission } from '../auth/authorize.ts';
import type { S3Request } from './request.ts';

/** Another service that reads for its caller has no request to S3. */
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
export function permit(call: Access, action: string, address: ObjectAddress, context?: Permission['context']): void {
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

/** As on AWS, only a caller who may list the bucket is told that a key is missing. */
export function readableObject(call: Access, address: ObjectAddress, context?: Permission['context']): StoredObject {
  const { s3 } = call.services;
  if (s3.versions.find(address)?.content) permit(call, 'GetObject', address, context);
  else permit(call, 'ListBucket', { bucket: address.bucket, key: '' }, context);
  return s3.objects.get(address);
}

function conditionKeys({ headers, query }: Access): Permission['context'] {
  return Object.fromEntries([
    ...Object.entries(headers).flatMap(([name, value]) => (HEADER_KEYS.test(name) ? [[`s3:${name}`, value]] : [])),
    ...QUERY_KEYS.map((name) => [`s3:${name}`, query.get(name) ?? undefined]),
  ]);
}

/** The bucket's policy, with what its ACLs grant as further statements, so that an explicit denial still wins. */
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
