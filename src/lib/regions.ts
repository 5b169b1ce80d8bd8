// These functions know AWS's regions, partitions, availability zones and ARNs.

export const DEFAULT_REGION = 'us-east-1';
/** Stackyard takes any name of this form for a region. */
export const REGION_NAME = /^[a-z\d][a-z\d-]{0,62}$/i;

/** The regions that AWS has, by area, from its list of Regions and Zones. */
const REGIONS_BY_AREA = {
  us: 'east-1 east-2 west-1 west-2 gov-east-1 gov-west-1',
  af: 'south-1',
  ap: 'east-1 east-2 northeast-1 northeast-2 northeast-3 south-1 south-2 southeast-1 southeast-2 southeast-3 southeast-4 southeast-5 southeast-6 southeast-7',
  ca: 'central-1 west-1',
  cn: 'north-1 northwest-1',
  eu: 'central-1 central-2 north-1 south-1 south-2 west-1 west-2 west-3',
  il: 'central-1',
  me: 'central-1 south-1',
  mx: 'central-1',
  sa: 'east-1',
};

export const AWS_REGIONS = Object.entries(REGIONS_BY_AREA).flatMap(([area, rest]) =>
  rest.split(' ').map((each) => `${area}-${each}`),
);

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

/**
 * Builds an ARN. Leave `region` or `account` out for services whose ARNs have none; `partitionFrom` is then still a
 * region.
 */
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

/** Derives a zone's id: `use1-az1` for us-east-1a, and `apse2-az3` for ap-southeast-2c. */
export function zoneIdOf(region: string, zone: string): string {
  const [area = '', ...rest] = region.split('-');
  const initials = rest.map((word) => word.replace(/north|south|east|west|central|gov/g, (point) => point.charAt(0)));
  return `${area}${initials.join('')}-az${availabilityZonesOf(region).indexOf(zone) + 1}`;
}

export function regionOfArn(id: string): string {
  return id.split(':')[3] ?? '';
}

/** The account of a new home, unless `STACKYARD_ACCOUNT` names another. */
export const DEFAULT_ACCOUNT = '123456789012';
