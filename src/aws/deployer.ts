import { denialOf } from '../api/auth/authorize.ts';
import { type Deployer, MissingPermission, type Resource, ResourceFailure, type Step } from '../engine/contract.ts';
import { type ApiError, validationError } from '../lib/api-error.ts';
import { parseJsonObject } from '../lib/json-text.ts';
import { arn, partitionOf } from '../lib/regions.ts';
import type { DynamicReference } from '../template/dynamic-references.ts';
import { type Need, Needs, type Permissions } from './common/resources/permissions.ts';
import { tagConditionKeys } from './common/tags.ts';
import { type AccessRequest, decide } from './iam/access.ts';
import { type Principal, sessionOf } from './iam/identity.ts';
import { effectiveGrants } from './s3/acls.ts';
import { bucketArn } from './s3/buckets.ts';
import type { Bucket } from './s3/model.ts';
import type { Services } from './services.ts';

// This file authorises what CloudFormation does for a stack's service role or caller.

export const CLOUDFORMATION = 'cloudformation.amazonaws.com';

/** CloudFormation forwards every call, a service role's too, from addresses of its own. */
export const VIA_CLOUDFORMATION = {
  'aws:ViaAWSService': 'true',
  'aws:CalledVia': [CLOUDFORMATION],
  'aws:CalledViaFirst': CLOUDFORMATION,
  'aws:CalledViaLast': CLOUDFORMATION,
  'aws:SourceIp': undefined,
};

/** These global services are called in one region, whichever region the stack is in. */
const GLOBAL_ACTION = /^(iam|route53):/;
const GLOBAL_REGIONS = new Map([
  ['aws', 'us-east-1'],
  ['aws-us-gov', 'us-gov-west-1'],
]);

/** IAM's keys guard against making an administrator, so only these two of them are ever assumed. */
const UNCERTAIN_IAM_KEYS = ['iam:passedtoservice', 'iam:associatedresourcearn'];

interface Denial {
  need: Need;
  refusal: ApiError;
  explicit: boolean;
}

/** Throws unless the deployer may make every call of a step. A recorded type has no `permissions`. */
export function authorizeStep(
  services: Services,
  deployer: Deployer,
  permissions: Permissions<unknown> | undefined,
  resource: Resource<unknown>,
  step: Step,
): void {
  const warn = (message: string): void => {
    if (step.action !== 'delete')
      resource.notice({ kind: 'lenient', name: 'deployer-permissions', message, path: ['Type'] });
  };
  if (!permissions) {
    // Whoever may do anything in the type's service needs no warning.
    const anything = { action: `${resource.type.split('::')[1]}:*`, target: { arn: '*' } };
    if (check(services, deployer, resource.stack.region, anything))
      warn(`The permissions that ${resource.type} needs of ${deployer.arn} are not checked.`);
    return;
  }
  const needs = new Needs(resource, step, services, permissions.tagProperty);
  permissions[step.action](needs);
  const assumed = new Set<string>();
  const denials = needs.list.flatMap((need) => check(services, deployer, needs.region, need, assumed) ?? []);
  const [first] = denials;
  if (first) {
    const { property } = first.need;
    const path = property !== undefined && property in (resource.properties as object) ? ['Properties', property] : [];
    throw new MissingPermission(first.refusal, explain(services, deployer, denials), path);
  }
  if (assumed.size > 0)
    warn(
      `The policies of ${deployer.arn} test ${[...assumed].join(', ')}, which has no value here, and were taken to allow this.`,
    );
}

/** Authorises the reading of a parameter of type `AWS::SSM::Parameter::Value`. */
export function authorizeParameterRead(services: Services, deployer: Deployer, region: string, name: string): void {
  const denial = check(services, deployer, region, parameterRead(services, region, name));
  if (denial) throw new MissingPermission(validationError(wrapped(denial)), explain(services, deployer, [denial]));
}

export function authorizeTransform(services: Services, deployer: Deployer, region: string, name: string): void {
  const need = transformUse(services, region, name);
  const denial = need && check(services, deployer, region, need);
  if (denial) throw new MissingPermission(denial.refusal, explain(services, deployer, [denial]));
}

/** Using one of AWS's transforms counts as making a change set of it, and using a macro as invoking its function. */
function transformUse({ macros, lambda }: Services, region: string, name: string): Need | undefined {
  if (name.startsWith('AWS::')) {
    const resource = `transform/${name.slice('AWS::'.length)}`;
    return {
      action: 'cloudformation:CreateChangeSet',
      target: { arn: arn({ service: 'cloudformation', region, account: 'aws', resource }) },
    };
  }
  const macro = macros.get(region, name);
  return (
    macro && { action: 'lambda:InvokeFunction', target: { arn: lambda.functions.arnOf(region, macro.FunctionName) } }
  );
}

export function authorizeReference(
  services: Services,
  deployer: Deployer,
  region: string,
  reference: DynamicReference,
): void {
  const need =
    reference.service === 'secretsmanager'
      ? secretRead(services, region, reference)
      : parameterRead(services, region, reference.name);
  const denial = check(services, deployer, region, need);
  if (!denial) return;
  const explanation = explain(services, deployer, [denial]);
  throw new ResourceFailure(wrapped(denial), { rule: 'missing-permission', explanation, path: ['Properties'] });
}

