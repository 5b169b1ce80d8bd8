import { createHash, createHmac } from 'node:crypto';
import { IAM } from '@aws-sdk/client-iam';
import { S3 } from '@aws-sdk/client-s3';
import { SQS } from '@aws-sdk/client-sqs';
import { beforeEach, describe, expect, test } from 'vitest';
import { signingKey } from '../../../src/api/auth/sigv4.ts';
import { allow, policyText } from '../../support/policies.ts';
import { Bucket, codeOf, failure, useStorage } from '../../support/storage.ts';

const world = useStorage();
const BUCKET_ARN = `arn:aws:s3:::${Bucket}`;
const statusOf = async (path, headers) => (await world.send('GET', path, headers)).status;

beforeEach(() => world.s3.putObject({ Bucket, Key: 'open/a b', Body: 'hello' }));

/** Client settings for a new user with these statements. */
async function userWith(...statements) {
  const iam = new IAM(world.settings());
  const { User } = await iam.createUser({ UserName: 'app' });
  if (statements.length > 0) {
    await iam.putUserPolicy({ UserName: 'app', PolicyName: 'own', PolicyDocument: policyText(...statements) });
  }
  const { AccessKey } = await iam.createAccessKey({ UserName: 'app' });
  const credentials = { accessKeyId: AccessKey.AccessKeyId, secretAccessKey: AccessKey.SecretAccessKey };
  return { arn: User.Arn, settings: world.settings({ credentials }) };
}

describe('a user', () => {
  test('may do only what a policy allows, and learns of no missing key without ListBucket', async () => {
    await world.s3.putObject({ Bucket, Key: 'secret', Body: 'x' });
    const s3 = new S3((await userWith(allow(['s3:GetObject', 's3:PutObject'], `${BUCKET_ARN}/open/*`))).settings);
    expect((await s3.headObject({ Bucket, Key: 'open/a b' })).ContentLength).toBe(5);
    await expect(s3.getObject({ Bucket, Key: 'secret' })).rejects.toThrow(
      `is not authorized to perform: s3:GetObject on resource: "${BUCKET_ARN}/secret"`,
    );
    const refused = [
      s3.getObject({ Bucket, Key: 'open/missing' }),
      s3.getObject({ Bucket, Key: 'open/a b', VersionId: 'null' }),
      s3.copyObject({ Bucket, Key: 'open/copy', CopySource: `${Bucket}/secret` }),
      s3.putObject({ Bucket, Key: 'open/tagged', Body: 'x', Tagging: 'a=b' }),
      s3.listObjectsV2({ Bucket }),
      s3.listBuckets({}),
      s3.createBucket({ Bucket: 'another' }),
    ];
    expect(await Promise.all(refused.map(failure))).toEqual(refused.map(() => 'AccessDenied'));
    expect((await s3.deleteObjects({ Bucket, Delete: { Objects: [{ Key: 'secret' }] } })).Errors).toMatchObject([
      { Key: 'secret', Code: 'AccessDenied' },
    ]);
  });

  test("is let in by a bucket's policy, which must name someone who exists", async () => {
    const Principal = { AWS: 'arn:aws:iam::123456789012:user/app' };
    const Condition = { StringLike: { 's3:prefix': 'open/*' } };
    const Policy = policyText(allow('s3:ListBucket', BUCKET_ARN, { Principal, Condition }));
    await expect(world.s3.putBucketPolicy({ Bucket, Policy })).rejects.toThrow('Invalid principal in policy');
    const s3 = new S3((await userWith()).settings);
    await world.s3.putBucketPolicy({ Bucket, Policy });
    expect((await s3.listObjectsV2({ Bucket, Prefix: 'open/' })).KeyCount).toBe(1);
    expect(await failure(s3.listObjectsV2({ Bucket }))).toBe('AccessDenied');
  });

  test("is let in by a queue's policy, for batches too", async () => {
    const { arn, settings } = await userWith();
    const Policy = policyText(allow('sqs:SendMessage', '*', { Principal: { AWS: arn } }));
    const { QueueUrl } = await world.sqs.createQueue({ QueueName: 'jobs', Attributes: { Policy } });
    const sqs = new SQS(settings);
    const sent = await sqs.sendMessageBatch({ QueueUrl, Entries: [{ Id: 'a', MessageBody: 'x' }] });
    expect(sent.Successful).toHaveLength(1);
    expect(await failure(sqs.receiveMessage({ QueueUrl }))).toBe('AccessDenied');
  });
});

describe('an anonymous caller', () => {
  const path = `/${Bucket}/open/a%20b`;
  const block = (PublicAccessBlockConfiguration) =>
    world.s3.putPublicAccessBlock({ Bucket, PublicAccessBlockConfiguration });

  test('reads what a policy makes public, unless public buckets are restricted', async () => {
    expect([await statusOf(path), await statusOf('/')]).toEqual([403, 403]);
    await world.s3.deletePublicAccessBlock({ Bucket });
    const Policy = policyText(allow('s3:GetObject', `${BUCKET_ARN}/*`, { Principal: '*' }));
    await world.s3.putBucketPolicy({ Bucket, Policy });
    expect([await statusOf(path), await statusOf(`/${Bucket}/missing`)]).toEqual([200, 403]);
    expect((await world.send('PUT', path, {}, 'x')).status).toBe(403);
    await block({ RestrictPublicBuckets: true });
    expect(await statusOf(path)).toBe(403);
  });

  test('reads what an ACL makes public, unless such ACLs are ignored or a policy denies it', async () => {
    await world.s3.deleteBucketOwnershipControls({ Bucket });
    const publish = () => world.s3.putObjectAcl({ Bucket, Key: 'open/a b', ACL: 'public-read' });
    expect(await failure(publish())).toBe('AccessDenied');
    await block({ IgnorePublicAcls: true });
    await publish();
    expect(await statusOf(path)).toBe(403);
    await world.s3.deletePublicAccessBlock({ Bucket });
    expect([await statusOf(path), await statusOf(`/${Bucket}`)]).toEqual([200, 403]);
    const Policy = policyText({ ...allow('s3:GetObject', `${BUCKET_ARN}/*`), Principal: '*', Effect: 'Deny' });
    await world.s3.putBucketPolicy({ Bucket, Policy });
    expect(await statusOf(path)).toBe(403);
  });
});

