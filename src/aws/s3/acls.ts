import { ApiError } from '../../lib/api-error.ts';
import { invalidArgument } from './errors.ts';
import type { Bucket } from './model.ts';

export interface GroupGrant {
  group: 'global/AllUsers' | 'global/AuthenticatedUsers' | 's3/LogDelivery';
  permission: 'READ' | 'WRITE' | 'READ_ACP';
}

const EVERYONE_READS: GroupGrant = { group: 'global/AllUsers', permission: 'READ' };

/** What each canned ACL grants besides the owner's full control. */
const CANNED_ACLS = new Map<string, GroupGrant[]>([
  ['private', []],
  ['bucket-owner-read', []],
  ['bucket-owner-full-control', []],
  ['aws-exec-read', []],
  ['public-read', [EVERYONE_READS]],
  ['public-read-write', [EVERYONE_READS, { group: 'global/AllUsers', permission: 'WRITE' }]],
  ['authenticated-read', [{ group: 'global/AuthenticatedUsers', permission: 'READ' }]],
  [
    'log-delivery-write',
    [
      { group: 's3/LogDelivery', permission: 'WRITE' },
      { group: 's3/LogDelivery', permission: 'READ_ACP' },
    ],
  ],
]);

function grantsOf(acl: string): GroupGrant[] {
  const grants = CANNED_ACLS.get(acl);
  if (!grants) throw invalidArgument('', 'x-amz-acl', acl);
  return grants;
}

export function aclsDisabled(bucket: Bucket): boolean {
  return bucket.ownership === 'BucketOwnerEnforced';
}

/** Returns the grants of a bucket's ACL, or of one of its objects', that the bucket's settings leave in force. */
export function effectiveGrants(bucket: Bucket, acl: string): GroupGrant[] {
  if (aclsDisabled(bucket)) return [];
  return grantsOf(acl).filter((grant) => !(isPublic(grant) && bucket.publicAccessBlock?.IgnorePublicAcls));
}

export function checkAclFitsOwnership(bucket: Bucket): void {
  if (grantsOf(bucket.acl).length === 0 || !aclsDisabled(bucket)) return;
  throw new ApiError(
    'InvalidBucketAclWithObjectOwnership',
    "Bucket cannot have ACLs set with ObjectOwnership's BucketOwnerEnforced setting",
    { explanation: 'New buckets have ACLs turned off. Use a bucket policy, or set ObjectOwnership to ObjectWriter.' },
  );
}

export function blocksAcl(bucket: Bucket, acl: string): boolean {
  return grantsOf(acl).some(isPublic) && bucket.publicAccessBlock?.BlockPublicAcls === true;
}

export function aclsNotSupported(): ApiError {
  return new ApiError('AccessControlListNotSupported', 'The bucket does not allow ACLs');
}

/** Checks an ACL that is given to an existing bucket, or to an object in one. */
export function checkNewAcl(bucket: Bucket, acl: string): void {
  if (grantsOf(acl).length > 0 && aclsDisabled(bucket)) throw aclsNotSupported();
  if (!blocksAcl(bucket, acl)) return;
  throw new ApiError('AccessDenied', 'Access Denied', {
    status: 403,
    explanation: "The ACL is public, and the bucket's BlockPublicAcls setting, which is on by default, forbids that.",
  });
}

function isPublic(grant: GroupGrant): boolean {
  return grant.group.startsWith('global/');
}
