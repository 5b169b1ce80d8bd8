import { REGION_NAME } from '../../lib/regions.ts';
import type { Field } from './yaml-field.ts';

/** A case runs once for each combination of these. */
export interface Matrix {
  regions?: string[];
  parameters: Record<string, string[]>;
}

const MOST_COMBINATIONS = 1000;

/** A case's own lists take the place of the file's, and a parameter that it sets (`fixed`) no longer varies. */
export function readMatrix(field: Field | undefined, shared: Matrix | undefined, fixed: string[]): Matrix {
  if (field?.isEmpty) field.fail('matrix is empty.');
  const keys = field?.object(['regions', 'parameters']);
  const inherited = Object.entries(shared?.parameters ?? {}).filter(([name]) => !fixed.includes(name));
  const listed = (keys?.parameters?.entries() ?? []).map(([name, values]) => {
    if (fixed.includes(name)) values.fail(`${name} is also set in parameters.`);
    return [name, distinct(values.oneOrMore().map((value) => value.joined()))] as const;
  });
  const regions = keys?.regions ? distinct(keys.regions.oneOrMore().map(readRegion)) : shared?.regions;
  const parameters = Object.fromEntries<string[]>([...inherited, ...listed]);
  const count = Object.values(parameters).reduce((product, { length }) => product * length, regions?.length ?? 1);
  if (count > MOST_COMBINATIONS) field?.fail(`A matrix may have at most ${MOST_COMBINATIONS} combinations.`);
  return { regions, parameters };
}

function readRegion(field: Field): string {
  return REGION_NAME.test(field.text()) ? field.text() : field.fail(`"${field.text()}" is no region name.`);
}

function distinct(values: string[]): string[] {
  return [...new Set(values)];
}

export function combinationsOf({ parameters }: Matrix): Record<string, string>[] {
  return Object.entries(parameters).reduce<Record<string, string>[]>(
    (combinations, [name, values]) =>
      combinations.flatMap((each) => values.map((value) => ({ ...each, [name]: value }))),
    [{}],
  );
}
