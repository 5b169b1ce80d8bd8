import { sortGraph } from '../../lib/graph.ts';
import type { Json, JsonObject, JsonPath } from '../../lib/json.ts';
import { bracketed, fail, listed, type Problems } from '../diagnostic.ts';
import { checkShapes, isTruthValue } from '../functions/shapes.ts';
import { usesOf } from '../functions/uses.ts';
import { objectOf } from '../values.ts';
import { checkKeys, formatError } from './sections.ts';

// These checks cover the two sections that are made of tests: Conditions and Rules.

export function checkConditions(document: JsonObject, problems: Problems): void {
  for (const [name, value] of Object.entries(objectOf(document.Conditions))) {
    if (isTruthValue(value)) {
      checkShapes(value, ['Conditions', name], problems);
      continue;
    }
    formatError(
      problems,
      ['Conditions', name],
      'Conditions can only be boolean operations on parameters and other conditions',
      `${name} must be a test made with Fn::Equals, Fn::And, Fn::Or or Fn::Not, such as !Equals [!Ref Flag, 'true'].`,
    );
  }
}

/** Orders the conditions so that each comes after those that it reads. Throws if they form a cycle. */
export function conditionOrder(document: JsonObject): string[] {
  const graph = Object.entries(objectOf(document.Conditions)).map(([name, value]): [string, string[]] => [
    name,
    usesOf(value, ['Conditions', name]).flatMap((use) => (use.kind === 'condition' ? use.name : [])),
  ]);
  const { order, stuck, cycle } = sortGraph(new Map(graph));
  if (cycle[0] === undefined) return order;
  fail(
    'circular-dependency',
    ['Conditions', cycle[0]],
    `Template error: Found circular condition dependency: ${bracketed(stuck)}`,
    `Each of these conditions reads the next: ${listed(cycle, ' -> ')}.`,
  );
}

export function checkRuleDefinitions(document: JsonObject, problems: Problems): void {
  function checkTest(test: Json | undefined, path: JsonPath): void {
    if (test !== undefined && isTruthValue(test)) return checkShapes(test, path, problems);
    const explanation = `${path.at(-1)} must be a test, such as Fn::Equals or Fn::Contains.`;
    formatError(problems, path, `Every ${path.at(-1)} member must be a boolean function.`, explanation);
  }

  for (const [name, value] of Object.entries(objectOf(document.Rules))) {
    const path = ['Rules', name];
    const rule = objectOf(value);
    // An AssertDescription belongs to an assertion, but AWS lets one stand here too.
    checkKeys(rule, ['RuleCondition', 'Assertions', 'AssertDescription'], 'rule', path, problems);
    if (rule.RuleCondition !== undefined) checkTest(rule.RuleCondition, [...path, 'RuleCondition']);
    if (!Array.isArray(rule.Assertions)) {
      const explanation = `${name} needs a list of Assertions, each with an Assert.`;
      formatError(problems, path, 'Every Rules member must contain a list of Assertions.', explanation);
      continue;
    }
    for (const [at, assertion] of rule.Assertions.map(objectOf).entries()) {
      checkTest(assertion.Assert, [...path, 'Assertions', at, 'Assert']);
    }
  }
}
