import type { Json, JsonObject } from '../../../protocol/json.ts';
import { conditionContext, conditionHolds } from './conditions.ts';
import { principalsOf, type Statement, statementsOf, textsOf } from './statements.ts';
import { type Context, isLike } from './wildcards.ts';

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
  /** Undefined when the request is not signed. `roleArn` is that of a session's role. */
  caller: { arn: string; roleArn: string | undefined; accountId: string } | undefined;
  context: Context;
}

/** A denial names the kind of policy that denied the request, or that failed to allow it. */
export type Decision = { allowed: true } | { allowed: false; explicit: boolean; by: keyof Policies };

/** How closely a resource policy names the caller, which decides what else has to allow the request. */
type Reach = 'caller' | 'role' | 'account';

function applies(statement: Statement, { action, resource, context }: Omit<Request, 'caller'>): boolean {
  const variables = statement.variables ? context : undefined;
  const covers = (element: string, matches: (pattern: string) => boolean): boolean =>
    statement[element] === undefined
      ? !textsOf(statement[`Not${element}`]).some(matches)
      : textsOf(statement[element]).some(matches);
  return (
    covers('Action', (pattern) => isLike(action.toLowerCase(), pattern.toLowerCase())) &&
    covers('Resource', (pattern) => isLike(resource, pattern, variables)) &&
    conditionHolds(statement.Condition, context, variables)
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
  const spared = reachOf(statement.NotPrincipal, caller);
  // Naming the account spares the account's own keys, and none of its users or roles.
  return spared === undefined || (spared === 'account' && !caller?.arn.endsWith(':root')) ? 'caller' : undefined;
}

/** AWS's evaluation logic for a request within one account. */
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
  // A role's trust policy is the one resource policy here that has to agree.
  if (request.action.startsWith('sts:') && granted.length === 0)
    return { allowed: false, explicit: false, by: 'resource' };
  const needed: (keyof Policies)[] = granted.includes('role')
    ? ['boundary', 'session']
    : ['identity', 'boundary', 'session'];
  const lacking = needed.find((kind) => policies[kind] && matching(kind, 'Allow').length === 0);
  return lacking ? { allowed: false, explicit: false, by: lacking } : { allowed: true };
}

/** Whether a role lets one of AWS's services, such as `ec2`, assume it on the account's behalf. */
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
