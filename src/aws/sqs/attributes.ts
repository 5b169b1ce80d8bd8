import { ApiError } from '../../lib/api-error.ts';
import { parseJsonObject } from '../../lib/json-text.ts';
import { isNumberBetween } from '../common/constraints.ts';
import { invalidParameter } from './errors.ts';

// This file lists a queue's attributes with their defaults, and checks changes to them.

export type QueueAttributes = Record<string, string>;

export const MAX_MESSAGE_BYTES = 1_048_576;
export const MAX_VISIBILITY_SECONDS = 43_200;
export const MAX_DELAY_SECONDS = 900;
export const MAX_WAIT_SECONDS = 20;

interface Rule {
  accepts(value: string): boolean;
  /** An attribute with no default is removed by setting it to the empty string. */
  default?: string;
  fifoOnly?: boolean;
}

function range(min: number, max: number): Rule['accepts'] {
  return (value) => isNumberBetween(value, min, max);
}

function oneOf(...values: string[]): Rule['accepts'] {
  return (value) => values.includes(value);
}

const isBoolean = oneOf('true', 'false');
const isDocument = (value: string): boolean => parseJsonObject(value) !== undefined;

const RULES = new Map<string, Rule>([
  ['DelaySeconds', { accepts: range(0, MAX_DELAY_SECONDS), default: '0' }],
  ['MaximumMessageSize', { accepts: range(1024, MAX_MESSAGE_BYTES), default: String(MAX_MESSAGE_BYTES) }],
  ['MessageRetentionPeriod', { accepts: range(60, 1_209_600), default: '345600' }],
  ['ReceiveMessageWaitTimeSeconds', { accepts: range(0, MAX_WAIT_SECONDS), default: '0' }],
  ['VisibilityTimeout', { accepts: range(0, MAX_VISIBILITY_SECONDS), default: '30' }],
  ['SqsManagedSseEnabled', { accepts: isBoolean, default: 'true' }],
  ['KmsMasterKeyId', { accepts: () => true }],
  ['KmsDataKeyReusePeriodSeconds', { accepts: range(60, 86_400) }],
  ['Policy', { accepts: (value) => parseJsonObject(value)?.Statement !== undefined }],
  ['RedrivePolicy', { accepts: isDocument }],
  ['RedriveAllowPolicy', { accepts: isDocument }],
  ['FifoQueue', { accepts: oneOf('true'), default: 'true', fifoOnly: true }],
  ['ContentBasedDeduplication', { accepts: isBoolean, default: 'false', fifoOnly: true }],
  ['DeduplicationScope', { accepts: oneOf('queue', 'messageGroup'), default: 'queue', fifoOnly: true }],
  ['FifoThroughputLimit', { accepts: oneOf('perQueue', 'perMessageGroupId'), default: 'perQueue', fifoOnly: true }],
]);

export const SETTABLE_ATTRIBUTES = [...RULES.keys()];

export function unknownAttribute(name: string): ApiError {
  return new ApiError('InvalidAttributeName', `Unknown Attribute ${name}.`);
}

export function defaultAttributes(fifo: boolean): QueueAttributes {
  return Object.fromEntries(
    [...RULES].flatMap(([name, rule]) => (rule.default && (fifo || !rule.fifoOnly) ? [[name, rule.default]] : [])),
  );
}

export function changeAttributes(current: QueueAttributes, changes: QueueAttributes): QueueAttributes {
  const attributes = { ...current };
  for (const [name, value] of Object.entries(changes)) {
    const rule = RULES.get(name);
    if (!rule || (rule.fifoOnly && !current.FifoQueue)) throw unknownAttribute(name);
    if (value === '' && !rule.default) delete attributes[name];
    else if (rule.accepts(value)) attributes[name] = value;
    else throw new ApiError('InvalidAttributeValue', `Invalid value for the parameter ${name}.`);
  }
  if (!attributes.KmsMasterKeyId) return attributes;
  if (changes.SqsManagedSseEnabled === 'true') {
    throw new ApiError(
      'InvalidAttributeName',
      'You can use one type of server-side encryption (SSE) at one time. You can either enable KMS SSE or SQS SSE.',
    );
  }
  return { KmsDataKeyReusePeriodSeconds: '300', ...attributes, SqsManagedSseEnabled: 'false' };
}

export function redriveOf({ RedrivePolicy }: QueueAttributes): { targetArn: string; maxReceives: number } | undefined {
  if (RedrivePolicy === undefined) return undefined;
  const { deadLetterTargetArn, maxReceiveCount } = parseJsonObject(RedrivePolicy) ?? {};
  const invalid = (reason: string): ApiError => invalidParameter('RedrivePolicy', RedrivePolicy, reason);
  if (typeof deadLetterTargetArn !== 'string') {
    throw invalid('Redrive policy does not contain mandatory attribute: deadLetterTargetArn.');
  }
  if (maxReceiveCount === undefined) {
    throw invalid('Redrive policy does not contain mandatory attribute: maxReceiveCount.');
  }
  const maxReceives = Number(maxReceiveCount);
  if (!range(1, 1000)(String(maxReceives))) {
    throw invalid(`Invalid value for maxReceiveCount: ${maxReceives}, valid values are from 1 to 1000 both inclusive.`);
  }
  return { targetArn: deadLetterTargetArn, maxReceives };
}