/** Authorises the reading of a nested stack's template or an included fragment, if it is in one of our buckets. */
export function authorizeTemplateRead(services: Services, deployer: Deployer, url: string): void {
  const { s3 } = services;
  const address = s3.addressAt(url);
  const bucket = address && s3.buckets.find(address.bucket);
  if (!address || !bucket) return;
  const content = s3.versions.find(address)?.content;
  const denial = check(services, deployer, bucket.region, {
    action: address.versionId === undefined ? 's3:GetObject' : 's3:GetObjectVersion',
    target: { arn: `${bucketArn(bucket)}/${address.key}`, policy: bucket.policy },
    keys: tagConditionKeys(content?.tags, 's3:ExistingObjectTag'),
  });
  if (!denial || (!denial.explicit && content && isPublic(bucket, content.acl))) return;
  throw new MissingPermission(validationError('S3 error: Access Denied'), explain(services, deployer, [denial]));
}

function isPublic(bucket: Bucket, acl: string): boolean {
  return effectiveGrants(bucket, acl).some(
    ({ group, permission }) => permission === 'READ' && group.startsWith('global/'),
  );
}

function parameterRead({ ssm }: Services, region: string, name: string): Need {
  const target = { arn: ssm.arnOf(region, name), tags: ssm.findParameter(region, name)?.tags ?? [] };
  return { action: 'ssm:GetParameters', target };
}

function secretRead(
  { secrets }: Services,
  region: string,
  reference: DynamicReference & { service: 'secretsmanager' },
): Need {
  const { secretId } = reference;
  const secret = secrets.find(region, secretId);
  const id = secret?.arn ?? (secretId.startsWith('arn:') ? secretId : secrets.newArn(region, secretId));
  return {
    action: 'secretsmanager:GetSecretValue',
    target: { arn: id, tags: secret?.tags ?? [], policy: secret?.resourcePolicy },
    keys: { 'secretsmanager:SecretId': id },
  };
}

/** Words a denial as CloudFormation passes on those that come from outside a resource's handler. */
function wrapped({ need, refusal }: Denial): string {
  const service = need.action.startsWith('ssm:') ? 'AmazonSSM' : 'AWSSecretsManager';
  return `${refusal.message} (Service: ${service}; Status Code: ${refusal.status}; Error Code: ${refusal.code})`;
}

/** A role that has been deleted gives a principal with no policies. */
function principalOf({ iam }: Services, deployer: Deployer): Principal {
  if (deployer.kind === 'principal') return deployer;
  const role = iam.roles.findByArn(deployer.arn);
  return role ? sessionOf(role, 'AWSCloudFormation') : { kind: 'principal', arn: deployer.arn, userId: '' };
}

/** Decides one call. The keys that it was allowed only by assuming are added to `assumed`. */
function check(
  services: Services,
  deployer: Deployer,
  region: string,
  need: Need,
  assumed?: Set<string>,
): Denial | undefined {
  const principal = principalOf(services, deployer);
  const request = requestOf(need, region);
  const rootArn = arn({ service: 'iam', account: services.context.accountId, resource: 'root', partitionFrom: region });
  if (decide(services.iam, principal, request, rootArn).allowed) return undefined;
  const isUnknown = (key: string): boolean => {
    const unknown = isUnknownKey(need, key);
    if (unknown) assumed?.add(key);
    return unknown;
  };
  const decision = decide(services.iam, principal, { ...request, isUnknown }, rootArn);
  if (decision.allowed) return undefined;
  if (
    need.alternative &&
    !check(services, deployer, region, { ...need, action: need.alternative, alternative: undefined }, assumed)
  )
    return undefined;
  return { need, refusal: need.refusal ?? denialOf(principal.arn, request, decision), explicit: decision.explicit };
}

function requestOf({ action, target, keys }: Need, region: string): AccessRequest {
  const globalRegion = GLOBAL_ACTION.test(action) ? GLOBAL_REGIONS.get(partitionOf(region)) : undefined;
  return {
    action,
    resource: target.arn,
    resourcePolicy: parseJsonObject(target.policy ?? ''),
    context: {
      ...VIA_CLOUDFORMATION,
      'aws:RequestedRegion': globalRegion ?? region,
      'aws:SecureTransport': 'true',
      'aws:UserAgent': CLOUDFORMATION,
      ...tagConditionKeys(target.tags, 'aws:ResourceTag', `${action.split(':')[0]}:ResourceTag`),
      ...keys,
    },
  };
}

/** Says whether AWS may give this lower-case key a value that the declaration does not. */
function isUnknownKey({ action, target, keys = {} }: Need, key: string): boolean {
  const [service] = action.split(':');
  if (Object.keys(keys).some((name) => name.toLowerCase() === key)) return false;
  if (key.startsWith('aws:resourcetag/') || key.startsWith(`${service}:resourcetag/`)) return target.tags === undefined;
  if (service === 'iam') return action === 'iam:PassRole' && UNCERTAIN_IAM_KEYS.includes(key);
  return key.startsWith(`${service}:`);
}

/** Names all that is missing, where AWS names only the first. */
function explain(services: Services, deployer: Deployer, denials: Denial[]): string {
  const who =
    deployer.kind === 'service-role'
      ? `The stack's service role, ${deployer.arn},`
      : `The stack has no service role, and its caller, ${deployer.arn},`;
  if (!services.iam.entityOf(principalOf(services, deployer))) return `${who} has been deleted.`;
  const calls = denials.map(
    ({ need, explicit }) => `${need.action} on ${need.target.arn}${explicit ? ' (a Deny forbids it)' : ''}`,
  );
  return `${who} needs ${[...new Set(calls)].join(', and ')}.`;
}
