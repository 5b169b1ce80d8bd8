import { AWS_REGIONS, DEFAULT_ACCOUNT, DEFAULT_REGION } from '../../lib/regions.ts';
import { textsOf } from './named.ts';
import { placeOf } from './places.ts';
import { Reading } from './reading.ts';
import { withoutMacros } from './without-macros.ts';

/** A zone's name, or that of an endpoint's service. Either is refused in any other region. */
const REGIONAL = /\.(AvailabilityZones?|ServiceName)$/;
const REGION_IN_NAME = /^(?:com\.amazonaws\.)?([a-z]+(?:-[a-z]+)+-\d+)(?:[a-z]$|\.)/;
const MOST_TRIES = 4;

/** The region that a template is written for, if it cannot work in the default one. */
export function assumedRegion(
  text: string,
  parameters: Record<string, string>,
): { region: string; assumption: string } | undefined {
  const works = (region: string, demands = demandsIn(region, text, parameters)): boolean =>
    demands.every((allowed) => allowed.includes(region));
  const demands = demandsIn(DEFAULT_REGION, text, parameters);
  if (works(DEFAULT_REGION, demands)) return undefined;
  // What follows the region, such as Fn::GetAZs, asks for the default one only while it is read there.
  const unmet = demands.filter((allowed) => !allowed.includes(DEFAULT_REGION));
  const candidates = AWS_REGIONS.filter((each) => works(each, unmet)).slice(0, MOST_TRIES);
  const region = candidates.find((each) => works(each));
  if (region === undefined) return undefined;
  return { region, assumption: `The region is ${region}, because the template cannot work in ${DEFAULT_REGION}.` };
}

/** For each name and each mapping by region that the template uses in a region, the regions that it allows. */
function demandsIn(region: string, text: string, parameters: Record<string, string>): string[][] {
  const names = { accountId: DEFAULT_ACCOUNT, region, stackName: 'any' };
  const reading = Reading.of(withoutMacros(text, parameters, names), parameters, names);
  if (!reading) return [];
  const named = reading.resources
    .flatMap(textsOf)
    .flatMap(({ place, text: name }) => (REGIONAL.test(place) && REGION_IN_NAME.exec(name)?.[1]) || []);
  const mapped = reading.uses
    .filter(({ name, path }) => name === 'AWS::Region' && path.at(-3) === 'Fn::FindInMap')
    .map((use) => placeOf(reading.template.document, use).choices);
  return [...named.map((each) => [each]), ...mapped];
}
