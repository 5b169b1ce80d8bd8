// What can be read of a template before its includes and macros have been expanded.
import { loadTemplate } from '../../check/load.ts';
import { scopeOf, withDefaults } from '../../check/unknowns.ts';
import { isJsonObject, type JsonObject, type JsonPath } from '../../lib/json.ts';
import { declaredTransforms } from '../../template/expand/declared-transforms.ts';
import { INCLUDE, locationOf, readFragment, withFragments } from '../../template/expand/include.ts';
import { LANGUAGE_EXTENSIONS } from '../../template/expand/language-extensions.ts';
import { SERVERLESS } from '../../template/expand/serverless.ts';
import { Evaluator } from '../../template/functions/evaluator.ts';
import { LIMITS } from '../../template/limits.ts';
import { UNKNOWN } from '../../template/model.ts';
import { parseTemplate } from '../../template/parse.ts';
import { valueAt } from './places.ts';
import { attempt, type Names } from './reading.ts';

/** These are read without a deployment. */
const READABLE = [LANGUAGE_EXTENSIONS, SERVERLESS];
/** Leaving out one part may leave another without what it refers to. */
const MOST_ROUNDS = 10;

/**
 * Gives the template with the included files that `read` finds, and without its macros and whatever is valid only once
 * they have run. The rest says what it expects of the account.
 */
export function withoutMacros(
  text: string,
  parameters: Record<string, string>,
  { region, accountId, stackName }: Names,
  read: (location: string) => string | undefined = () => undefined,
): string {
  const template = text.includes('Transform') ? attempt(() => parseTemplate(text)) : undefined;
  if (!template || template.transforms.every((name) => READABLE.includes(name))) return text;
  const inputs = withDefaults(template, { parameters, region });
  const scope = scopeOf(template, inputs);
  const evaluator = new Evaluator({ ...scope, pseudo: { ...scope.pseudo, accountId, stackName } });
  const includes = declaredTransforms(template.document).filter(({ name }) => name === INCLUDE);
  const fragments = includes.slice(0, LIMITS.includes).flatMap((use) => {
    const location = attempt(() => locationOf(use, evaluator));
    const included = location && read(location);
    const fragment = included ? attempt(() => readFragment(included, use.path)) : undefined;
    return fragment === undefined ? [] : { use, fragment };
  });
  const document = attempt(() => withFragments(template.document, fragments));
  if (!document) return text;
  const kept = template.transforms.filter((name) => READABLE.includes(name));
  if (kept.length > 0) document.Transform = kept;
  else delete document.Transform;

  for (let round = 0; round < MOST_ROUNDS; round++) {
    const pruned = JSON.stringify(document);
    const loaded = loadTemplate(pruned, inputs);
    if (loaded.template) return pruned;
    for (const { place } of loaded.faults) leaveOut(document, place.path);
  }
  return text;
}

function leaveOut(document: JsonObject, path: JsonPath): void {
  const [holder, key] = [valueAt(document, path.slice(0, -1)), path.at(-1)];
  if (key === undefined || path[0] === 'Parameters') return;
  // An item keeps its place, since a function's arguments go by position.
  if (Array.isArray(holder)) holder[Number(key)] = UNKNOWN;
  else if (isJsonObject(holder)) delete holder[key];
}
