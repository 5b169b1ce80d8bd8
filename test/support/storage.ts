import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { S3 } from '@aws-sdk/client-s3';
import { SNS } from '@aws-sdk/client-sns';
import { SQS } from '@aws-sdk/client-sqs';
import aws4 from 'aws4';
import { afterEach, beforeEach } from 'vitest';
import { iamApi } from '../../src/aws/iam/api/api.ts';
import { s3Api } from '../../src/aws/s3/api/api.ts';
import { snsApi } from '../../src/aws/sns/api/api.ts';
import { sqsApi } from '../../src/aws/sqs/api/api.ts';
import { startGateway } from './gateway.ts';

export const Bucket = 'things';

/** A fresh server for each test, with real clients and one empty bucket. */
export function useStorage() {
  const world = {
    /** Sends the path and headers exactly as given, always to the test's own server. */
    send: async (method, path, headers = {}, body = '') => {
      const [response] = await once(request(world.endpoint, { method, path, headers }).end(body), 'response');
      return { status: response.statusCode, headers: response.headers, body: await text(response) };
    },
    sign: (options) =>
      aws4.sign(
        { service: 's3', region: 'us-east-1', host: new URL(world.endpoint).host, ...options },
        world.context.rootKey,
      ),
    sendSigned: (method, path, headers = {}, body = '') =>
      world.send(method, path, world.sign({ method, path, headers, body }).headers, body),
    read: async (Key, more = {}) => (await world.s3.getObject({ Bucket, Key, ...more })).Body.transformToString(),
    bodyFiles: () => {
      const folder = join(world.context.dataFolder, 's3');
      return existsSync(folder) ? readdirSync(folder) : [];
    },
  };
  beforeEach(async () => {
    Object.assign(world, await startGateway(iamApi, s3Api, snsApi, sqsApi));
    world.s3 = new S3(world.settings());
    world.sns = new SNS(world.settings());
    world.sqs = new SQS(world.settings());
    await world.s3.createBucket({ Bucket });
  });
  afterEach(() => world.dispose());
  return world;
}

/** The name of the error that a call fails with. */
export function failure(call) {
  return call.then(
    () => 'no failure',
    (error) => error.name,
  );
}

export function codeOf(response) {
  return /<Code>(\w+)</.exec(response.body)?.[1];
}
