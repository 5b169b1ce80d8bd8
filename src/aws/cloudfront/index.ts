import type { Service } from '../service.ts';
import { CloudFront } from './cloudfront.ts';
import { distribution } from './resources/distribution.ts';
import { cachePolicy, originRequestPolicy } from './resources/policies.ts';
import { vpcOrigin } from './resources/vpc-origin.ts';

export const cloudFrontService: Service<{ cloudFront: CloudFront }> = {
  name: 'cloudfront',
  create: (_context, services) => ({ cloudFront: new CloudFront(services) }),
  start: ({ cloudFront }) => cloudFront.start(),
  permissions: async () => (await import('./resources/permissions.ts')).permissions,
  types: {
    'AWS::CloudFront::CachePolicy': cachePolicy,
    'AWS::CloudFront::Distribution': distribution,
    'AWS::CloudFront::OriginRequestPolicy': originRequestPolicy,
    'AWS::CloudFront::VpcOrigin': vpcOrigin,
  },
};
