import { isJsonObject, type Json, type JsonObject } from '../../lib/json.ts';
import { parseJsonObject } from '../../lib/json-text.ts';
import { matchesPattern, starPattern } from '../../lib/wildcards.ts';
import { inBlock } from '../iam/policy/conditions.ts';
import { isBinary, type MessageContent } from '../sqs/message-content.ts';
import { invalidParameter } from './errors.ts';

// This file checks a subscription's FilterPolicy, and matches messages against it.

const MAX_POLICY_BYTES = 256 * 1024;
const MAX_DEPTH = 10;

type Operator = (operand: Json, value: Json) => boolean;

function onText(test: (operand: string, value: string) => boolean): Operator {
  return (operand, value) => typeof operand === 'string' && typeof value === 'string' && test(operand, value);
}

const COMPARISONS = new Map<Json | undefined, (value: number, bound: number) => boolean>([
  ['=', (value, bound) => value === bound],
  ['<', (value, bound) => value < bound],
  ['<=', (value, bound) => value <= bound],
  ['>', (value, bound) => value > bound],
  ['>=', (value, bound) => value >= bound],
]);

const OPERATORS = new Map<string, Operator>([
  ['exists', (operand) => operand === true],
  ['prefix', onText((operand, value) => value.startsWith(operand))],
  ['suffix', onText((operand, value) => value.endsWith(operand))],
  ['equals-ignore-case', onText((operand, value) => value.toLowerCase() === operand.toLowerCase())],
  ['wildcard', onText((operand, value) => matchesPattern(starPattern(operand), value))],
  ['cidr', onText((cidr, address) => inBlock(address, cidr))],
  ['anything-but', (operand, value) => ![operand].flat().some((rule) => satisfies(rule, value))],
  [
    'numeric',
    (operand, value) =>
      typeof value === 'number' &&
      Array.isArray(operand) &&
      operand.every((sign, at) => at % 2 === 1 || COMPARISONS.get(sign)?.(value, Number(operand[at + 1]))),
  ],
]);

export function checkFilterPolicy(text: string, scope: string | undefined): void {
  if (Buffer.byteLength(text) > MAX_POLICY_BYTES) throw invalidParameter('FilterPolicy: Filter policy is too large');
  const policy = parseJsonObject(text);
  if (!policy) throw invalidParameter('FilterPolicy: failed to parse JSON.');
  checkLevel(policy, scope === 'MessageBody', 1);
}

export function passesFilter(text: string, scope: string | undefined, message: MessageContent): boolean {
  const subject = scope === 'MessageBody' ? parseJsonObject(message.body) : attributeValues(message);
  return subject !== undefined && matches(parseJsonObject(text) ?? {}, subject);
}

function checkLevel(policy: JsonObject, mayNest: boolean, depth: number): void {
  if (depth > MAX_DEPTH) throw invalidParameter('FilterPolicy: Filter policy is too complex');
  for (const [key, rules] of Object.entries(policy)) {
    if (isJsonObject(rules)) {
      if (!mayNest)
        throw invalidParameter('Filter policy scope MessageAttributes does not support nested filter policy');
      checkLevel(rules, mayNest, depth + 1);
    } else if (!Array.isArray(rules)) {
      throw invalidParameter(`FilterPolicy: "${key}" must be an object or an array`);
    } else if (key === '$or') {
      for (const branch of rules.filter(isJsonObject)) checkLevel(branch, mayNest, depth + 1);
    } else {
      const operators = rules.filter(isJsonObject).flatMap((rule) => Object.keys(rule));
      const unknown = operators.find((name) => !OPERATORS.has(name));
      if (unknown) throw invalidParameter(`FilterPolicy: Unrecognized match type ${unknown}`);
    }
  }
}

function attributeValues({ attributes }: MessageContent): JsonObject {
  const entries = attributes
    .filter((attribute) => !isBinary(attribute))
    .map(({ name, type, value }): [string, Json] => {
      if (type === 'String.Array') return [name, parseJsonObject(`{"items":${value}}`)?.items ?? value];
      return [name, type.startsWith('Number') ? Number(value) : value];
    });
  return Object.fromEntries(entries);
}

function matches(policy: JsonObject, subject: JsonObject): boolean {
  return Object.entries(policy).every(([key, rules]) => {
    const values = Object.hasOwn(subject, key) ? [subject[key] as Json].flat() : [];
    if (isJsonObject(rules)) {
      const nested = values.filter(isJsonObject);
      return (nested.length > 0 ? nested : [{}]).some((each) => matches(rules, each));
    }
    return [rules].flat().some((rule) => {
      if (key === '$or') return isJsonObject(rule) && matches(rule, subject);
      if (values.length === 0) return isJsonObject(rule) && rule.exists === false;
      return values.some((value) => satisfies(rule, value));
    });
  });
}

function satisfies(rule: Json, value: Json): boolean {
  if (!isJsonObject(rule)) return rule === value;
  return Object.entries(rule).every(([name, operand]) => OPERATORS.get(name)?.(operand, value));
}
