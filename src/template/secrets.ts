import { listOf } from '../lib/json.ts';
import { callOf } from './functions/call.ts';
import { usesOf } from './functions/uses.ts';
import type { ParameterValue, Template } from './model.ts';
import { valueOfParameter } from './parameter-types.ts';
import { own, textOf, walk } from './values.ts';

/** The forms in which NoEcho values may reach a resource: as given, as SSM holds them, and in pieces. */
export function secretsOf(template: Template, values: Record<string, ParameterValue>): string[] {
  const hidden = [...template.parameters].filter(([, { noEcho }]) => noEcho);
  if (hidden.length === 0) return [];
  const delimiters = delimitersOf(template);
  return hidden.flatMap(([name, declaration]) => {
    const given = own(values, name);
    return formsOf([given?.value ?? '', valueOfParameter(declaration, given)].flat(), delimiters.get(name));
  });
}

/** Lists the same forms as `secretsOf`, for secrets that come in by `Fn::ImportValue`. */
export function importedSecretsOf(template: Template, secrets: string[]): string[] {
  // An import is a use with no name.
  return secrets.length === 0 ? [] : formsOf(secrets, delimitersOf(template).get(''));
}

function formsOf(wholes: string[], delimiters: Iterable<string> = []): string[] {
  const pieces = [...delimiters].flatMap((mark) =>
    wholes.filter((whole) => whole.includes(mark)).flatMap((whole) => whole.split(mark)),
  );
  return [...new Set([...wholes, ...pieces])];
}

/** Returns the delimiters that `Fn::Split` splits on, by the name of the value that it splits. */
function delimitersOf({ document }: Template): Map<string, Set<string>> {
  const delimiters = new Map<string, Set<string>>();
  walk(document, [], (node) => {
    const call = callOf(node);
    if (call?.name !== 'Fn::Split') return;
    const [written, source] = listOf(call.argument);
    const delimiter = textOf(written);
    if (!delimiter) return;
    for (const { name } of usesOf(source, [])) delimiters.set(name, (delimiters.get(name) ?? new Set()).add(delimiter));
  });
  return delimiters;
}
