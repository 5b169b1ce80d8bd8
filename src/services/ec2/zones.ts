import { availabilityZonesOf } from '../../protocol/regions.ts';

/** `use1-az1` for us-east-1a, and `apse2-az3` for ap-southeast-2c. */
export function zoneIdOf(region: string, zone: string): string {
  const [area = '', ...rest] = region.split('-');
  const initials = rest.map((word) => word.replace(/north|south|east|west|central|gov/g, (point) => point.charAt(0)));
  return `${area}${initials.join('')}-az${availabilityZonesOf(region).indexOf(zone) + 1}`;
}
