import { isJsonObject, type Json, type JsonPath } from '../../lib/json.ts';

interface Member {
  path: JsonPath;
  value: Json;
}

/**
 * The path of the property that a refusal speaks of, or an empty one if that cannot be told. A service's message has
 * no path, but it quotes the value, names the parameter, or both. Several equal matches give what they have in common.
 */
export function refusedProperty(message: string, properties: Json): JsonPath {
  const scored = membersOf(properties, []).map((member) => ({ ...member, score: scoreOf(message, member) }));
  const best = scored.reduce((most, { score }) => Math.max(most, score), 0);
  const [first, ...others] = best > 0 ? scored.filter(({ score }) => score === best) : [];
  if (!first) return [];
  const end = first.path.findIndex((step, index) => others.some(({ path }) => path[index] !== step));
  return end === 0 ? [] : ['Properties', ...first.path.slice(0, end < 0 ? undefined : end)];
}

function membersOf(value: Json, path: JsonPath): Member[] {
  const children = Array.isArray(value) ? [...value.entries()] : isJsonObject(value) ? Object.entries(value) : [];
  return children.flatMap(([key, child]) => [
    { path: [...path, key], value: child },
    ...membersOf(child, [...path, key]),
  ]);
}

/** A value with its name counts most, then a value that is no everyday word, the longer the better, then a name. */
function scoreOf(message: string, { path, value }: Member): number {
  const text = typeof value === 'string' || typeof value === 'number' ? String(value) : '';
  const name = String(path.findLast((step) => typeof step === 'string'));
  const isNamed = names(message, name);
  const isQuoted = ["''", '""', '()', '[]'].some(([open, close]) => text && message.includes(open + text + close));
  const isDistinct = text.length > 2 && /[^a-z ]/i.test(text);
  const hasValue = isQuoted || ((isDistinct || isNamed) && hasWord(message, text));
  if (hasValue) return (isNamed ? 2000 : 1000) + Math.min(text.length, 999);
  return isNamed && typeof path.at(-1) === 'string' ? name.length : 0;
}

/** `CidrBlock` may be written `cidrBlock` or "CIDR block". A name of one word is too common to count unless it is exact. */
function names(message: string, name: string): boolean {
  const words = /^[A-Za-z\d]+$/.test(name) ? (name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z\d]+/g) ?? []) : [];
  if (words.length > 1) return new RegExp(`\\b${words.join(' ?')}\\b`, 'i').test(message);
  return (
    words.length === 1 &&
    new RegExp(`(?<=[a-z,:] |')${name}\\b|(?<=parameter |')${name.toLowerCase()}\\b`).test(message)
  );
}

function hasWord(message: string, word: string): boolean {
  const pieces = word === '' ? [] : message.split(word);
  return pieces.some(
    (after, index) => index > 0 && !/[\w./-]$/.test(pieces[index - 1]!) && !/^([\w/-]|\.\w)/.test(after),
  );
}
