import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { Readable } from 'node:stream';
import type { GivenBucket, GivenObject, GivenRequest } from '../../protocol/control/given.ts';
import { conflict, eachGiven, type PreparedGivens, refusalOf, requireSame, type Undo } from '../common/given.ts';
import type { Services } from '../services.ts';
import { isPublicPolicy } from './bucket-policy.ts';
import { type BucketSettings, bucketArn } from './buckets.ts';
import { sameEtag } from './objects.ts';
import type { S3 } from './s3.ts';

type NewObject = GivenObject & { bucket: string };

/** Prepares the given buckets and their objects. */
export async function prepareGivens(request: GivenRequest, { s3 }: Services): Promise<PreparedGivens> {
  const objects = await missingObjects(s3, request.given.buckets);
  return { make: (undo) => supplyBuckets(s3, request, undo), finish: () => putObjects(s3, objects) };
}

function supplyBuckets(s3: S3, { region, given }: GivenRequest, undo: Undo): void {
  eachGiven(given.buckets, (bucket) => {
    const existing = s3.buckets.find(bucket.name);
    if (existing) {
      if (bucket.assumed) return;
      const access = (isPublic: boolean): string => (isPublic ? 'public' : 'private');
      const isPublic = existing.policy !== undefined && isPublicPolicy(existing.policy);
      return requireSame('s3 rb --force', { 'access that is': [access(isPublic), access(bucket.public)] });
    }
    s3.buckets.create(bucket.name, region, bucket.public ? readableByAll(bucket, region) : { assumed: bucket.assumed });
    undo.push(() => s3.buckets.forget(bucket.name));
  });
}

function readableByAll({ name }: GivenBucket, region: string): Partial<BucketSettings> {
  const Resource = `${bucketArn({ name, region })}/*`;
  const Statement = [{ Effect: 'Allow', Principal: '*', Action: 's3:GetObject', Resource }];
  return { publicAccessBlock: undefined, policy: JSON.stringify({ Version: '2012-10-17', Statement }) };
}

/**
 * Lists the given objects that do not exist yet. It reads every file, so an unreadable one is refused before anything
 * is written.
 */
async function missingObjects(s3: S3, buckets: GivenBucket[]): Promise<NewObject[]> {
  const missing: NewObject[] = [];
  for (const { name: bucket, objects, assumed } of buckets) {
    for (const object of objects) {
      try {
        const digest = await md5Of(bytesOf(object));
        const stored = s3.versions.find({ bucket, key: object.name })?.content;
        if (!stored) missing.push({ ...object, bucket });
        // The ETag of a multipart upload is not the MD5 of the whole, so the body is read as well.
        else if (!sameEtag(stored.etag, digest) && (await md5Of(s3.bodies.read(stored.bodyId))) !== digest) {
          if (!assumed) throw conflict(`other contents in the bucket ${bucket}`, 's3 rm');
          missing.push({ ...object, bucket });
        }
      } catch (error) {
        throw refusalOf(object, error);
      }
    }
  }
  return missing;
}

async function putObjects(s3: S3, objects: NewObject[]): Promise<void> {
  for (const object of objects) {
    const settings = { headers: { 'content-type': 'binary/octet-stream' }, acl: 'private', tags: [] };
    await s3.objects
      .put({ bucket: object.bucket, key: object.name }, { chunks: bytesOf(object) }, settings)
      .catch((error: unknown) => Promise.reject(refusalOf(object, error)));
  }
}

async function* bytesOf(object: GivenObject): AsyncGenerator<Uint8Array> {
  yield* 'file' in object ? createReadStream(object.file) : Readable.from([Buffer.from(object.text)]);
}

async function md5Of(chunks: AsyncIterable<Uint8Array>): Promise<string> {
  const md5 = createHash('md5');
  for await (const chunk of chunks) md5.update(chunk);
  return md5.digest('hex');
}
