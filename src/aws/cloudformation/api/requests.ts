import type { Parameter, RollbackConfiguration, RollbackTrigger, Tag } from '@aws-sdk/client-cloudformation';
import { authorize } from '../../../api/auth/authorize.ts';
import type { Call } from '../../../api/call.ts';
import type { Deployer } from '../../../engine/contract.ts';
import type { DefinitionRequest, TemplateSource } from '../../../engine/definition/definition.ts';
import type { Engine } from '../../../engine/engine.ts';
import type { Definition } from '../../../engine/state/records.ts';
import { ApiError, validationError } from '../../../lib/api-error.ts';
import type { JsonObject } from '../../../lib/json.ts';
import { checkChoice, checkLimits, constraintError } from '../../common/constraints.ts';
import { MAX_TAGS } from '../../common/tags.ts';
import { CLOUDFORMATION, VIA_CLOUDFORMATION } from '../../deployer.ts';
import { readableObject } from '../../s3/api/access.ts';

// These functions read and check the input that several actions share: templates, parameters, tags and policies.

const MAX_TEMPLATE_BODY_BYTES = 51_200;
const CAPABILITIES = ['CAPABILITY_AUTO_EXPAND', 'CAPABILITY_NAMED_IAM', 'CAPABILITY_IAM'];

export interface TemplateInput {
  TemplateBody?: string;
  TemplateURL?: string;
  UsePreviousTemplate?: boolean;
}

interface DefinitionInput extends TemplateInput {
  Parameters?: Parameter[];
  Tags?: Tag[];
  Capabilities?: string[];
  NotificationARNs?: string[];
  ResourceTypes?: string[];
  RoleARN?: string;
  RollbackConfiguration?: RollbackConfiguration;
}

export async function readTemplate(
  engine: Engine,
  call: Call,
  input: TemplateInput,
  previous?: Definition,
): Promise<TemplateSource> {
  const { TemplateBody: body, TemplateURL: url } = input;
  if (input.UsePreviousTemplate && previous) {
    if (body !== undefined || url !== undefined) {
      throw validationError('You cannot specify both usePreviousTemplate and Template Body/Template URL.');
    }
    return { text: engine.texts.read(previous.templateId), origin: previous.origin };
  }
  if (body !== undefined && url !== undefined) {
    throw validationError('Specify exactly one of TemplateBody or TemplateUrl');
  }
  if (url !== undefined) return { text: await readUrl(engine, call, url) };
  if (!body) throw validationError('Either Template URL or Template Body must be specified.');
  if (Buffer.byteLength(body) > MAX_TEMPLATE_BODY_BYTES) {
    const rule = `have length less than or equal to ${MAX_TEMPLATE_BODY_BYTES}`;
    throw constraintError('ValidationError', { member: 'templateBody', value: body, rule });
  }
  return { text: body };
}

/**
 * Reads a request's template and settings. Any setting that it leaves out, except a parameter, is kept from `previous`.
 */
export async function definitionRequest(
  engine: Engine,
  call: Call,
  input: DefinitionInput,
  previous?: Definition,
): Promise<DefinitionRequest> {
  const { Capabilities: capabilities = [] } = input;
  authorizePassRole(call, input.RoleARN);
  for (const capability of capabilities) checkChoice('capabilities', capability, CAPABILITIES);
  for (const trigger of input.RollbackConfiguration?.RollbackTriggers ?? []) checkTrigger(trigger);
  return {
    ...(await readTemplate(engine, call, input, previous)),
    parameters: Object.fromEntries((input.Parameters ?? []).map((parameter) => parameterEntry(parameter, previous))),
    tags: input.Tags ? checkTags(input.Tags) : (previous?.tags ?? []),
    capabilities,
    allowedTypes: input.ResourceTypes?.length ? input.ResourceTypes : undefined,
    notificationArns: input.NotificationARNs ?? previous?.notificationArns ?? [],
    roleArn: input.RoleARN ?? previous?.roleArn,
    caller: callerOf(call),
    rollbackConfiguration: (input.RollbackConfiguration as JsonObject | undefined) ?? previous?.rollbackConfiguration,
  };
}

/** Returns undefined for the account's own keys, whose operations are not authorised at all. */
export function callerOf({ caller }: Call): Deployer | undefined {
  return caller.kind === 'principal' ? caller : undefined;
}

