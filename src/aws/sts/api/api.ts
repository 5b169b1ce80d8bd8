import * as sdk from '@aws-sdk/client-sts';
import { authorize, callerArn } from '../../../api/auth/authorize.ts';
import { readSignature } from '../../../api/auth/signature.ts';
import type { Call } from '../../../api/call.ts';
import { action, defineApi } from '../../../api/service-api.ts';
import { ApiError, validationError } from '../../../lib/api-error.ts';
import type { JsonObject } from '../../../lib/json.ts';
import { checkLimits } from '../../common/constraints.ts';
import { rememberGuestSecret } from '../../common/guest-secrets.ts';
import { requestTagKeys, tagConditionKeys } from '../../common/tags.ts';
import { INVALID, malformedPolicy } from '../../iam/errors.ts';
import { assumedRoleName, type Identity, type Principal, sessionOf } from '../../iam/identity.ts';
import { checkPolicy } from '../../iam/policy/grammar.ts';
import { issueSession } from '../../iam/sessions.ts';

const HOUR = 3600;
const MAX_POLICY_ARNS = 10;

function credentialsFor(identity: Identity, seconds: number, call: Call): sdk.Credentials {
  const key = issueSession(call.services.context.secret, identity, seconds);
  for (const secret of [key.secretAccessKey, key.sessionToken]) rememberGuestSecret(call, secret, key.expiresAt);
  return {
    AccessKeyId: key.accessKeyId,
    SecretAccessKey: key.secretAccessKey,
    SessionToken: key.sessionToken,
    Expiration: new Date(key.expiresAt),
  };
}

function getCallerIdentity(_input: sdk.GetCallerIdentityRequest, call: Call): sdk.GetCallerIdentityResponse {
  const { accountId } = call.services.context;
  return {
    Account: accountId,
    Arn: callerArn(call),
    UserId: call.caller.kind === 'principal' ? call.caller.userId : accountId,
  };
}

function sessionPoliciesOf(
  { Policy, PolicyArns = [] }: sdk.AssumeRoleRequest,
  { services }: Call,
): Principal['sessionPolicies'] {
  if (Policy === undefined && PolicyArns.length === 0) return undefined;
  checkLimits(INVALID, 'policy', Policy, { min: 1, max: 2048 });
  if (Policy !== undefined) checkPolicy(Policy, 'inline');
  if (PolicyArns.length > MAX_POLICY_ARNS)
    throw validationError(`Cannot provide more than ${MAX_POLICY_ARNS} policy ARNs.`);
  const arns = PolicyArns.map(({ arn = '' }) => arn);
  if (!arns.every((arn) => services.iam.policies.findByArn(arn)))
    throw malformedPolicy('At least one policy ARN does not match an existing IAM Managed Policy.');
  return { document: Policy, arns };
}

function assumeRole(input: sdk.AssumeRoleRequest, call: Call): sdk.AssumeRoleResponse {
  const { RoleArn = '', RoleSessionName = '', DurationSeconds = HOUR } = input;
  checkLimits(INVALID, 'roleSessionName', RoleSessionName, { pattern: String.raw`[\w+=,.@-]*` });
  const role = call.services.iam.roles.findByArn(RoleArn);
  // A role that does not exist trusts nobody, so the denial does not tell the two apart.
  const resourcePolicy = JSON.parse(role?.trustPolicy ?? '{}') as JsonObject;
  const context = {
    'sts:ExternalId': input.ExternalId,
    'sts:RoleSessionName': RoleSessionName,
    ...requestTagKeys(input.Tags ?? []),
    ...tagConditionKeys(role?.tags, 'aws:ResourceTag', 'iam:ResourceTag'),
  };
  authorize(call, { action: 'sts:AssumeRole', resource: RoleArn, resourcePolicy, context });
  if (input.Tags?.length) authorize(call, { action: 'sts:TagSession', resource: RoleArn, resourcePolicy, context });

  if (DurationSeconds > HOUR && call.caller.kind === 'principal' && assumedRoleName(call.caller)) {
    throw validationError(
      'The requested DurationSeconds exceeds the 1 hour session limit for roles assumed by role chaining.',
    );
  }
  if (DurationSeconds > role!.maxSessionSeconds) {
    throw validationError('The requested DurationSeconds exceeds the MaxSessionDuration set for this role.');
  }
  const session = { ...sessionOf(role!, RoleSessionName), sessionPolicies: sessionPoliciesOf(input, call) };
  return {
    Credentials: credentialsFor(session, DurationSeconds, call),
    AssumedRoleUser: { Arn: session.arn, AssumedRoleId: session.userId },
  };
}

function getSessionToken(
  { DurationSeconds = 12 * HOUR }: sdk.GetSessionTokenRequest,
  call: Call,
): sdk.GetSessionTokenResponse {
  const { caller, request } = call;
  if (caller.kind === 'instance' || readSignature(request)?.sessionToken) {
    throw new ApiError('AccessDenied', 'Cannot call GetSessionToken with session credentials', { status: 403 });
  }
  return {
    Credentials: credentialsFor(
      caller,
      caller.kind === 'root' ? Math.min(DurationSeconds, HOUR) : DurationSeconds,
      call,
    ),
  };
}

export const stsApi = defineApi({
  name: 'sts',
  protocol: 'query',
  version: '2011-06-15',
  xmlNamespace: 'https://sts.amazonaws.com/doc/2011-06-15/',
  actions: [
    action(sdk.GetCallerIdentity$, getCallerIdentity, { authorizesItself: true }),
    action(sdk.AssumeRole$, assumeRole, { authorizesItself: true }),
    action(sdk.GetSessionToken$, getSessionToken, { authorizesItself: true }),
  ],
});
