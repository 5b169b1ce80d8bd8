export const DEFAULT_REGION = 'us-east-1';
/** Any such name is a region here. */
export const REGION_NAME = /^[a-z\d][a-z\d-]{0,62}$/i;

export function partitionOf(region: string): string {
  if (region.startsWith('cn-')) return 'aws-cn';
  return region.startsWith('us-gov-') ? 'aws-us-gov' : 'aws';
}

export function urlSuffixOf(region: string): string {
  return partitionOf(region) === 'aws-cn' ? 'amazonaws.com.cn' : 'amazonaws.com';
}

// A template that picks a zone which AWS's region lacks must fail here too. Other regions have three.
const ZONE_LETTERS = new Map([
  ['us-east-1', 'abcdef'],
  ['us-west-1', 'ab'],
  ['us-west-2', 'abcd'],
  ['ap-northeast-1', 'acd'],
  ['ap-northeast-2', 'abcd'],
  ['ca-central-1', 'abd'],
  ['cn-north-1', 'abd'],
]);

export function availabilityZonesOf(region: string): string[] {
  return (ZONE_LETTERS.get(region) ?? 'abc').split('').map((letter) => region + letter);
}

/** Leave `region` or `account` out for services whose ARNs have none; `partitionFrom` is then still a region. */
export function arn(parts: {
  service: string;
  resource: string;
  region?: string;
  account?: string;
  partitionFrom?: string;
}): string {
  const partition = partitionOf(parts.partitionFrom ?? parts.region ?? DEFAULT_REGION);
  return `arn:${partition}:${parts.service}:${parts.region ?? ''}:${parts.account ?? ''}:${parts.resource}`;
}
