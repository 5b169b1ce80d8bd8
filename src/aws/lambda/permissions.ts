import type { JsonObject } from '../../lib/json.ts';
import { checkLimits } from '../common/constraints.ts';
import { conditionContext, conditionHolds } from '../iam/policy/conditions.ts';
import { principalsOf } from '../iam/policy/statements.ts';
import { conflict, invalid } from './errors.ts';
import { LATEST, type LambdaFunction, type Target } from './model.ts';

/** What AddPermission and the resource type both call a statement's parts. */
export interface Grant {
  Action?: string;
  Principal?: string;
  SourceArn?: string;
  SourceAccount?: string;
  PrincipalOrgID?: string;
  FunctionUrlAuthType?: string;
}

/** The function, each version and each alias has a policy of its own. Gives undefined for one with no statement. */
export function policyOf({ fn, arn }: Target): JsonObject | undefined {
  const Statement = fn.permissions.filter(({ Resource }) => Resource === arn);
  return Statement.length > 0 ? { Version: '2012-10-17', Id: 'default', Statement } : undefined;
}

export function withPermission({ fn, arn }: Target, Sid: string, grant: Grant): LambdaFunction {
  const { Action = '', Principal = '', SourceArn, SourceAccount, PrincipalOrgID, FunctionUrlAuthType } = grant;
  checkLimits('ValidationException', 'statementId', Sid, { min: 1, max: 100, pattern: '([a-zA-Z0-9-_.]+)' });
  checkLimits('ValidationException', 'action', Action, { pattern: '(lambda:[*]|lambda:[a-zA-Z]+|[*])' });
  if (arn.endsWith(`:${LATEST}`)) throw invalid('We currently do not support adding policies for $LATEST.');
  if (fn.permissions.some((each) => each.Sid === Sid && each.Resource === arn)) {
    throw conflict(
      `The statement id (${Sid}) provided already exists. Please provide a new statement id, or remove the existing statement.`,
    );
  }
  const equal = Object.entries({
    'AWS:SourceAccount': SourceAccount,
    'aws:PrincipalOrgID': PrincipalOrgID,
    'lambda:FunctionUrlAuthType': FunctionUrlAuthType,
  }).filter((entry): entry is [string, string] => entry[1] !== undefined);
  const Condition = {
    ...(equal.length > 0 && { StringEquals: Object.fromEntries(equal) }),
    ...(SourceArn && { ArnLike: { 'AWS:SourceArn': SourceArn } }),
  };
  const statement = { Sid, Effect: 'Allow', Principal: principalOf(Principal, arn), Action, Resource: arn };
  const conditional = Object.keys(Condition).length > 0 ? { ...statement, Condition } : statement;
  return { ...fn, permissions: [...fn.permissions, conditional] };
}

export function withoutPermission({ fn, arn }: Target, Sid: string): LambdaFunction {
  return { ...fn, permissions: fn.permissions.filter((each) => each.Sid !== Sid || each.Resource !== arn) };
}

export function policyAllowsService(
  { fn, arn }: Target,
  service: string,
  source: { sourceArn: string; sourceAccount: string },
): boolean {
  const context = conditionContext({ 'aws:SourceArn': source.sourceArn, 'aws:SourceAccount': source.sourceAccount });
  return fn.permissions.some(
    ({ Resource, Action, Principal, Condition }) =>
      Resource === arn &&
      /^(\*|lambda:(\*|InvokeFunction))$/i.test(Action as string) &&
      (Principal === '*' || principalsOf(Principal, 'Service').includes(service)) &&
      conditionHolds(Condition, context, undefined, () => undefined),
  );
}

function principalOf(principal: string, functionArn: string): string | JsonObject {
  if (principal === '*') return principal;
  if (/^\d{12}$/.test(principal)) return { AWS: `arn:${functionArn.split(':')[1]}:iam::${principal}:root` };
  if (principal.startsWith('arn:')) return { AWS: principal };
  if (/\.(amazonaws\.com(\.cn)?|amazon\.com|aws\.internal)$/.test(principal)) return { Service: principal };
  throw invalid('The provided principal was invalid. Please check the principal and try again.');
}
