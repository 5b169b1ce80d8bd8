import { ApiError } from '../../../lib/api-error.ts';
import type { JsonObject } from '../../../lib/json.ts';
import { jsonText } from '../../../lib/json-text.ts';
import type { Handler } from '../../common/resources/handler.ts';
import type { Services } from '../../services.ts';
import { checkPrincipals } from '../bucket-policy.ts';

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
