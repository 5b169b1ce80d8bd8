import { text } from 'node:stream/consumers';
import { ApiError } from '../../lib/api-error.ts';
import { awsCommand } from '../common/aws-command.ts';
import type { ServiceContext } from '../common/context.ts';
import { Bodies } from './bodies.ts';
import { Buckets } from './buckets.ts';
import { S3Error } from './errors.ts';
import type { ObjectAddress } from './model.ts';
import { Objects } from './objects.ts';
import { Uploads } from './uploads.ts';
import { parseS3Url } from './urls.ts';
import { Versions } from './versions.ts';

/** The S3 service: its stores, and what other services ask of it. */
export class S3 {
  readonly bodies: Bodies;
  readonly buckets: Buckets;
  readonly objects: Objects;
  readonly uploads: Uploads;
  readonly versions: Versions;

  constructor(private readonly context: ServiceContext) {
    this.bodies = new Bodies(context);
    this.buckets = new Buckets(context.store);
    this.versions = new Versions(context.store);
    this.objects = new Objects(this.buckets, this.versions, this.bodies);
    this.uploads = new Uploads(context.store, this.buckets, this.objects, this.bodies);
  }

  addressAt(url: string): ObjectAddress | undefined {
    return parseS3Url(url, this.context.sharedNames);
  }

  hasBucket(name: string): boolean {
    return this.buckets.find(name) !== undefined;
  }

  /** Whether an object is to be looked for in AWS's own S3. A bucket with an invented name could be anyone's there. */
  isElsewhere(address: ObjectAddress): boolean {
    const bucket = this.buckets.find(address.bucket);
    return !bucket || (bucket.assumed === 'named' && !this.versions.find(address));
  }

  /**
   * Reads an object as text, and does not authorise the caller. Fails with `NoSuchBucket`, `NoSuchKey`, `NoSuchVersion`
   * or `EntityTooLarge`.
   */
  async readText(address: ObjectAddress, maxBytes: number): Promise<string> {
    const { size, bodyId } = this.objects.get(address).content;
    if (size > maxBytes) throw new ApiError('EntityTooLarge', `The object may not exceed ${maxBytes} bytes in size.`);
    return text(this.bodies.read(bodyId));
  }

  async deleteBucket(name: string): Promise<void> {
    const { versioning, region } = this.buckets.get(name);
    if (this.versions.latest.after(name, '', 1).length > 0) {
      const advice = versioning ? '. You must delete all versions in the bucket.' : '';
      const cure = versioning
        ? 'Delete its versions and delete markers'
        : `Run \`${awsCommand(region, 's3 rm --recursive', `s3://${name}`)}\``;
      throw new S3Error('BucketNotEmpty', `The bucket you tried to delete is not empty${advice}`, {
        status: 409,
        elements: { BucketName: name },
        explanation: `Only an empty bucket can be deleted, by a stack too. ${cure} first.`,
      });
    }
    this.buckets.forget(name);
    await this.uploads.abort(name, this.uploads.list(name));
  }
}
