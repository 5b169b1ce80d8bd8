import type { Json, JsonObject, JsonPath } from '../../protocol/json.ts';
import type { Problems } from '../diagnostic.ts';
import { checkShapes, isTruthValue } from '../functions/shapes.ts';
import { objectOf } from '../values.ts';
import { checkKeys, formatError } from './sections.ts';

export function checkRuleDefinitions(document: JsonObject, problems: Problems): void {
  function checkTest(test: Json | undefined, path: JsonPath): void {
    if (test !== undefined && isTruthValue(test)) return checkShapes(test, path, problems);
    const explanation = `${path.at(-1)} must be a test, such as Fn::Equals or Fn::Contains.`;
    formatError(problems, path, `Every ${path.at(-1)} member must be a boolean function.`, explanation);
  }

  for (const [name, value] of Object.entries(objectOf(document.Rules))) {
    const path = ['Rules', name];
    const rule = objectOf(value);
    checkKeys(rule, ['RuleCondition', 'Assertions'], 'rule', path, problems);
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
