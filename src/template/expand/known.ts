import type { Json, JsonPath } from '../../protocol/json.ts';
import { readsParameter } from '../checks/references.ts';
import { Problems } from '../diagnostic.ts';
import type { Evaluator } from '../functions/evaluator.ts';
import { checkShapes } from '../functions/shapes.ts';
import { usesOf } from '../functions/uses.ts';
import { UNKNOWN } from '../model.ts';

/** Evaluates what has not been checked yet. Gives `UNKNOWN` unless parameters and settled conditions decide it. */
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
