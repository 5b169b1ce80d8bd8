import { isJsonObject, type Json, type JsonObject, listOf } from '../../../lib/json.ts';
import { parseJsonObject } from '../../../lib/json-text.ts';
import { checkLimits } from '../../common/constraints.ts';
import { INVALID, malformedPolicy } from '../errors.ts';
import { isOperator } from './conditions.ts';
import { textsOf } from './statements.ts';
import { isLike } from './wildcards.ts';

// This file checks that a policy document is well formed, and refuses it in IAM's words.

export type PolicyUse = 'inline' | 'managed' | 'trust' | 'resource';

const DOCUMENT_KEYS = /^(Version|Id|Statement)$/;
const STATEMENT_KEYS = /^(Sid|Effect|Condition|(Not)?(Principal|Action|Resource))$/;
const TRUST_ACTIONS = [
  'AssumeRole',
  'AssumeRoleWithSAML',
  'AssumeRoleWithWebIdentity',
  'TagSession',
  'SetSourceIdentity',
  'SetContext',
];
const PRINCIPALS = new Map([
  [
    'AWS',
    /^(\*|\d{12}|arn:aws[a-z-]*:(iam|sts)::(\d{12}|cloudfront):(root|(user|role|assumed-role|federated-user)\/[^*]+))$/,
  ],
  ['Service', /^[a-z0-9][a-z0-9.-]*\.(amazonaws\.com(\.cn)?|amazon\.com|aws\.internal)$/],
  ['Federated', /./],
  ['CanonicalUser', /^[0-9a-f]+$/],
]);

/** Measures a policy. Quotas do not count white space. */
export function policySize(document: string): number {
  return document.replace(/\s/g, '').length;
}

/** Throws AWS's syntax error. Its message does not say what is wrong, so the explanation does. */
function syntaxError(explanation: string): never {
  throw malformedPolicy('Syntax errors in policy.', explanation);
}

/** Refuses a document that AWS would refuse for this use, and returns its statements. */
export function checkPolicy(text: string, use: PolicyUse): JsonObject[] {
  checkLimits(INVALID, 'policyDocument', text, { min: 1, max: 131_072, secret: true });
  const foreign = /[^\t\n\r\x20-\xff]/u.exec(text)?.[0].codePointAt(0);
  if (foreign !== undefined) {
    const code = foreign.toString(16).toUpperCase().padStart(4, '0');
    syntaxError(`A policy may hold only Latin-1 text, and this one has the character U+${code}.`);
  }
  const document = parseJsonObject(text);
  if (!document && use === 'trust') throw malformedPolicy('This policy contains invalid Json');
  if (!document) syntaxError('The policy is not a JSON object.');
  checkKeys(document, DOCUMENT_KEYS, use);
  const { Version = '2008-10-17' } = document;
  if (Version !== '2012-10-17' && Version !== '2008-10-17')
    syntaxError('Version must be "2012-10-17". It names the language, and is not a date of your own.');
  const statements = listOf(document.Statement);
  if (statements.length === 0 || !statements.every(isJsonObject))
    syntaxError('Statement must hold one or more objects.');
  for (const statement of statements) checkStatement(statement, use);
  if (use === 'managed' && Version !== '2012-10-17')
    throw malformedPolicy('Policy document must be version 2012-10-17 or greater.');
  const sids = statements.flatMap((statement) => textsOf(statement.Sid)).filter(Boolean);
  if (new Set(sids).size < sids.length) throw malformedPolicy('Statement IDs (SID) in a single policy must be unique.');
  if (use !== 'resource' && !sids.every((sid) => /^[0-9A-Za-z]*$/.test(sid))) {
    throw malformedPolicy(
      'Statement IDs (SID) must be alpha-numeric. Check that your input satisfies the regular expression [0-9A-Za-z]*',
    );
  }
  return statements;
}

function checkKeys(object: JsonObject, known: RegExp, use: PolicyUse): void {
  const unknown = Object.keys(object).find((key) => !known.test(key));
  if (unknown === undefined) return;
  if (use === 'trust') throw malformedPolicy(`Unknown field ${unknown}`);
  syntaxError(`"${unknown}" does not belong there.`);
}

/** Returns the strings under an element or under its `Not` form. */
function stringsOf(statement: JsonObject, element: string): string[] {
  const [plain, negated] = [statement[element], statement[`Not${element}`]];
  if (plain !== undefined && negated !== undefined)
    syntaxError(`A statement cannot have both ${element} and Not${element}.`);
  const values = listOf(plain === undefined ? negated : plain);
  if (!values.every((value) => typeof value === 'string'))
    syntaxError(`${element} must be a string or a flat list of strings.`);
  return values;
}