export async function readPolicy(engine: Engine, call: Call, body?: string, url?: string): Promise<string | undefined> {
  if (body !== undefined && url !== undefined) {
    throw validationError('You cannot specify both StackPolicyURL and StackPolicyBody');
  }
  return url === undefined ? body : readUrl(engine, call, url);
}

export function readClientToken({ ClientRequestToken: token }: { ClientRequestToken?: string }): string | undefined {
  checkLimits('ValidationError', 'clientRequestToken', token, { max: 128, pattern: '[a-zA-Z0-9][-a-zA-Z0-9]*' });
  return token;
}

function readUrl(engine: Engine, call: Call, url: string): Promise<string> {
  const bucket = /^s3:\/\/([^/]*)/.exec(url)?.[1];
  if (bucket !== undefined) {
    throw validationError(
      `S3 error: Domain name specified in ${bucket} is not a valid S3 domain`,
      'Use the https form.',
    );
  }
  if (!/^https?:/.test(url)) throw validationError('TemplateURL must be a supported URL.');
  authorizeS3Read(call, url);
  return engine.environment.readUrl(url);
}

function parameterEntry(parameter: Parameter, previous: Definition | undefined): [string, string] {
  const { ParameterKey: key = '', ParameterValue: value } = parameter;
  if (!parameter.UsePreviousValue) {
    if (value !== undefined) return [key, value];
    throw validationError(
      `Invalid input for parameter key ${key}. Need to specify either usePreviousValue as true or a value for the parameter`,
    );
  }
  if (value) {
    throw validationError(
      `Invalid input for parameter key ${key}. Cannot specify usePreviousValue as true and non empty value for a parameter`,
    );
  }
  const kept = previous && Object.hasOwn(previous.parameters, key) ? previous.parameters[key] : undefined;
  if (kept) return [key, kept.value];
  throw validationError(
    `Invalid input for parameter key ${key}. Cannot specify usePreviousValue as true for a parameter key not in the previous template`,
  );
}

function checkTrigger({ Type, Arn = '' }: RollbackTrigger): void {
  if (Type !== 'AWS::CloudWatch::Alarm' && Type !== 'AWS::CloudWatch::CompositeAlarm') {
    throw validationError('Rollback Trigger Type not supported');
  }
  if (Arn.split(':')[5] !== 'alarm') throw validationError("RelativeId of a Rollback Trigger's ARN is incorrect");
}

function checkTags(tags: Tag[]): DefinitionRequest['tags'] {
  if (tags.length > MAX_TAGS) {
    throw constraintError('ValidationError', {
      member: 'tags',
      rule: `have length less than or equal to ${MAX_TAGS}`,
    });
  }
  const checked = tags.map(({ Key = '', Value = '' }) => ({ Key, Value }));
  for (const [index, { Key, Value }] of checked.entries()) {
    checkLength(`tags.${index + 1}.member.key`, Key, 128);
    checkLength(`tags.${index + 1}.member.value`, Value, 256);
    if (/^aws:/i.test(Key)) throw validationError('aws: prefixed tag key names are not allowed for external use.');
  }
  if (new Set(checked.map(({ Key }) => Key)).size < checked.length)
    throw validationError('Duplicate tag keys are not allowed.');
  return checked;
}

export function checkLength(member: string, value: string, longest: number): void {
  checkLimits('ValidationError', member, value, { min: 1, max: longest });
}

/** A caller who names a service role must be allowed to hand it over. */
export function authorizePassRole(call: Call, roleArn: string | undefined): void {
  if (roleArn === undefined) return;
  authorize(call, { action: 'iam:PassRole', resource: roleArn, context: { 'iam:PassedToService': CLOUDFORMATION } });
}

/** CloudFormation reads a template or a policy from S3 with its caller's permissions. */
function authorizeS3Read(call: Call, url: string): void {
  const address = call.services.s3.addressAt(url);
  if (!address || !call.services.s3.hasBucket(address.bucket)) return;
  try {
    readableObject({ ...call, headers: {}, query: new URLSearchParams() }, address, VIA_CLOUDFORMATION);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const denied = error.code === 'AccessDenied';
    throw validationError(`S3 error: ${denied ? 'Access Denied' : error.message}`, denied ? error.message : undefined);
  }
}
