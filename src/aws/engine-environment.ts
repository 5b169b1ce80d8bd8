import type { Egress } from '../egress/egress.ts';
import type { Clock } from '../engine/clock.ts';
import { ResourceFailure } from '../engine/contract.ts';
import type { Environment } from '../engine/environment.ts';
import { ApiError } from '../lib/api-error.ts';
import { isJsonObject } from '../lib/json.ts';
import { parseJson } from '../lib/json-text.ts';
import type { DynamicReference } from '../template/dynamic-references.ts';
import { readTemplateUrl } from './cloudformation/template-urls.ts';
import {
  authorizeParameterRead,
  authorizeReference,
  authorizeStep,
  authorizeTemplateRead,
  authorizeTransform,
} from './deployer.ts';
import { slownessOf } from './ec2/guest-kind.ts';
import { trustsService } from './iam/policy/evaluate.ts';
import { handlerFor, permissionsFor } from './resource-types.ts';
import type { Services } from './services.ts';

/** Connects the engine to the services. */
export function engineEnvironment(
  services: Services,
  egress: Egress,
  clock: Clock,
  options: { boot: boolean },
): Environment {
  const { context, ec2, iam, sns, ssm } = services;
  return {
    store: context.store,
    clock,
    slownessOf: (stackId) => Math.max(1, ...ec2.instances.ofStack(stackId).map(slownessOf)),
    accountId: context.accountId,
    log: (message) => context.log(message),
    services,
    handlerFor: (type, recorded) => handlerFor(type, options, recorded),
    authorize: async (deployer, resource, step) =>
      authorizeStep(services, deployer, await permissionsFor(resource.type), resource, step),
    authorizeTransform: (deployer, region, name) => authorizeTransform(services, deployer, region, name),
    account: (region, deployer) => ({
      ssmParameter(name) {
        if (deployer) authorizeParameterRead(services, deployer, region, name);
        return ssm.find(region, name);
      },
      // Asked only when needed: the first look at a region's network makes its default VPC.
      exists: (type, value) =>
        type === 'AWS::Route53::HostedZone::Id'
          ? services.route53.find(value) !== undefined
          : ec2.parameterLookups(region).exists(type, value),
      describe: (type, value, attribute) => ec2.parameterLookups(region).describe(type, value, attribute),
      all: (type) => ec2.parameterLookups(region).all(type),
    }),
    readUrl: async (url, deployer) => {
      if (deployer) authorizeTemplateRead(services, deployer, url);
      return readTemplateUrl(url, services.s3, egress);
    },
    resolveDynamicReference: (region, reference, deployer) => {
      if (deployer) authorizeReference(services, deployer, region, reference);
      return reference.service === 'secretsmanager'
        ? readSecret(services, region, reference)
        : readParameter(services, region, reference);
    },
    runMacro: async (stack, call) =>
      (await import('./cloudformation/macros/run-macro.ts')).runMacro(services, stack, call),
    canAssumeRole: (roleArn) => {
      const role = iam.roles.findByArn(roleArn);
      return role !== undefined && trustsService(role.trustPolicy, 'cloudformation', context.accountId);
    },
    hasTopic: (topicArn) => sns.hasTopic(topicArn),
    publish: (topicArn, message) => void sns.publish(topicArn, message),
  };
}

type SecretReference = Extract<DynamicReference, { service: 'secretsmanager' }>;

function readParameter(
  { ssm }: Services,
  region: string,
  reference: Exclude<DynamicReference, SecretReference>,
): string {
  const name = reference.version === undefined ? reference.name : `${reference.name}:${reference.version}`;
  const parameter = ssm.find(region, name);
  if (!parameter) throw unresolved(`Parameters: [${reference.service}:${name}] cannot be found.`);
  const secure = parameter.type === 'SecureString';
  if (secure === (reference.service === 'ssm-secure')) return parameter.value;
  throw unresolved(
    secure
      ? `Non-secure ssm prefix was used for secure parameter ${name}`
      : `Secure ssm-secure prefix was used for non-secure parameter ${name}`,
  );
}

function readSecret({ secrets }: Services, region: string, reference: SecretReference): string {
  let text: string;
  try {
    text = secrets.reveal(region, reference);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    throw unresolved(`${error.message} (Service: AWSSecretsManager; Status Code: 400; Error Code: ${error.code})`);
  }
  if (reference.jsonKey === undefined) return text;
  const document = parseJson(text);
  if (document === undefined) throw unresolved('Could not parse SecretString JSON');
  const value =
    isJsonObject(document) && Object.hasOwn(document, reference.jsonKey) ? document[reference.jsonKey] : undefined;
  if (value === undefined) throw unresolved('Could not find a value associated with JSONKey in SecretString');
  return typeof value === 'string' ? value : JSON.stringify(value);
}

function unresolved(reason: string): ResourceFailure {
  return new ResourceFailure(reason, { rule: 'dynamic-reference', path: ['Properties'] });
}
