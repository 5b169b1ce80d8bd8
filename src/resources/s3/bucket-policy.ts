import { ApiError } from '../../protocol/api-error.ts';
import type { Json } from '../../protocol/json.ts';
import type { Handler } from '../handler.ts';
import { asText } from '../messaging/properties.ts';

export const bucketPolicy: Handler<{ Bucket: string; PolicyDocument: Json }> = {
  create(resource, { s3 }) {
    const { Bucket, PolicyDocument } = resource.properties;
    if (!resource.physicalId && s3.buckets.get(Bucket).policy !== undefined) {
      throw new ApiError('AlreadyExists', `The bucket policy already exists on bucket ${Bucket}.`, {
        explanation: 'A bucket has one policy. Put all its statements in one AWS::S3::BucketPolicy.',
      });
    }
    s3.buckets.configure(Bucket, { policy: asText(PolicyDocument) });
    resource.identify(Bucket);
    return {};
  },

  update({ physicalId, properties }, { s3 }) {
    s3.buckets.configure(physicalId, { policy: asText(properties.PolicyDocument) });
    return {};
  },

  delete({ physicalId }, { s3 }) {
    if (s3.hasBucket(physicalId)) s3.buckets.configure(physicalId, { policy: undefined });
  },
};