function checkStatement(statement: JsonObject, use: PolicyUse): void {
  checkKeys(statement, STATEMENT_KEYS, use);
  if (statement.Effect !== 'Allow' && statement.Effect !== 'Deny') syntaxError('Effect must be "Allow" or "Deny".');
  checkCondition(statement.Condition);
  const [actions, resources] = [stringsOf(statement, 'Action'), stringsOf(statement, 'Resource')];
  const principal = statement.Principal ?? statement.NotPrincipal;
  if (use === 'trust' || use === 'resource') checkPrincipal(principal, use);
  else if (principal !== undefined) throw malformedPolicy('Policy document should not specify a principal.');

  if (use === 'trust') return checkTrust(statement, actions);
  if (actions.length === 0) throw malformedPolicy('Policy statement must contain actions.');
  if (resources.length === 0) throw malformedPolicy('Policy statement must contain resources.');
  actions.forEach(checkAction);
  resources.forEach(checkResource);
}

function checkTrust(statement: JsonObject, actions: string[]): void {
  const prohibited = ['Resource', 'NotResource', 'NotPrincipal'].find((key) => key in statement);
  if (prohibited) throw malformedPolicy(`Has prohibited field ${prohibited}`);
  if (actions.length === 0) throw malformedPolicy('Missing required field Action');
  const isTrustAction = (pattern: string): boolean =>
    /^sts:/i.test(pattern) && TRUST_ACTIONS.some((name) => isLike(`sts:${name}`.toLowerCase(), pattern.toLowerCase()));
  if (!actions.every(isTrustAction))
    throw malformedPolicy('AssumeRole policy may only specify STS AssumeRole actions.');
}

function checkPrincipal(principal: Json | undefined, use: PolicyUse): void {
  if (principal === undefined) throw malformedPolicy('Missing required field Principal');
  if (principal === '*' && use === 'trust')
    throw malformedPolicy('AssumeRolepolicy contained an invalid principal: "STAR":"*".');
  if (principal === '*') return;
  if (!isJsonObject(principal)) syntaxError('Principal must be an object such as {"Service": "ec2.amazonaws.com"}.');
  for (const [type, values] of Object.entries(principal)) {
    const form = PRINCIPALS.get(type) ?? syntaxError(`"${type}" is not a type of principal.`);
    const names = textsOf(values);
    if (names.length < listOf(values).length) syntaxError(`${type} must be a string or a flat list of strings.`);
    const wrong = names.find((name) => !form.test(name));
    if (wrong !== undefined) throw malformedPolicy(`Invalid principal in policy: "${type.toUpperCase()}":"${wrong}"`);
  }
}

function checkAction(action: string): void {
  if (action === '*') return;
  const [vendor = '', ...rest] = action.split(':');
  if (rest.length === 0)
    throw malformedPolicy(
      'Actions/Conditions must be prefaced by a vendor, e.g., iam, sdb, ec2, etc.',
      `"${action}" has none.`,
    );
  if (rest.length > 1) throw malformedPolicy('Actions/Condition can contain only one colon.', `"${action}" has more.`);
  if (!/^[a-zA-Z0-9.-]+$/.test(vendor)) throw malformedPolicy(`Vendor ${vendor} is not valid`);
}

function checkResource(resource: string): void {
  if (resource === '*') return;
  // A variable's own colon does not separate fields.
  const fields = resource.replace(/\$\{[^${}]*\}/g, (variable) => (variable.includes('::') ? '$' : '*')).split(':');
  const [scheme, partition = '', service, region, ...rest] = fields;
  if (scheme !== 'arn' || service === undefined)
    throw malformedPolicy(`Resource ${resource} must be in ARN format or "*".`);
  if (fields.slice(0, 5).some((field) => field.includes('$'))) {
    throw malformedPolicy('The policy failed legacy parsing', `"${resource}" needs Fn::Sub around it.`);
  }
  if (!/^(\*|aws(\*|-cn|-us-gov|-iso(-[a-z])?|-eusc)?)$/.test(partition)) {
    throw malformedPolicy(`Partition "${partition}" is not valid for resource "${resource}".`);
  }
  if (rest.length < 2 && !resource.endsWith('*')) {
    throw malformedPolicy('The policy failed legacy parsing', `"${resource}" lacks some of an ARN's six fields.`);
  }
  if (!region || region === '*') return;
  if (service === 'iam') throw malformedPolicy(`IAM resource ${resource} cannot contain region information.`);
  if (service === 's3' && !/^(accesspoint|job|storage-lens|access-grants|async-request|\*)/.test(rest[1] ?? '*')) {
    throw malformedPolicy(`Resource ${resource} can not contain region information.`);
  }
}

function checkCondition(condition: Json | undefined): void {
  if (condition === undefined) return;
  if (!isJsonObject(condition)) syntaxError('Condition must be an object.');
  for (const [operator, tests] of Object.entries(condition)) {
    if (!isOperator(operator)) syntaxError(`"${operator}" is not a condition operator.`);
    if (!isJsonObject(tests) || Object.values(tests).some((values) => textsOf(values).length < listOf(values).length)) {
      syntaxError(`${operator} must map condition keys to values or flat lists of values.`);
    }
  }
}
