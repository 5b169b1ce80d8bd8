import { validationError } from '../../lib/api-error.ts';
import { isJsonObject, type Json, type JsonObject, listOf } from '../../lib/json.ts';
import { parseJson } from '../../lib/json-text.ts';
import { matchesPattern, starPattern } from '../../lib/wildcards.ts';
import type { ResourceRecord, Stack } from '../state/records.ts';

type UpdateAction = 'Update:Modify' | 'Update:Replace' | 'Update:Delete';

const ACTIONS = new Set<Json>(['Update:*', 'Update:Modify', 'Update:Replace', 'Update:Delete', '*']);
const MAX_POLICY_LENGTH = 16_384;

/** Throws AWS's error unless the text is a stack policy. */
export function checkStackPolicy(text: string): void {
  if (text.length > MAX_POLICY_LENGTH || !statementsOf(text)?.every(isStatement)) {
    throw validationError(
      'Error validating stack policy: Invalid stack policy',
      'A policy is {} or has a Statement list. Each statement needs an Effect, a Principal of "*", an Update: action and a Resource.',
    );
  }
}

/**
 * Returns AWS's reason if the stack's policy forbids the action. Once there is a policy, whatever it does not allow is
 * forbidden.
 */
export function refusalByPolicy(stack: Stack, record: ResourceRecord, action: UpdateAction): string | undefined {
  const policy = stack.operation?.policyOverride ?? stack.policy;
  const statements = policy === undefined ? [] : (statementsOf(policy) ?? []).filter(isJsonObject);
  if (statements.length === 0) return undefined;
  const resource = `LogicalResourceId/${record.logicalId}`;
  const applies = (statement: JsonObject): boolean =>
    covers(statement, 'Action', action) &&
    covers(statement, 'Resource', resource) &&
    coversType(statement, record.type);
  const denial = statements.findIndex((statement) => statement.Effect === 'Deny' && applies(statement));
  if (denial >= 0) {
    return `Action denied by stack policy: Statement [#${denial + 1}] does not allow [${action}] for resource [${resource}];`;
  }
  const allowed = statements.some((statement) => statement.Effect === 'Allow' && applies(statement));
  return allowed ? undefined : 'Action not allowed by stack policy';
}

function statementsOf(text: string): Json[] | undefined {
  const policy = parseJson(text);
  if (!isJsonObject(policy)) return undefined;
  // Only `{}`, which takes a policy away, may lack a Statement.
  return policy.Statement === undefined && Object.keys(policy).length > 0 ? undefined : listOf(policy.Statement);
}

function isStatement(statement: Json): boolean {
  if (!isJsonObject(statement)) return false;
  const actions = listOf(statement.Action ?? statement.NotAction);
  return (
    (statement.Effect === 'Allow' || statement.Effect === 'Deny') &&
    statement.Principal === '*' &&
    actions.length > 0 &&
    actions.every((action) => ACTIONS.has(action)) &&
    (statement.Resource ?? statement.NotResource ?? statement.Condition) !== undefined
  );
}

function covers(statement: JsonObject, element: string, value: string): boolean {
  const excluded = statement[`Not${element}`];
  return excluded === undefined ? matchesAny(statement[element] ?? '*', value) : !matchesAny(excluded, value);
}

function coversType({ Condition: condition }: JsonObject, type: string): boolean {
  return Object.entries(isJsonObject(condition) ? condition : {}).every(([operator, test]) => {
    const types = isJsonObject(test) ? test.ResourceType : undefined;
    const matched = operator.endsWith('Like') ? matchesAny(types, type) : listOf(types).includes(type);
    return matched !== operator.includes('Not');
  });
}

function matchesAny(patterns: Json | undefined, value: string): boolean {
  return listOf(patterns).some((pattern) => typeof pattern === 'string' && matchesPattern(starPattern(pattern), value));
}
