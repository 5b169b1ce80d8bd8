import type { Handlers } from '../handler.ts';
import { bucket } from './bucket.ts';
import { bucketPolicy } from './bucket-policy.ts';

export const s3Types: Handlers = {
  'AWS::S3::Bucket': bucket,
  'AWS::S3::BucketPolicy': bucketPolicy,
};
