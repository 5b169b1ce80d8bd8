import { ApiError } from '../../lib/api-error.ts';
import { isJsonObject, type Json, type JsonObject, listOf } from '../../lib/json.ts';
import { parseJsonObject } from '../../lib/json-text.ts';
import type { Iam } from '../iam/iam.ts';
import { isOperator } from '../iam/policy/conditions.ts';
import { principalsOf } from '../iam/policy/statements.ts';

const MAX_POLICY_BYTES = 20 * 1024;
const OBJECT_ACTION = /^s3:(?:(?:Get|Put|Delete|Restore)Object(?!LockConfiguration)\w*|AbortMultipartUpload)$/i;
const BUCKET_ACTION = /^s3:(?:List|Get|Put|Delete)Bucket\w*$/i;
/** A condition that pins one of these to fixed values keeps a statement for everyone from counting as public. */
const NARROWING_KEY =
  /^(?:aws:(?:Principal(?:OrgID|OrgPaths|Account|Arn)|Source(?:Arn|Vpc|Vpce|Owner|Account|Ip|OrgID)|userid)|s3:DataAccessPoint(?:Arn|Account))$/i;

export function checkBucketPolicy(policy: string, bucketArn: string): void {
  for (const statement of checkedStatements(policy)) checkStatement(statement, bucketArn);
  if (Buffer.byteLength(JSON.stringify(JSON.parse(policy))) > MAX_POLICY_BYTES) {
    throw malformed(`Normalized policy document exceeds the maximum allowed size of ${MAX_POLICY_BYTES} bytes`);
  }
}

/** A role or user of this account must exist before a policy can name it. AWS makes service-linked roles unasked. */
export function checkPrincipals(policy: string, iam: Iam): void {
  const own = new RegExp(`:iam::${iam.context.accountId}:(role|user)/(?!aws-service-role/)`);
  for (const name of checkedStatements(policy).flatMap(({ Principal }) => principalsOf(Principal, 'AWS'))) {
    const kind = own.exec(name)?.[1] as 'role' | 'user' | undefined;
    if (kind ? iam.holders(kind).findByArn(name) : /^(\*|\d{12}|arn:[^*]+)$/.test(name)) continue;
    throw malformed(
      'Invalid principal in policy',
      `${name} is not an account, or the ARN of a role or user that exists.`,
    );
  }
}

export function isPublicPolicy(policy: string): boolean {
  return checkedStatements(policy).some(({ Effect, Principal, NotPrincipal, Condition }) => {
    const everyone = principalsOf(Principal, 'AWS').includes('*');
    return Effect === 'Allow' && (everyone || NotPrincipal !== undefined) && !narrows(Condition);
  });
}

function narrows(condition: Json | undefined): boolean {
  return Object.entries(isJsonObject(condition) ? condition : {}).some(
    ([operator, tests]) =>
      !/Not|IfExists|Null|ForAllValues/.test(operator) &&
      Object.entries(isJsonObject(tests) ? tests : {}).some(
        ([key, values]) => NARROWING_KEY.test(key) && listOf(values).every(isFixed),
      ),
  );
}

function isFixed(value: Json): boolean {
  if (typeof value !== 'string') return true;
  // An ARN may end in a wildcard once it has named its account.
  return /^arn:[^:]*:[^:]*:[^:]*:\d{12}:/.test(value) || !/[*?]|\$\{|\/0$/.test(value);
}

function checkStatement(statement: JsonObject, bucketArn: string): void {
  const { Effect } = statement;
  if (Effect === undefined) throw malformed('Missing required field Effect');
  if (Effect !== 'Allow' && Effect !== 'Deny') {
    throw malformed(`Invalid effect: ${typeof Effect === 'string' ? Effect : JSON.stringify(Effect)}`);
  }
  const required = (field: string): Json[] => {
    const values = listOf(statement[field] ?? statement[`Not${field}`]);
    if (values.length === 0) throw malformed(`Missing required field ${field}`);
    return values;
  };
  if (!required('Principal').every((principal) => principal === '*' || isJsonObject(principal))) {
    throw malformed('Invalid policy syntax.');
  }
  const operator = Object.keys(statement.Condition ?? {}).find((name) => !isOperator(name));
  if (operator !== undefined) throw malformed(`Invalid Condition type : ${operator}`);
  const actions = required('Action');
  if (!actions.every((action): action is string => typeof action === 'string' && /^(\*|s3:[\w*?]+)$/i.test(action))) {
    throw malformed('Policy has invalid action');
  }
  const resources = required('Resource');
  const isObjects = (resource: Json): boolean => typeof resource === 'string' && resource.startsWith(`${bucketArn}/`);
  if (!resources.every((resource) => resource === bucketArn || isObjects(resource))) {
    throw malformed('Policy has invalid resource', `Each Resource must be ${bucketArn} or start with ${bucketArn}/.`);
  }
  const misses = (action: string): boolean =>
    (OBJECT_ACTION.test(action) && !resources.some(isObjects)) ||
    (BUCKET_ACTION.test(action) && !resources.includes(bucketArn));
  if (statement.Action !== undefined && statement.Resource !== undefined && actions.some(misses)) {
    throw malformed(
      'Action does not apply to any resource(s) in statement',
      `Actions on objects need a Resource such as ${bucketArn}/*, and actions on the bucket need ${bucketArn}.`,
    );
  }
}

function checkedStatements(policy: string): JsonObject[] {
  if (!policy.startsWith('{')) throw malformed("Policies must be valid JSON and the first byte must be '{'");
  const document = parseJsonObject(policy);
  if (!document) throw malformed('This policy contains invalid Json');
  if (document.Statement === undefined) throw malformed('Missing required field Statement');
  const statements = listOf(document.Statement);
  if (statements.length === 0) throw malformed('Could not parse the policy: Statement is empty!');
  if (!statements.every(isJsonObject)) throw malformed('Invalid policy syntax.');
  return statements;
}

function malformed(message: string, explanation?: string): ApiError {
  return new ApiError('MalformedPolicy', message, { explanation });
}
