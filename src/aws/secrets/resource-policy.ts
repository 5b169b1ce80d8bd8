import { ApiError } from '../../lib/api-error.ts';
import type { JsonObject } from '../../lib/json.ts';
import { checkLimits } from '../common/constraints.ts';
import { checkPolicy } from '../iam/policy/grammar.ts';
import { principalsOf } from '../iam/policy/statements.ts';
import type { Secret } from './model.ts';

/** Checks and sets a secret's policy, or removes it if it is undefined. The caller saves the secret. */
export function setResourcePolicy(secret: Secret, policy: string | undefined, blockPublic = false): void {
  checkLimits('ValidationException', 'resourcePolicy', policy, { min: 1, max: 20_480, secret: true });
  const statements = policy === undefined ? [] : checkedStatements(policy);
  if (blockPublic && statements.some(isPublic)) {
    const message =
      'The BlockPublicPolicy parameter is set to true, and the resource policy did not prevent broad access to the secret.';
    throw new ApiError('PublicPolicyException', message);
  }
  secret.resourcePolicy = policy;
}

function isPublic({ Effect, Principal, Condition }: JsonObject): boolean {
  return Effect === 'Allow' && Condition === undefined && principalsOf(Principal, 'AWS').includes('*');
}

function checkedStatements(policy: string): JsonObject[] {
  try {
    return checkPolicy(policy, 'resource');
  } catch (cause) {
    if (!(cause instanceof ApiError)) throw cause;
    const explanation = cause.explanation ?? cause.message;
    throw new ApiError('MalformedPolicyDocumentException', 'This resource policy contains a syntax error.', {
      explanation,
    });
  }
}
