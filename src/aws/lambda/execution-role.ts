import { decide } from '../iam/access.ts';
import type { Iam } from '../iam/iam.ts';
import { type Principal, sessionOf } from '../iam/identity.ts';
import { trustsService } from '../iam/policy/evaluate.ts';

/** Gives the session that a function runs as, if its role exists and trusts Lambda. */
export function executionSession(iam: Iam, roleArn: string, functionName: string): Principal | undefined {
  const role = iam.roles.findByArn(roleArn);
  const isTrusted = role && trustsService(role.trustPolicy, 'lambda', iam.context.accountId);
  return isTrusted ? sessionOf(role, functionName) : undefined;
}

/** Decides a call that Lambda itself makes with a function's role. */
export function roleAllows(iam: Iam, session: Principal, region: string, action: string, resource: string): boolean {
  const rootArn = session.arn.replace(/:sts::(\d+):.*/, ':iam::$1:root');
  return decide(iam, session, { action, resource, context: { 'aws:RequestedRegion': region } }, rootArn).allowed;
}
