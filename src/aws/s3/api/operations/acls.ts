import type * as sdk from '@aws-sdk/client-s3';
import { GetBucketAcl$, GetObjectAcl$, PutBucketAcl$, PutObjectAcl$ } from '@aws-sdk/client-s3';
import { sha256 } from '../../../../api/auth/sigv4.ts';
import { aclsDisabled, aclsNotSupported, effectiveGrants } from '../../acls.ts';
import { notImplemented } from '../../errors.ts';
import { type Operation, operation, type S3Call } from '../operation.ts';

export function ownerOf({ services }: S3Call): sdk.Owner {
  return { ID: sha256(services.context.accountId) };
}

export function cannedAclOf({ headers }: S3Call): string {
  if (Object.keys(headers).some((name) => name.startsWith('x-amz-grant-'))) throw onlyCanned();
  return headers['x-amz-acl'] ?? 'private';
}

function onlyCanned(): Error {
  return notImplemented('ACLs other than the canned ones');
}

function describe(acl: string, call: S3Call): sdk.AccessControlPolicy {
  const Owner = ownerOf(call);
  const grants = effectiveGrants(call.services.s3.buckets.get(call.bucket), acl).map(
    ({ group, permission }): sdk.Grant => ({
      Grantee: { Type: 'Group', URI: `http://acs.amazonaws.com/groups/${group}` },
      Permission: permission,
    }),
  );
  return { Owner, Grants: [{ Grantee: { ...Owner, Type: 'CanonicalUser' }, Permission: 'FULL_CONTROL' }, ...grants] };
}

function replacement(input: { AccessControlPolicy?: object }, call: S3Call): { acl: string } {
  if (aclsDisabled(call.services.s3.buckets.get(call.bucket))) throw aclsNotSupported();
  if (input.AccessControlPolicy) throw onlyCanned();
  return { acl: cannedAclOf(call) };
}

export const aclOperations: Operation[] = [
  operation(GetBucketAcl$, 'GetBucketAcl', (_input, call) =>
    describe(call.services.s3.buckets.get(call.bucket).acl, call),
  ),
  operation(PutBucketAcl$, 'PutBucketAcl', (input: sdk.PutBucketAclRequest, call) => {
    call.services.s3.buckets.configure(call.bucket, replacement(input, call));
  }),
  operation(GetObjectAcl$, 'GetObjectAcl', (_input, call) =>
    describe(call.services.s3.objects.get(call).content.acl, call),
  ),
  operation(PutObjectAcl$, 'PutObjectAcl', (input: sdk.PutObjectAclRequest, call) => {
    call.services.s3.objects.amend(call, replacement(input, call));
  }),
];
