import { S3 } from '@aws-sdk/client-s3';
import { expect, test } from 'vitest';
import { parseS3Url } from '../../../src/aws/s3/urls.ts';
import { policyText } from '../../support/policies.ts';
import { Bucket, failure, useStorage } from '../../support/storage.ts';

const world = useStorage();

test('a bucket lives in the region that it was created for', async () => {
  const london = new S3(world.settings({ region: 'eu-west-2' }));
  await london.createBucket({ Bucket: 'far' });
  expect((await world.s3.getBucketLocation({ Bucket: 'far' })).LocationConstraint).toBe('eu-west-2');
  expect((await world.s3.getBucketLocation({ Bucket })).LocationConstraint).toBeUndefined();
  expect((await world.s3.headBucket({ Bucket: 'far' })).BucketRegion).toBe('eu-west-2');
  expect((await world.s3.listBuckets({})).Buckets.map((bucket) => bucket.Name)).toEqual(['far', Bucket]);
  expect(await failure(london.createBucket({ Bucket: 'far' }))).toBe('BucketAlreadyOwnedByYou');
  expect(await failure(world.s3.createBucket({ Bucket }))).toBe('no failure');
  const elsewhere = { Bucket: 'other', CreateBucketConfiguration: { LocationConstraint: 'us-west-2' } };
  expect(await failure(london.createBucket(elsewhere))).toBe('IllegalLocationConstraintException');
});

test.each(['ab', 'Upper', 'under_score', 'a..b', '-abc', '192.168.0.1', 'x'.repeat(64)])(
  '%s is no name',
  async (name) => {
    expect(await failure(world.s3.createBucket({ Bucket: name }))).toBe('InvalidBucketName');
  },
);

test("a new bucket has AWS's defaults", async () => {
  const { s3 } = world;
  expect(Object.values((await s3.getPublicAccessBlock({ Bucket })).PublicAccessBlockConfiguration)).toEqual(
    Array(4).fill(true),
  );
  expect((await s3.getBucketEncryption({ Bucket })).ServerSideEncryptionConfiguration.Rules).toMatchObject([
    { ApplyServerSideEncryptionByDefault: { SSEAlgorithm: 'AES256' } },
  ]);
  expect((await s3.getBucketAcl({ Bucket })).Grants).toMatchObject([{ Grantee: { Type: 'CanonicalUser' } }]);
  expect((await s3.getBucketVersioning({ Bucket })).Status).toBeUndefined();
  expect(await failure(s3.getBucketPolicy({ Bucket }))).toBe('NoSuchBucketPolicy');
  expect(await failure(s3.getBucketTagging({ Bucket }))).toBe('NoSuchTagSet');
  expect(await failure(s3.getBucketCors({ Bucket }))).toBe('NoSuchCORSConfiguration');
  expect(await failure(s3.getBucketCors({ Bucket: 'missing' }))).toBe('NoSuchBucket');
  expect(await failure(s3.listObjects({ Bucket, ExpectedBucketOwner: '999999999999' }))).toBe('AccessDenied');
  expect(await failure(s3.putObject({ Bucket, Key: 'a', Body: 'x', ACL: 'public-read' }))).toBe(
    'AccessControlListNotSupported',
  );
});

test('tags and configurations are read back', async () => {
  const TagSet = [{ Key: '__proto__', Value: 'x' }];
  await world.s3.putBucketTagging({ Bucket, Tagging: { TagSet } });
  expect((await world.s3.getBucketTagging({ Bucket })).TagSet).toEqual(TagSet);

  const Rules = [{ ID: 'old', Status: 'Enabled', Filter: { Prefix: 'a' }, Expiration: { Date: new Date(86_400_000) } }];
  await world.s3.putBucketLifecycleConfiguration({ Bucket, LifecycleConfiguration: { Rules } });
  expect((await world.s3.getBucketLifecycleConfiguration({ Bucket })).Rules).toEqual(Rules);
  await world.s3.deleteBucketLifecycle({ Bucket });
  expect(await failure(world.s3.getBucketLifecycleConfiguration({ Bucket }))).toBe('NoSuchLifecycleConfiguration');
  expect((await world.sendSigned('PUT', `/${Bucket}?tagging`, {}, '<Tagging><')).body).toContain('MalformedXML');
});

test.each([
  [{ Resource: 'arn:aws:s3:::other/*' }, 'Policy has invalid resource'],
  [{ Resource: `arn:aws:s3:::${Bucket}` }, 'Action does not apply to any resource(s) in statement'],
  [{ Action: 'ec2:RunInstances' }, 'Policy has invalid action'],
  [{ Principal: undefined }, 'Missing required field Principal'],
  [{}, 'BlockPublicPolicy'],
  [{ Condition: { IpAddress: { 'aws:SourceIp': '0.0.0.0/0' } } }, 'BlockPublicPolicy'],
  [{ Condition: { StringEquals: { 'aws:SourceVpc': 'vpc-1' } } }, undefined],
  [{ Effect: 'Deny' }, undefined],
])('a policy with %j is refused with %s', async (change, message) => {
  const statement = { Effect: 'Allow', Principal: '*', Action: 's3:GetObject', Resource: `arn:aws:s3:::${Bucket}/*` };
  const Policy = policyText({ ...statement, ...change });
  const put = world.s3.putBucketPolicy({ Bucket, Policy });
  if (message) await expect(put).rejects.toThrow(message);
  else expect((await put.then(() => world.s3.getBucketPolicy({ Bucket }))).Policy).toBe(Policy);
});

test.each([
  's3://my.s3.b/a b/c',
  'https://s3.amazonaws.com/my.s3.b/a+b/c',
  'https://my.s3.b.s3.amazonaws.com/a%20b/c',
  'https://my.s3.b.s3.eu-west-2.amazonaws.com/a%20b/c',
  'https://my.s3.b.s3-eu-west-1.amazonaws.com/a%20b/c',
  'https://s3-external-1.amazonaws.com/my.s3.b/a%20b/c',
  'https://s3.dualstack.us-gov-west-1.amazonaws.com/my.s3.b/a%20b/c',
  'https://s3.cn-north-1.amazonaws.com.cn/my.s3.b/a%20b/c?X-Amz-Expires=1',
  'http://127.0.0.1:4566/my.s3.b/a%20b/c',
  'http://my.s3.b.localhost:4566/a%20b/c',
])('%s names an object', (url) => {
  expect(parseS3Url(url)).toEqual({ bucket: 'my.s3.b', key: 'a b/c' });
});

test('other URLs name a version, or no object', () => {
  expect(parseS3Url('https://b.s3.amazonaws.com/../k?versionId=1')).toEqual({
    bucket: 'b',
    key: '../k',
    versionId: '1',
  });
  const others = [
    'https://example.com/b/k',
    'https://s3.amazonaws.com.example.com/b/k',
    'https://s3.amazonaws.com/b',
    'b/k',
  ];
  expect(others.map((url) => parseS3Url(url))).toEqual(others.map(() => undefined));
});
