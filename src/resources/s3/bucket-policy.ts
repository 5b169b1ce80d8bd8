import { ApiError } from '../../protocol/api-error.ts';
import type { JsonObject } from '../../protocol/json.ts';
import { jsonText } from '../../services/json-text.ts';
import { checkPrincipals } from '../../services/s3/bucket-policy.ts';
import type { Services } from '../../services/services.ts';
import type { Handler } from '../handler.ts';

interface Properties {
  Bucket: string;
  PolicyDocument: JsonObject | string;
}

function apply({ Bucket, PolicyDocument }: Properties, { s3, iam }: Services): void {
  const policy = jsonText(PolicyDocument);
  checkPrincipals(policy, iam);
  s3.buckets.configure(Bucket, { policy });
}

export const bucketPolicy: Handler<Properties> = {
  create(resource, services) {
    const { Bucket } = resource.properties;
    if (!resource.physicalId && services.s3.buckets.get(Bucket).policy !== undefined) {
      throw new ApiError('AlreadyExists', `The bucket policy already exists on bucket ${Bucket}.`, {
        explanation: 'A bucket has one policy. Put all its statements in one AWS::S3::BucketPolicy.',
      });
    }
    apply(resource.properties, services);
    resource.identify(Bucket);
    return {};
  },

  update({ properties }, services) {
    apply(properties, services);
    return {};
  },

  delete({ physicalId }, { s3 }) {
    if (s3.hasBucket(physicalId)) s3.buckets.configure(physicalId, { policy: undefined });
  },
};
