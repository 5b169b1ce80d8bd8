export const CACHING_DISABLED = '4135ea2d-6df8-44a3-9df3-4b5a84be39ad';
export const ALL_VIEWER = '216adef6-5c7f-47e4-b989-5492eafa07d3';
export const CLOUDFRONT_LIST = 'pl-3b927c52';

export const behavior = (more = {}) => ({
  TargetOriginId: 'site',
  ViewerProtocolPolicy: 'allow-all',
  CachePolicyId: CACHING_DISABLED,
  ...more,
});

export const origin = (more = {}) => ({
  Id: 'site',
  DomainName: 'origin.example.com',
  CustomOriginConfig: { OriginProtocolPolicy: 'http-only', HTTPPort: 8080 },
  ...more,
});

export const distribution = (more = {}) => ({
  Type: 'AWS::CloudFront::Distribution',
  Properties: { DistributionConfig: { Enabled: true, Origins: [origin()], DefaultCacheBehavior: behavior(), ...more } },
});

export const fromCloudFront = (port, SourcePrefixListId = CLOUDFRONT_LIST) => ({
  IpProtocol: 'tcp',
  FromPort: port,
  ToPort: port,
  SourcePrefixListId,
});
