import { ApiError } from '../../lib/api-error.ts';
import type { JsonObject } from '../../lib/json.ts';
import { arn } from '../../lib/regions.ts';
import type { Collection } from '../../store/collection.ts';
import type { Store } from '../../store/store.ts';
import { blocksAcl, checkAclFitsOwnership, checkNewAcl } from './acls.ts';
import { checkBucketPolicy, isPublicPolicy } from './bucket-policy.ts';
import { checkConfigurations } from './configuration-rules.ts';
import { S3Error } from './errors.ts';
import type { Bucket } from './model.ts';
import { checkTags } from './tags.ts';

export type BucketSettings = Omit<Bucket, 'name' | 'region' | 'createdAt'>;

export const DEFAULT_SETTINGS: BucketSettings = {
  tags: [],
  acl: 'private',
  ownership: 'BucketOwnerEnforced',
  publicAccessBlock: {
    BlockPublicAcls: true,
    IgnorePublicAcls: true,
    BlockPublicPolicy: true,
    RestrictPublicBuckets: true,
  },
  configurations: {},
};

export const DEFAULT_ENCRYPTION: JsonObject = {
  Rules: [{ ApplyServerSideEncryptionByDefault: { SSEAlgorithm: 'AES256' }, BucketKeyEnabled: false }],
};

const BUCKET_NAME = /^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$/;
const FORBIDDEN_NAME = /\.\.|\.-|-\.|^\d+(\.\d+){3}$|^(xn--|sthree-|amzn-s3-demo-)|(-s3alias|--ol-s3|--x-s3|\.mrap)$/;

export function bucketArn(bucket: Pick<Bucket, 'name' | 'region'>): string {
  return arn({ service: 's3', resource: bucket.name, partitionFrom: bucket.region });
}

/** Buckets and their settings. Names are shared by all regions. */
export class Buckets {
  private readonly buckets: Collection<Bucket>;

  constructor(store: Store) {
    this.buckets = store.collection('s3.buckets');
  }

  find(name: string): Bucket | undefined {
    return this.buckets.get('', name);
  }

  get(name: string): Bucket {
    const bucket = this.find(name);
    if (bucket) return bucket;
    throw bucketError('NoSuchBucket', 'The specified bucket does not exist', 404, name);
  }

  list(): Bucket[] {
    return this.buckets.list('').sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  create(name: string, region: string, settings: Partial<BucketSettings>): Bucket {
    if (!BUCKET_NAME.test(name) || FORBIDDEN_NAME.test(name)) {
      throw bucketError('InvalidBucketName', 'The specified bucket is not valid.', 400, name);
    }
    if (this.find(name)) {
      const message = 'Your previous request to create the named bucket succeeded and you already own it.';
      throw bucketError('BucketAlreadyOwnedByYou', message, 409, name);
    }
    const bucket = { name, region, createdAt: Date.now(), ...DEFAULT_SETTINGS, ...settings };
    checkAclFitsOwnership(bucket);
    if (blocksAcl(bucket, bucket.acl)) {
      throw new ApiError(
        'InvalidBucketAclWithBlockPublicAccessError',
        'Bucket cannot have public ACLs set with BlockPublicAccess enabled',
        { explanation: 'New buckets block public access until their PublicAccessBlockConfiguration says otherwise.' },
      );
    }
    return this.save(bucket);
  }

  /** Changes a bucket's settings. A setting given as undefined is removed. */
  configure(name: string, changes: Partial<BucketSettings>): Bucket {
    const before = this.get(name);
    const bucket = { ...before, ...changes };
    if (bucket.acl !== before.acl) checkNewAcl(bucket, bucket.acl);
    checkAclFitsOwnership(bucket);
    if (changes.policy !== undefined) checkNewPolicy(bucket, changes.policy);
    return this.save(bucket);
  }

  /** Deletes only the bucket's record. Use `S3.deleteBucket`, which also deals with its contents. */
  forget(name: string): void {
    this.buckets.delete('', name);
  }

  private save(bucket: Bucket): Bucket {
    checkTags(bucket.tags, 'Bucket');
    checkConfigurations(bucket);
    this.buckets.put('', bucket.name, bucket);
    return bucket;
  }
}

export function bucketError(code: string, message: string, status: number, name: string): S3Error {
  return new S3Error(code, message, { status, elements: { BucketName: name } });
}

function checkNewPolicy(bucket: Bucket, policy: string): void {
  checkBucketPolicy(policy, bucketArn(bucket));
  if (!bucket.publicAccessBlock?.BlockPublicPolicy || !isPublicPolicy(policy)) return;
  throw new ApiError(
    'AccessDenied',
    `User is not authorized to perform: s3:PutBucketPolicy on resource: "${bucketArn(bucket)}" because public ` +
      'policies are prevented by the BlockPublicPolicy setting in S3 Block Public Access.',
    {
      status: 403,
      explanation:
        'New buckets block public policies. Set BlockPublicPolicy and RestrictPublicBuckets to false in the ' +
        "bucket's PublicAccessBlockConfiguration.",
    },
  );
}
