import { type Json, type JsonPath, listOf } from '../lib/json.ts';
import { Problems } from './diagnostic.ts';
import { Evaluator, type Intrinsic } from './functions/evaluator.ts';
import { argumentsOf, asText, INTRINSICS } from './functions/intrinsics.ts';
import { usesOf } from './functions/uses.ts';
import type { AccountLookups, ParameterValue, PseudoParameters, Template } from './model.ts';
import { parameterKind } from './parameter-types.ts';
import { objectOf, textOf } from './values.ts';

/** Throws for the assertions that the parameter values break. The template's transforms must be expanded. */
export function checkRules(
  template: Template,
  values: Record<string, ParameterValue>,
  pseudo: PseudoParameters,
  account: AccountLookups,
): void {
  const scope = { template, parameters: values, pseudo, conditions: new Map<string, boolean>() };
  const evaluator = new Evaluator(scope, undefined, { ...INTRINSICS, ...ruleFunctions(account) });
  const problems = new Problems();
  for (const [name, rule] of Object.entries(objectOf(template.document.Rules))) {
    const { RuleCondition: condition, Assertions: assertions } = objectOf(rule);
    if (condition !== undefined && !evaluator.isTrue(condition, ['Rules', name, 'RuleCondition'])) continue;
    for (const [at, assertion] of listOf(assertions).map(objectOf).entries()) {
      const path = ['Rules', name, 'Assertions', at, 'Assert'];
      if (evaluator.isTrue(assertion.Assert, path)) continue;
      const description = textOf(assertion.AssertDescription);
      const read = new Set(usesOf([condition ?? null, assertion.Assert ?? null], []).map((use) => use.name));
      problems.add(
        'rule-assertion',
        path,
        `Parameter validation failed: assertion error: ${description ?? `rule ${name} failed`}`,
        `The rule ${name} refuses the values of ${[...read].join(', ') || 'the parameters'}.${description ? ` ${description}` : ''}`,
      );
    }
  }
  problems.throwIfAny();
}

function ruleFunctions(account: AccountLookups): Record<string, Intrinsic> {
  const describe = (type: string, values: Json[], attribute: string): Json[] =>
    values.flatMap((value) => account.describe(type, textOf(value) ?? '', attribute) ?? '');
  const contains: Intrinsic = (argument, path, evaluator) => {
    const [list, value] = argumentsOf(argument, path, evaluator);
    return String(listOf(list).includes(value ?? ''));
  };
  const eachMemberIn: Intrinsic = (argument, path, evaluator) => {
    const [members = [], allowed] = argumentsOf(argument, path, evaluator).map(listOf);
    const allowedSet = new Set(allowed);
    return String(members.every((member) => allowedSet.has(member)));
  };
  return {
    'Fn::Contains': contains,
    'Fn::EachMemberEquals': eachMemberIn,
    'Fn::EachMemberIn': eachMemberIn,
    'Fn::RefAll': (type, path) => account.all(asText(type, path)),
    'Fn::ValueOfAll'(argument, path) {
      const [type, attribute] = namesOf(argument, path);
      return describe(type, account.all(type), attribute);
    },
    'Fn::ValueOf'(argument, path, evaluator) {
      const [name, attribute] = namesOf(argument, path);
      const { item, list } = parameterKind(evaluator.scope.template.parameters.get(name)?.type ?? '');
      const found = describe(item, listOf(evaluator.ref(name)), attribute);
      return list ? found : found[0];
    },
  };
}

function namesOf(argument: Json, path: JsonPath): [string, string] {
  const [first, second] = listOf(argument);
  return [asText(first, path), asText(second, path)];
}