describe('addressing', () => {
  test.each([
    [`${Bucket}.localhost:4566`, '/open/a%20b', 200],
    [`${Bucket}.s3.amazonaws.com`, '/open/a+b', 200],
    ['s3.us-east-1.amazonaws.com', `/${Bucket}/open/a%20b`, 200],
    ['s3.amazonaws.com', '/far/a', 301],
    ['far.s3.us-east-1.amazonaws.com', '/a', 301],
  ])('Host: %s with %s gives %i', async (host, path, status) => {
    await world.s3.createBucket({ Bucket: 'far', CreateBucketConfiguration: { LocationConstraint: 'eu-west-2' } });
    const date = new Date().toUTCString();
    const bucket = /^(\w+)\.(s3|localhost)/.exec(host)?.[1];
    const signature = signV2(`GET\n\n\n\nx-amz-date:${date}\n${bucket ? `/${bucket}` : ''}${path}`);
    const authorization = `AWS ${world.context.rootKey.accessKeyId}:${signature}`;
    expect(await statusOf(path, { host, authorization, 'x-amz-date': date })).toBe(status);
  });
});

function signV2(text) {
  return createHmac('sha1', world.context.rootKey.secretAccessKey).update(text).digest('base64');
}

describe('signatures', () => {
  const presign = (method, query = '') => world.sign({ method, path: `/${Bucket}/new?${query}`, signQuery: true }).path;

  test('a presigned URL is good for its own request, until it expires', async () => {
    const put = presign('PUT', 'x-amz-meta-colour=red&x-amz-checksum-crc32=AAAAAA%3D%3D');
    expect((await world.send('PUT', put, {}, 'uploaded')).status).toBe(200);
    expect(await world.send('GET', presign('GET', 'response-content-type=text%2Fhtml'))).toMatchObject({
      body: 'uploaded',
      headers: { 'x-amz-meta-colour': 'red', 'content-type': 'text/html', 'content-security-policy': 'sandbox' },
    });
    expect(codeOf(await world.send('GET', put))).toBe('SignatureDoesNotMatch');
    expect(codeOf(await world.send('PUT', put, { 'x-amz-copy-source': `${Bucket}/open/a%20b` }))).toBe('AccessDenied');
    const expired = presign('GET', 'X-Amz-Expires=60&X-Amz-Date=20200101T000000Z');
    expect((await world.send('GET', expired)).body).toContain('Request has expired');
  });

  test.each([
    ['?list-type=2', ''],
    ['?acl', '?acl'],
    ['?encryption', ''],
  ])('Version 2 works on a bucket with %s, as boto signs it', async (query, signedQuery) => {
    const date = new Date().toUTCString();
    const signature = signV2(`GET\n\n\n${date}\n/${Bucket}/${signedQuery}`);
    const authorization = `AWS ${world.context.rootKey.accessKeyId}:${signature}`;
    expect(await statusOf(`/${Bucket}${query}`, { date, authorization })).toBe(200);
  });

  test('Version 2 works in a query, until it expires', async () => {
    const url = (Expires, signedKey = 'a%20b') => {
      const Signature = signV2(`GET\n\n\n${Expires}\n/${Bucket}/open/${signedKey}?versionId=null`);
      const AWSAccessKeyId = world.context.rootKey.accessKeyId;
      return `/${Bucket}/open/a%20b?${new URLSearchParams({ versionId: 'null', AWSAccessKeyId, Expires, Signature })}`;
    };
    const soon = String(Math.floor(Date.now() / 1000) + 600);
    expect((await world.send('GET', url(soon))).body).toBe('hello');
    expect(codeOf(await world.send('GET', url(soon, 'other')))).toBe('SignatureDoesNotMatch');
    expect((await world.send('GET', url('1'))).body).toContain('Request has expired');
  });

  test.each([
    ['world', undefined],
    ['w0rld', 'SignatureDoesNotMatch'],
  ])('each signed chunk is verified (%s)', async (sent, code) => {
    const path = `/${Bucket}/new`;
    const streaming = {
      'X-Amz-Content-Sha256': 'STREAMING-AWS4-HMAC-SHA256-PAYLOAD',
      'x-amz-decoded-content-length': 11,
    };
    const { headers } = world.sign({ method: 'PUT', path, headers: streaming });
    const scope = /Credential=\w+\/([^,]+)/.exec(headers.Authorization)[1];
    const key = signingKey(world.context.rootKey.secretAccessKey, scope);
    const sha256 = (text) => createHash('sha256').update(text).digest('hex');
    let signature = headers.Authorization.slice(-64);
    const chunks = ['hello ', 'world', ''].map((chunk) => {
      const text = ['AWS4-HMAC-SHA256-PAYLOAD', headers['X-Amz-Date'], scope, signature, sha256(''), sha256(chunk)];
      signature = createHmac('sha256', key).update(text.join('\n')).digest('hex');
      return `${chunk.length};chunk-signature=${signature}\r\n${chunk}\r\n`;
    });
    expect(codeOf(await world.send('PUT', path, headers, chunks.join('').replace('world', sent)))).toBe(code);
    expect(await world.read('new').catch((error) => error.name)).toBe(code ? 'NoSuchKey' : 'hello world');
  });
});
