import type { JsonObject } from '../lib/json.ts';
import { conditionOrder } from './checks/conditions.ts';
import { Evaluator, type Scope } from './functions/evaluator.ts';
import { objectOf, textOf } from './values.ts';

export function settleConditions(given: Omit<Scope, 'conditions'>): Scope {
  const scope: Scope = { ...given, conditions: new Map() };
  const evaluator = new Evaluator(scope);
  const { document } = scope.template;
  for (const name of conditionOrder(document)) {
    scope.conditions.set(name, evaluator.isTrue(objectOf(document.Conditions)[name], ['Conditions', name]));
  }
  return scope;
}

/** The members of a section that have no condition, or one that holds. */
export function activeMembers(scope: Scope, section: 'Resources' | 'Outputs'): [string, JsonObject][] {
  return Object.entries(objectOf(scope.template.document[section]))
    .map(([name, definition]): [string, JsonObject] => [name, objectOf(definition)])
    .filter(([, { Condition: name }]) => name === undefined || scope.conditions.get(textOf(name) ?? ''));
}
