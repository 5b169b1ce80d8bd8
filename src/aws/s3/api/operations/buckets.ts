import type * as sdk from '@aws-sdk/client-s3';
import { CreateBucket$, DeleteBucket$, GetBucketLocation$, HeadBucket$, ListBuckets$ } from '@aws-sdk/client-s3';
import { authorize } from '../../../../api/auth/authorize.ts';
import { ApiError } from '../../../../lib/api-error.ts';
import { DEFAULT_REGION } from '../../../../lib/regions.ts';
import { requestTagKeys } from '../../../common/tags.ts';
import { bucketArn, DEFAULT_SETTINGS } from '../../buckets.ts';
import { notImplemented } from '../../errors.ts';
import { XML_NAMESPACE } from '../codec.ts';
import { type Operation, operation, type Reply, type S3Call } from '../operation.ts';
import { cannedAclOf, ownerOf } from './acls.ts';
import { tagList } from './object-settings.ts';

function regionFor(constraint: string | undefined, endpointRegion: string): string {
  if (constraint === DEFAULT_REGION || (constraint && !/^(EU|[a-z]+(-[a-z\d]+)+)$/.test(constraint))) {
    throw new ApiError('InvalidLocationConstraint', 'The specified location-constraint is not valid');
  }
  const region = constraint === 'EU' ? 'eu-west-1' : constraint || DEFAULT_REGION;
  if (endpointRegion === DEFAULT_REGION || endpointRegion === region) return region;
  throw new ApiError(
    'IllegalLocationConstraintException',
    `The ${constraint || 'unspecified'} location constraint is incompatible for the region specific endpoint this request was sent to.`,
  );
}

function createBucket(input: sdk.CreateBucketRequest, call: S3Call): sdk.CreateBucketOutput {
  const { buckets } = call.services.s3;
  const name = call.bucket;
  const context = requestTagKeys(input.CreateBucketConfiguration?.Tags ?? []);
  authorize(call, { action: 's3:CreateBucket', resource: bucketArn({ name, region: call.region }), context });
  if (input.ObjectLockEnabledForBucket) throw notImplemented('Object Lock');
  const region = regionFor(input.CreateBucketConfiguration?.LocationConstraint, call.region);
  // Only us-east-1 lets an owner create a bucket again.
  if (region !== DEFAULT_REGION || buckets.find(name)?.region !== region) {
    buckets.create(name, region, {
      acl: cannedAclOf(call),
      ownership: input.ObjectOwnership ?? DEFAULT_SETTINGS.ownership,
      tags: tagList(input.CreateBucketConfiguration?.Tags),
    });
  }
  return {
    Location: region === DEFAULT_REGION ? `/${name}` : `http://${name}.s3.amazonaws.com/`,
    BucketArn: bucketArn({ name, region }),
  };
}

function listBuckets(input: sdk.ListBucketsRequest, call: S3Call): sdk.ListBucketsOutput {
  authorize(call, { action: 's3:ListAllMyBuckets', resource: bucketArn({ name: '*', region: call.region }) });
  const { Prefix, BucketRegion, ContinuationToken = '', MaxBuckets } = input;
  const matching = call.services.s3.buckets
    .list()
    .filter(({ name }) => name.startsWith(Prefix ?? '') && name > ContinuationToken)
    .filter(({ region }) => region === (BucketRegion ?? region));
  const page = matching.slice(0, MaxBuckets);
  return {
    Owner: ownerOf(call),
    Prefix,
    ContinuationToken: page.length < matching.length ? page.at(-1)?.name : undefined,
    Buckets: page.map((bucket) => ({
      Name: bucket.name,
      CreationDate: new Date(bucket.createdAt),
      BucketRegion: bucket.region,
      BucketArn: bucketArn(bucket),
    })),
  };
}

/** GetBucketLocation's reply is one bare element, which the schema cannot describe. */
function getLocation(_input: unknown, { services, bucket }: S3Call): Reply<object> {
  const { region } = services.s3.buckets.get(bucket);
  const constraint = region === DEFAULT_REGION ? '' : region;
  return { http: { body: `<LocationConstraint xmlns="${XML_NAMESPACE}">${constraint}</LocationConstraint>` } };
}

export const bucketOperations: Operation[] = [
  operation(CreateBucket$, null, createBucket),
  operation(ListBuckets$, null, listBuckets),
  operation(GetBucketLocation$, 'GetBucketLocation', getLocation),
  operation(
    HeadBucket$,
    'ListBucket',
    (_input, { services, bucket }): sdk.HeadBucketOutput => ({
      BucketArn: bucketArn(services.s3.buckets.get(bucket)),
      AccessPointAlias: false,
    }),
  ),
  operation(DeleteBucket$, 'DeleteBucket', (_input, { services, bucket }) => services.s3.deleteBucket(bucket)),
];
