import { parseTemplate } from '../../template/parse.ts';
import type { PlannedCase } from './find-cases.ts';

/** What must stay out of a case's reports, and the server may not know of: it learns nothing from a refused template. */
export function secretsOf({ given, request }: PlannedCase): string[] {
  const secure = given.ssmParameters.filter(({ type }) => type === 'SecureString');
  const values = [...given.secrets, ...secure].map(({ value }) => value);
  return [...values, ...values.flatMap(textsInJson), ...noEchoValues(request)];
}

function textsInJson(value: string): string[] {
  const texts: string[] = [];
  try {
    JSON.parse(value, (_key, member: unknown) => typeof member === 'string' && texts.push(member));
  } catch {
    // It is plain text.
  }
  return texts;
}

function noEchoValues({ texts, file, parameters }: PlannedCase['request']): string[] {
  const set = new Map(Object.entries(parameters));
  try {
    return [...parseTemplate(texts[file] ?? '').parameters]
      .filter(([, { noEcho }]) => noEcho)
      .flatMap(([name, declaration]) => [set.get(name) ?? [], declaration.default ?? []].flat());
  } catch {
    // Any of them may be secret.
    return [...set.values()];
  }
}
