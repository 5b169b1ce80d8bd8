import type * as sdk from '@aws-sdk/client-s3';
import {
  DeleteBucketOwnershipControls$,
  DeleteBucketPolicy$,
  DeleteBucketTagging$,
  DeletePublicAccessBlock$,
  GetBucketOwnershipControls$,
  GetBucketPolicy$,
  GetBucketPolicyStatus$,
  GetBucketTagging$,
  GetBucketVersioning$,
  GetPublicAccessBlock$,
  PutBucketOwnershipControls$,
  PutBucketPolicy$,
  PutBucketTagging$,
  PutBucketVersioning$,
  PutPublicAccessBlock$,
} from '@aws-sdk/client-s3';
import type { StaticOperationSchema } from '@smithy/types';
import { ApiError } from '../../../../lib/api-error.ts';
import { isSystemTag } from '../../../common/tags.ts';
import type { Services } from '../../../services.ts';
import { checkPrincipals, isPublicPolicy } from '../../bucket-policy.ts';
import { type BucketSettings, bucketError } from '../../buckets.ts';
import { malformedXml } from '../../errors.ts';
import type { Bucket } from '../../model.ts';
import { type Operation, operation, type Reply } from '../operation.ts';
import { tagList } from './object-settings.ts';

const OWNERSHIPS = ['BucketOwnerEnforced', 'BucketOwnerPreferred', 'ObjectWriter'];

export function getter(
  schema: StaticOperationSchema,
  permission: string,
  read: (bucket: Bucket) => Reply<object>,
): Operation {
  return operation(schema, permission, (_input, call) => read(call.services.s3.buckets.get(call.bucket)));
}

export function setter<Input>(
  schema: StaticOperationSchema,
  permission: string,
  changes: (input: Input, bucket: Bucket, services: Services) => Partial<BucketSettings>,
  status?: number,
): Operation<Input> {
  return operation(schema, permission, (input: Input, { services, bucket }) => {
    services.s3.buckets.configure(bucket, changes(input, services.s3.buckets.get(bucket), services));
    return { http: { status } };
  });
}

export function absent(bucket: Bucket, code: string, message: string): never {
  throw bucketError(code, message, 404, bucket.name);
}

function policyOf(bucket: Bucket): string {
  return bucket.policy ?? absent(bucket, 'NoSuchBucketPolicy', 'The bucket policy does not exist');
}

function putPolicy(
  { Policy = '' }: sdk.PutBucketPolicyRequest,
  _bucket: Bucket,
  { iam }: Services,
): Partial<BucketSettings> {
  checkPrincipals(Policy, iam);
  return { policy: Policy };
}

function putTagging({ Tagging }: sdk.PutBucketTaggingRequest, bucket: Bucket): Partial<BucketSettings> {
  const tags = tagList(Tagging?.TagSet);
  const [before, after] = [bucket.tags, tags].map((each) => each.filter(isSystemTag).map((tag) => tag.Key));
  if (before?.some((key) => !after?.includes(key))) {
    throw new ApiError('InvalidTag', 'System tags cannot be removed by requester');
  }
  if (after?.some((key) => !before?.includes(key))) {
    throw new ApiError('InvalidTag', 'System tags cannot be added/updated by requester');
  }
  return { tags };
}

function putVersioning({ VersioningConfiguration }: sdk.PutBucketVersioningRequest): Partial<BucketSettings> {
  const versioning = VersioningConfiguration?.Status;
  if (versioning !== 'Enabled' && versioning !== 'Suspended') throw malformedXml();
  return { versioning };
}

function putOwnership({ OwnershipControls }: sdk.PutBucketOwnershipControlsRequest): Partial<BucketSettings> {
  const ownership = OwnershipControls?.Rules?.[0]?.ObjectOwnership ?? '';
  if (!OWNERSHIPS.includes(ownership)) throw malformedXml();
  return { ownership };
}

function getPublicAccessBlock(bucket: Bucket): sdk.GetPublicAccessBlockOutput {
  const {
    BlockPublicAcls = false,
    IgnorePublicAcls = false,
    BlockPublicPolicy = false,
    RestrictPublicBuckets = false,
  } = bucket.publicAccessBlock ??
  absent(bucket, 'NoSuchPublicAccessBlockConfiguration', 'The public access block configuration was not found');
  return {
    PublicAccessBlockConfiguration: { BlockPublicAcls, IgnorePublicAcls, BlockPublicPolicy, RestrictPublicBuckets },
  };
}

function getOwnership(bucket: Bucket): object {
  const ObjectOwnership =
    bucket.ownership ??
    absent(bucket, 'OwnershipControlsNotFoundError', 'The bucket ownership controls were not found');
  return { OwnershipControls: { Rules: [{ ObjectOwnership }] } };
}

export const bucketSettingOperations: Operation[] = [
  getter(GetBucketPolicy$, 'GetBucketPolicy', (bucket) => ({
    http: { headers: { 'content-type': 'application/json' }, body: JSON.stringify(JSON.parse(policyOf(bucket))) },
  })),
  getter(GetBucketPolicyStatus$, 'GetBucketPolicyStatus', (bucket) => ({
    PolicyStatus: { IsPublic: isPublicPolicy(policyOf(bucket)) },
  })),
  setter(PutBucketPolicy$, 'PutBucketPolicy', putPolicy, 204),
  setter(DeleteBucketPolicy$, 'DeleteBucketPolicy', () => ({ policy: undefined })),

  getter(GetBucketTagging$, 'GetBucketTagging', (bucket) => ({
    TagSet: bucket.tags.length > 0 ? bucket.tags : absent(bucket, 'NoSuchTagSet', 'The TagSet does not exist'),
  })),
  setter(PutBucketTagging$, 'PutBucketTagging', putTagging, 204),
  setter(DeleteBucketTagging$, 'PutBucketTagging', (_input, { tags }) => ({ tags: tags.filter(isSystemTag) })),

  getter(GetBucketVersioning$, 'GetBucketVersioning', (bucket) => ({ Status: bucket.versioning })),
  setter(PutBucketVersioning$, 'PutBucketVersioning', putVersioning),

  getter(GetPublicAccessBlock$, 'GetBucketPublicAccessBlock', getPublicAccessBlock),
  setter(PutPublicAccessBlock$, 'PutBucketPublicAccessBlock', (input: sdk.PutPublicAccessBlockRequest) => {
    if (!input.PublicAccessBlockConfiguration) throw malformedXml();
    return { publicAccessBlock: input.PublicAccessBlockConfiguration };
  }),
  setter(DeletePublicAccessBlock$, 'PutBucketPublicAccessBlock', () => ({ publicAccessBlock: undefined })),

  getter(GetBucketOwnershipControls$, 'GetBucketOwnershipControls', getOwnership),
  setter(PutBucketOwnershipControls$, 'PutBucketOwnershipControls', putOwnership),
  setter(DeleteBucketOwnershipControls$, 'PutBucketOwnershipControls', () => ({ ownership: undefined })),
];
