import { parseJsonObject } from '../../lib/json-text.ts';
import { conditionContext } from '../iam/policy/conditions.ts';
import { evaluate } from '../iam/policy/evaluate.ts';
import { principalsOf, statementsOf } from '../iam/policy/statements.ts';

/** A call that one of AWS's services makes on behalf of a topic or a bucket. */
export interface ServiceCall {
  service: 'sns' | 's3';
  sourceArn: string;
  accountId: string;
  action: string;
  resource: string;
}

/** Says whether the policy of a queue or a topic lets the service in. Without a policy nothing does. */
export function allowsService(policy: string | undefined, call: ServiceCall): boolean {
  const { service, sourceArn, accountId, action, resource } = call;
  const name = `${service}.amazonaws.com`;
  const statements = statementsOf(parseJsonObject(policy ?? '') ?? {}).map((statement) =>
    principalsOf(statement.Principal, 'Service').includes(name) ? { ...statement, Principal: '*' } : statement,
  );
  const context = conditionContext({
    'aws:SourceArn': sourceArn,
    'aws:SourceAccount': accountId,
    'aws:SourceOwner': accountId,
    'aws:SecureTransport': 'true',
    'aws:PrincipalIsAWSService': 'true',
    'aws:PrincipalServiceName': name,
  });
  return evaluate({ action, resource, caller: undefined, context }, { identity: [], resource: statements }).allowed;
}
