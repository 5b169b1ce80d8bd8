// What a key's policy must say, and whom it lets use the key.
import { ApiError } from '../../lib/api-error.ts';
import type { JsonObject } from '../../lib/json.ts';
import { parseJsonObject } from '../../lib/json-text.ts';
import { grantsAction } from '../iam/policy/evaluate.ts';
import { principalsOf, statementsOf } from '../iam/policy/statements.ts';
import type { Key } from './kms.ts';

/** KMS accepts a statement that has no Resource or no Action, and it has no effect. */
export function policyOf({ policy }: Pick<Key, 'policy'>): JsonObject {
  const document = parseJsonObject(policy) ?? {};
  const Statement = statementsOf(document).filter(
    (each) => (each.Resource ?? each.NotResource) !== undefined && (each.Action ?? each.NotAction) !== undefined,
  );
  return { ...document, Statement: Statement as JsonObject[] };
}

/** Whether the policy itself grants an action to a service or a role. */
export function admits(
  key: Key,
  action: string,
  type: 'AWS' | 'Service',
  isNamed: (principal: string) => boolean,
): boolean {
  return grantsAction(
    policyOf(key),
    action,
    key.arn,
    ({ Principal }) => principalsOf(Principal, 'AWS').includes('*') || principalsOf(Principal, type).some(isNamed),
  );
}

export function checkKeyPolicy(key: Key, bypassesLockoutCheck = false): void {
  const refuse = (message: string, explanation: string): never => {
    throw new ApiError('MalformedPolicyDocumentException', message, { explanation });
  };
  const statements = statementsOf(parseJsonObject(key.policy) ?? {});
  if (statements.length === 0) refuse('The policy is malformed.', 'KeyPolicy must be an object with a Statement.');
  if (statements.some(({ Principal, NotPrincipal }) => (Principal ?? NotPrincipal) === undefined)) {
    refuse('Policy contains a statement with no principal.', 'Each statement of a key policy needs a Principal.');
  }
  // On AWS the deployer must be among them. The account's keys here stand for whoever that is.
  const hasAdministrator = grantsAction(
    policyOf(key),
    'kms:PutKeyPolicy',
    key.arn,
    ({ Principal, NotPrincipal }) => NotPrincipal !== undefined || principalsOf(Principal, 'AWS').length > 0,
  );
  if (hasAdministrator || bypassesLockoutCheck) return;
  refuse(
    'The new key policy will not allow you to update the key policy in the future.',
    "No statement grants kms:PutKeyPolicy. Add one that allows the account's root kms:* on Resource *.",
  );
}
