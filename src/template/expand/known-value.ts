import type { Json, JsonPath } from '../../lib/json.ts';
import { readsParameter } from '../checks/references.ts';
import { Problems, TemplateError } from '../diagnostic.ts';
import { callOf } from '../functions/call.ts';
import type { Evaluator } from '../functions/evaluator.ts';
import { checkShapes } from '../functions/shapes.ts';
import { usesOf } from '../functions/uses.ts';
import { UNKNOWN } from '../model.ts';
import { mapChildren } from '../values.ts';

/** Checks and evaluates a value. Returns `UNKNOWN` unless parameters and settled conditions decide it. */
export function knownValue(value: Json, path: JsonPath, evaluator: Evaluator): Json | undefined {
  const problems = new Problems();
  checkShapes(value, path, problems);
  problems.throwIfAny();
  const { template, conditions } = evaluator.scope;
  const isKnown = usesOf(value, path, (name) => [conditions.get(name) ? 1 : 2]).every((use) =>
    use.kind === 'condition' ? conditions.has(use.name) : use.kind === 'zones' || readsParameter(template, use),
  );
  return isKnown ? evaluator.evaluate(value, path) : UNKNOWN;
}

/**
 * Replaces each `Fn::Sub` and `Fn::Join` that parameters decide with its text. One that reads a NoEcho parameter or
 * cannot be evaluated stays as it is.
 */
export function withKnownText(value: Json, evaluator: Evaluator): Json {
  const name = callOf(value)?.name;
  if ((name === 'Fn::Sub' || name === 'Fn::Join') && !evaluator.readsSecret(value)) {
    try {
      const text = knownValue(value, [], evaluator);
      if (typeof text === 'string' && text !== UNKNOWN) return text;
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error;
    }
  }
  return mapChildren(value, (child) => withKnownText(child, evaluator));
}
