import type { Service } from '../service.ts';
import { bucket } from './resources/bucket.ts';
import { bucketPolicy } from './resources/bucket-policy.ts';
import { S3 } from './s3.ts';

export const s3Service: Service<{ s3: S3 }> = {
  name: 's3',
  create: (context) => ({ s3: new S3(context) }),
  api: async () => (await import('./api/api.ts')).s3Api,
  givens: async (request, services) => (await import('./given.ts')).prepareGivens(request, services),
  permissions: async () => (await import('./resources/permissions.ts')).permissions,
  types: {
    'AWS::S3::Bucket': bucket,
    'AWS::S3::BucketPolicy': bucketPolicy,
  },
};
