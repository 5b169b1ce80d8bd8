import { isJsonObject, type Json } from '../../lib/json.ts';
import { QUOTAS } from '../../template/limits.ts';
import { UsageError } from '../usage-error.ts';
import { readText } from './read-text.ts';

type Entry = [key: string, value: string];

/** `KEY=VALUE` arguments win over the file. No message here shows a value, which may be a secret. */
export async function readParameters(file: string | undefined, assignments: string[]): Promise<Record<string, string>> {
  const fromFile = file === undefined ? [] : await readParameterFile(file);
  return Object.fromEntries([...fromFile, ...assignments.map(readAssignment)]);
}

function readAssignment(text: string): Entry {
  const [, key, value] = /^\s*([^=\s]+)\s*=(.*)$/s.exec(text) ?? [];
  if (key === undefined || value === undefined) throw new UsageError('A parameter is written KEY=VALUE.');
  return [key, value];
}

/** Takes the AWS CLI's two lists, CodePipeline's `{"Parameters": {...}}`, or a plain mapping, in JSON or YAML. */
async function readParameterFile(file: string): Promise<Entry[]> {
  const refuse = (problem: string): never => {
    throw new UsageError(`Cannot use ${file}: ${problem}.`);
  };
  const { FAILSAFE_SCHEMA, load, Type, YAMLException } = await import('js-yaml');
  const nulls = new Type('tag:yaml.org,2002:null', {
    kind: 'scalar',
    resolve: (plain: string) => /^(~|null|Null|NULL)$/.test(plain),
    construct: () => null,
  });
  const text = await readText(file);
  let document: Json | undefined;
  try {
    // Every other scalar stays the text that was typed: 0123 and 1.10 are not numbers to CloudFormation.
    document = load(text, { schema: FAILSAFE_SCHEMA.extend({ implicit: [nulls] }) }) as Json | undefined;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    return refuse(
      `it is not valid JSON or YAML${error.mark ? ` at line ${error.mark.line + 1}` : ''}: ${error.reason}`,
    );
  }
  if (document === undefined || document === null) return refuse('it is empty. Write {} for no parameters');

  let characters = 0;
  const entry = (key: string, value: Json | undefined): Entry => {
    const members = [value].flat();
    if (members.includes(null)) return refuse(`${key} is null. Write "" for an empty value, or leave it out`);
    if (!members.every((member) => typeof member === 'string')) return refuse(`${key} is not text or a list`);
    characters += members.reduce((sum, { length }) => sum + length + 1, 0);
    return characters > QUOTAS.templateBytes
      ? refuse('its aliases make more than 1 MB')
      : [key.trim(), members.join(',')];
  };
  const listed = isJsonObject(document) && typeof document.Parameters === 'object' ? document.Parameters : document;
  if (listed === null) return refuse('its Parameters is null. Write {} for no parameters');
  if (isJsonObject(listed)) return Object.entries(listed).map(([key, value]) => entry(key, value));
  if (!Array.isArray(listed)) return refuse('it must hold a list or a mapping of parameters');
  return listed.flatMap((item, index) => {
    if (typeof item === 'string') return [entry(...readAssignment(item))];
    if (!isJsonObject(item) || typeof item.ParameterKey !== 'string')
      return refuse(`item ${index + 1} has no ParameterKey`);
    if (item.UsePreviousValue === 'true') return [];
    return 'ParameterValue' in item
      ? [entry(item.ParameterKey, item.ParameterValue)]
      : refuse(`${item.ParameterKey} has no ParameterValue`);
  });
}
