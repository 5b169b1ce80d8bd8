import type { ParameterStringFilter } from '@aws-sdk/client-ssm';
import { ApiError } from '../../../lib/api-error.ts';
import { latestOf, type Parameter } from '../model.ts';
import { pathOf } from '../ssm.ts';

const FIELDS = new Map<string, (parameter: Parameter) => (string | undefined)[]>([
  ['Name', ({ name }) => [name, pathOf(name)]],
  ['Path', ({ name }) => [pathOf(name)]],
  ['Type', (parameter) => [latestOf(parameter).type]],
  ['KeyId', (parameter) => [latestOf(parameter).keyId]],
  ['Tier', (parameter) => [latestOf(parameter).tier]],
  ['DataType', (parameter) => [latestOf(parameter).dataType]],
  ['Label', ({ versions }) => versions.flatMap((version) => version.labels)],
]);

const OPTIONS = new Map<string, (actual: string, wanted: string) => boolean>([
  ['Equals', (actual, wanted) => actual === wanted],
  ['BeginsWith', (actual, wanted) => actual.startsWith(wanted)],
  ['Contains', (actual, wanted) => actual.includes(wanted)],
  ['Recursive', (actual, wanted) => actual.startsWith(folderOf(wanted))],
  ['OneLevel', (actual, wanted) => actual.slice(0, actual.lastIndexOf('/') + 1) === folderOf(wanted)],
]);

function folderOf(path: string): string {
  return path.endsWith('/') ? path : `${path}/`;
}

function predicateOf({ Key = '', Option, Values }: ParameterStringFilter): (parameter: Parameter) => boolean {
  const field = Key.startsWith('tag:')
    ? ({ tags }: Parameter): string[] => tags.filter((tag) => `tag:${tag.Key}` === Key).map((tag) => tag.Value)
    : FIELDS.get(Key);
  if (!field) throw new ApiError('InvalidFilterKey', `The following filter key is not valid: ${Key}.`);
  const test = OPTIONS.get(Option ?? (Key === 'Path' ? 'OneLevel' : 'Equals'));
  if (!test) throw new ApiError('InvalidFilterOption', `The following filter option is not valid: ${Option}.`);
  return (parameter) =>
    field(parameter).some((actual) => actual !== undefined && (Values?.some((wanted) => test(actual, wanted)) ?? true));
}

export function* filterParameters(
  parameters: Iterable<Parameter>,
  filters: ParameterStringFilter[],
): Generator<Parameter> {
  const predicates = filters.map(predicateOf);
  for (const parameter of parameters) if (predicates.every((matches) => matches(parameter))) yield parameter;
}
