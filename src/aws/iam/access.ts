import type { JsonObject } from '../../lib/json.ts';
import { tagConditionKeys } from '../common/tags.ts';
import type { Iam } from './iam.ts';
import { assumedRoleName, type Identity, type Principal } from './identity.ts';
import { versionOf } from './managed-policies.ts';
import type { Role, User } from './model.ts';
import { type ConditionKeys, conditionContext } from './policy/conditions.ts';
import { type Decision, evaluate, type Policies, type Request } from './policy/evaluate.ts';
import { type Statement, statementsOf } from './policy/statements.ts';

// This file gathers the policies and condition keys that apply to a caller, and has `policy/evaluate.ts` decide.

/** The account can always repair a resource's policy, so that it cannot lock itself out. */
const POLICY_REPAIR =
  /^(s3:\w+BucketPolicy|sqs:[GS]etQueueAttributes|sns:[GS]etTopicAttributes|secretsmanager:\w+ResourcePolicy)$/;
const EVERYTHING: Statement[] = [{ Effect: 'Allow', Action: '*', Resource: '*' }];

export interface AccessRequest {
  /** The action as policies name it, such as `s3:GetObject`. */
  action: string;
  resource: string;
  /** The parsed policy of the bucket, queue, topic or secret, or a role's trust policy. */
  resourcePolicy?: JsonObject | undefined;
  /** The policy of the VPC endpoint which the request came through. */
  endpointPolicy?: JsonObject | undefined;
  /** Condition keys beyond the global `aws:` ones: `{'s3:prefix': 'logs/'}`. */
  context?: ConditionKeys | undefined;
  isUnknown?: Request['isUnknown'];
}

interface Subject {
  arn?: string;
  roleArn?: string | undefined;
  policies: Omit<Policies, 'resource'>;
  keys: ConditionKeys;
}

/** Decides a request by all the policies that apply to it. `identity` is undefined for a caller who did not sign. */
export function decide(iam: Iam, identity: Identity | undefined, request: AccessRequest, rootArn: string): Decision {
  const { action, resource, resourcePolicy, endpointPolicy } = request;
  if (identity?.kind === 'root' && POLICY_REPAIR.test(action)) return { allowed: true };
  const { accountId } = iam.context;
  const subject = subjectOf(iam, identity, rootArn);
  const context = conditionContext({
    'aws:CurrentTime': new Date().toISOString(),
    'aws:EpochTime': String(Math.floor(Date.now() / 1000)),
    'aws:ResourceAccount': accountId,
    's3:ResourceAccount': accountId,
    ...(identity && {
      'aws:PrincipalAccount': accountId,
      'aws:PrincipalIsAWSService': 'false',
      'aws:ViaAWSService': 'false',
    }),
    ...subject.keys,
    ...request.context,
  });
  const caller = subject.arn === undefined ? undefined : { arn: subject.arn, roleArn: subject.roleArn, accountId };
  return evaluate(
    { action, resource, caller, context, isUnknown: request.isUnknown },
    {
      ...subject.policies,
      resource: resourcePolicy && statementsOf(resourcePolicy),
      endpoint: endpointPolicy && statementsOf(endpointPolicy),
    },
  );
}

function subjectOf(iam: Iam, identity: Identity | undefined, rootArn: string): Subject {
  if (identity?.kind === 'root') {
    const keys = { 'aws:PrincipalArn': rootArn, 'aws:PrincipalType': 'Account', 'aws:userid': iam.context.accountId };
    return { arn: rootArn, policies: { identity: EVERYTHING }, keys };
  }
  const entity = identity && iam.entityOf(identity);
  if (!identity || !entity)
    return {
      policies: { identity: [] },
      keys: { 'aws:PrincipalAccount': 'anonymous', 'aws:PrincipalType': 'Anonymous', 'aws:userid': 'anonymous' },
    };
  const isRole = assumedRoleName(identity) !== undefined;
  return {
    arn: isRole ? identity.arn : entity.arn,
    roleArn: isRole ? entity.arn : undefined,
    policies: policiesOf(iam, identity, entity),
    keys: {
      'aws:PrincipalArn': entity.arn,
      'aws:PrincipalType': isRole ? 'AssumedRole' : 'User',
      'aws:userid': identity.userId,
      'aws:username': isRole ? undefined : entity.name,
      ...tagConditionKeys(entity.tags, 'aws:PrincipalTag'),
    },
  };
}

function policiesOf(iam: Iam, { sessionPolicies }: Principal, entity: Role | User): Subject['policies'] {
  const parse = (documents: string[]): Statement[] =>
    documents.flatMap((text) => statementsOf(JSON.parse(text) as JsonObject));
  const managed = (arns: string[]): string[] =>
    arns.flatMap((arn) => iam.policies.findByArn(arn) ?? []).map((policy) => versionOf(policy).document);
  const groups = 'groupNames' in entity ? entity.groupNames.map((name) => iam.groups.get(name)) : [];
  return {
    identity: parse(
      [entity, ...groups].flatMap((holder) => [
        ...holder.inlinePolicies.map((policy) => policy.document),
        ...managed(holder.attachedPolicyArns),
      ]),
    ),
    boundary: entity.boundaryArn === undefined ? undefined : parse(managed([entity.boundaryArn])),
    session: sessionPolicies && parse([sessionPolicies.document ?? '{}', ...managed(sessionPolicies.arns)]),
  };
}
