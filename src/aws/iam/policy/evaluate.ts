import type { Json, JsonObject } from '../../../lib/json.ts';
import { conditionContext, conditionHolds } from './conditions.ts';
import { principalsOf, type Statement, statementsOf, textsOf } from './statements.ts';
import { type Context, isLike } from './wildcards.ts';

// This file decides whether a set of policies allows a request.

export interface Policies {
  identity: Statement[];
  boundary?: Statement[] | undefined;
  session?: Statement[] | undefined;
  resource?: Statement[] | undefined;
  endpoint?: Statement[] | undefined;
}

export interface Request {
  action: string;
  resource: string;
  /** The caller is undefined when the request is not signed. `roleArn` is that of a session's role. */
  caller: { arn: string; roleArn: string | undefined; accountId: string } | undefined;
  context: Context;
  /** Says, by lower-case name, which keys AWS may supply and we cannot. A test of one goes in the caller's favour. */
  isUnknown?: ((key: string) => boolean) | undefined;
}

/** A denial names the kind of policy that denied the request, or that failed to allow it. */
export type Decision = { allowed: true } | { allowed: false; explicit: boolean; by: keyof Policies };

/** How closely a resource policy names the caller, which decides what else has to allow the request. */
type Reach = 'caller' | 'role' | 'account';

function applies(statement: Statement, { action, resource, context, isUnknown }: Omit<Request, 'caller'>): boolean {
  const variables = statement.variables ? context : undefined;
  const covers = (element: string, matches: (pattern: string) => boolean): boolean =>
    statement[element] === undefined
      ? !textsOf(statement[`Not${element}`]).some(matches)
      : textsOf(statement[element]).some(matches);
  return (
    covers('Action', (pattern) => isLike(action.toLowerCase(), pattern.toLowerCase())) &&
    covers('Resource', (pattern) => isLike(resource, pattern, variables)) &&
    conditionHolds(statement.Condition, context, variables, (key) =>
      isUnknown?.(key) ? statement.Effect === 'Allow' : undefined,
    )
  );
}

function reachOf(element: Json | undefined, caller: Request['caller']): Reach | undefined {
  const named = principalsOf(element, 'AWS');
  if (named.includes('*')) return 'caller';
  if (!caller) return undefined;
  if (named.includes(caller.arn)) return 'caller';
  if (caller.roleArn !== undefined && named.includes(caller.roleArn)) return 'role';
  return named.some((each) => each === caller.accountId || each.endsWith(`:iam::${caller.accountId}:root`))
    ? 'account'
    : undefined;
}

function reaches(statement: Statement, { caller }: Request): Reach | undefined {
  if (statement.NotPrincipal === undefined) return reachOf(statement.Principal, caller);
  const exempted = reachOf(statement.NotPrincipal, caller);
  // A NotPrincipal that names the account exempts the account's own keys, but none of its users or roles.
  return exempted === undefined || (exempted === 'account' && !caller?.arn.endsWith(':root')) ? 'caller' : undefined;
}

/** Applies AWS's evaluation logic for a request within one account. */
export function evaluate(request: Request, policies: Policies): Decision {
  const matching = (kind: keyof Policies, effect: string): Statement[] =>
    (policies[kind] ?? []).filter(
      (statement) =>
        statement.Effect === effect &&
        applies(statement, request) &&
        ((kind !== 'resource' && kind !== 'endpoint') || reaches(statement, request)),
    );
  const denier = (['identity', 'resource', 'boundary', 'session', 'endpoint'] as const).find(
    (kind) => matching(kind, 'Deny').length > 0,
  );
  if (denier) return { allowed: false, explicit: true, by: denier };
  if (policies.endpoint && matching('endpoint', 'Allow').length === 0)
    return { allowed: false, explicit: false, by: 'endpoint' };

  const granted = matching('resource', 'Allow').map((statement) => reaches(statement, request));
  if (granted.includes('caller')) return { allowed: true };
  // Unlike other resource policies, a role's trust policy and a key's policy have to agree.
  const mustAgree = request.action.startsWith('sts:') || (request.action.startsWith('kms:') && policies.resource);
  if (mustAgree && granted.length === 0) return { allowed: false, explicit: false, by: 'resource' };
  const needed: (keyof Policies)[] = granted.includes('role')
    ? ['boundary', 'session']
    : ['identity', 'boundary', 'session'];
  const lacking = needed.find((kind) => policies[kind] && matching(kind, 'Allow').length === 0);
  return lacking ? { allowed: false, explicit: false, by: lacking } : { allowed: true };
}

/** Says whether one of the chosen statements allows an action, if its conditions are met. */
export function grantsAction(
  policy: JsonObject,
  action: string,
  resource: string,
  isChosen: (statement: Statement) => boolean,
): boolean {
  const request = { action, resource, context: conditionContext({}), isUnknown: () => true };
  return statementsOf(policy).some(
    (statement) => statement.Effect === 'Allow' && isChosen(statement) && applies(statement, request),
  );
}

/** Says whether a role lets one of AWS's services, such as `ec2`, assume it on the account's behalf. */
export function trustsService(trustPolicy: string, service: string, accountId: string): boolean {
  const request = {
    action: 'sts:AssumeRole',
    resource: '*',
    context: conditionContext({ 'aws:SourceAccount': accountId }),
  };
  const names = ['*', `${service}.amazonaws.com`, `${service}.amazonaws.com.cn`];
  const effects = statementsOf(JSON.parse(trustPolicy) as JsonObject)
    .filter(
      (statement) =>
        applies(statement, request) &&
        principalsOf(statement.Principal, 'Service').some((each) => names.includes(each)),
    )
    .map((statement) => statement.Effect);
  return effects.includes('Allow') && !effects.includes('Deny');
}
