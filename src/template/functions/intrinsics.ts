import { type Json, type JsonPath, listOf } from '../../lib/json.ts';
import { availabilityZonesOf } from '../../lib/regions.ts';
import { isCustomType } from '../checks/resources.ts';
import { fail } from '../diagnostic.ts';
import { LIMITS } from '../limits.ts';
import { UNKNOWN } from '../model.ts';
import { offer } from '../suggest.ts';
import { isScalar, kindOf, mapChildren, mapMembers, objectOf, own, textOf } from '../values.ts';
import { attributeArguments, callOf, splitAttribute, subParts } from './call.ts';
import { subnetsOf } from './cidr.ts';
import type { Evaluator, Intrinsic } from './evaluator.ts';
import { type FunctionName, failArguments } from './shapes.ts';

// This file implements the intrinsic functions.

function wrongKind(path: JsonPath, value: Json | undefined, wanted: string): never {
  failArguments(path.at(-1) as FunctionName, path, ` Here it gets ${kindOf(value)} in place of ${wanted}.`);
}

export function asText(value: Json | undefined, path: JsonPath): string {
  return typeof value === 'string' ? value : wrongKind(path, value, 'a string');
}

function asList(value: Json | undefined, path: JsonPath): Json[] {
  return Array.isArray(value) ? value : wrongKind(path, value, 'a list');
}

function asInteger(text: string, path: JsonPath): number {
  return /^[-+]?\d+$/.test(text) ? Number(text) : wrongKind(path, text, 'a whole number');
}

/** Evaluates each argument. One that is `AWS::NoValue` keeps its place, as undefined. */
export function argumentsOf(argument: Json, path: JsonPath, evaluator: Evaluator): (Json | undefined)[] {
  return listOf(argument).map((item, at) => evaluator.evaluate(item, [...path, at]));
}

function stringified(value: Json): Json {
  return isScalar(value) ? String(value) : mapChildren(value, stringified);
}

function attributeOf(name: string, attribute: string, path: JsonPath, evaluator: Evaluator, shown = attribute): Json {
  const value = evaluator.resolver.attribute(name, attribute);
  if (value !== undefined) return stringified(value);
  const { template, pseudo } = evaluator.scope;
  if (isCustomType(template.resourceTypes.get(name) ?? '')) {
    fail(
      'missing-attribute',
      path,
      `CustomResource attribute error: Vendor response doesn't contain ${shown} attribute in object ${pseudo.stackId}|${name}`,
      `The last response for ${name} has no ${shown} in its Data. Each response must send all of them, for Update too.`,
    );
  }
  const output = /^Outputs\.(.*)/.exec(shown)?.[1];
  fail(
    'missing-attribute',
    path,
    output === undefined
      ? `Attribute '${shown}' does not exist`
      : `Output '${output}' not found in stack '${evaluator.resolver.ref(name)}'`,
    `${name} was created, but has no ${shown}.`,
  );
}

const getAtt: Intrinsic = (argument, path, evaluator) => {
  const written = attributeArguments(argument);
  const [name = '', attribute = ''] = argumentsOf(written, path, evaluator).map((item) => asText(item, path));
  if (attribute === UNKNOWN) return UNKNOWN;
  return attributeOf(name, attribute, path, evaluator, evaluator.shown(attribute, written[1]));
};

const sub: Intrinsic = (argument, path, evaluator) => {
  const [text, written] = listOf(argument);
  const variables = mapMembers(objectOf(written), (expression, name) => {
    const value = evaluator.evaluate(expression, [...path, 1, name]) ?? '';
    if (typeof value === 'string') return value;
    fail(
      'sub-variable',
      [...path, 1, name],
      'Template error: every value of the context object of every Fn::Sub object must be a string or a function that returns a string',
      `The variable ${name} is ${kindOf(value)}. Turn it into a string, with Fn::Join or Fn::Select.`,
    );
  });
  const parts = subParts(textOf(text) ?? '').map((part) => {
    if (typeof part === 'string') return part;
    const [name = '', attribute] = splitAttribute(part.variable);
    const value =
      own(variables, part.variable) ??
      (attribute === undefined ? (evaluator.ref(name) ?? '') : attributeOf(name, attribute, path, evaluator));
    if (typeof value === 'string') return value;
    fail(
      'sub-variable',
      path,
      `Template error: variable ${part.variable} in Fn::Sub expression does not resolve to a string`,
      `${part.variable} is ${kindOf(value)}. Turn it into a string with Fn::Join or Fn::Select, and pass that as a variable.`,
    );
  });
  return evaluator.join(parts, '', path);
};

const findInMap: Intrinsic = (argument, path, evaluator) => {
  const keys = argumentsOf(argument, path, evaluator).map((key) => asText(key, path));
  if (keys.includes(UNKNOWN)) return UNKNOWN;
  let found: Json = evaluator.mappings;
  for (const [level, key] of keys.entries()) {
    const next: Json | undefined = own(objectOf(found), key);
    if (next === undefined) {
      const shown = keys.map((each, at) => evaluator.shown(each, listOf(argument)[at]));
      const missing = shown[level] ?? '';
      const isAccount = objectOf(listOf(argument)[level]).Ref === 'AWS::AccountId';
      const cure = isAccount ? " STACKYARD_ACCOUNT sets the account's id, when the server starts." : '';
      fail(
        'missing-mapping',
        path,
        level === 0
          ? `Template error: Mapping named '${missing}' is not present in the 'Mappings' section of template.`
          : `Template error: Unable to get mapping for ${shown.join('::')}`,
        `${['Mappings', ...shown.slice(0, level)].join('.')} has no key ${missing}.${offer(missing, Object.keys(objectOf(found)))}${cure}`,
      );
    }
    found = next;
  }
  return stringified(found);
};

const select: Intrinsic = (argument, path, evaluator) => {
  const [indexValue, listValue] = argumentsOf(argument, path, evaluator);
  if (indexValue === UNKNOWN) return UNKNOWN;
  const index = asInteger(asText(indexValue, path), path);
  if (listValue === UNKNOWN) return UNKNOWN;
  const list = asList(listValue, path);
  return (
    list[index] ??
    fail(
      'select-range',
      path,
      `Template error: Fn::Select  cannot select nonexistent value at index ${evaluator.shown(String(index), listOf(argument)[0])}`,
      list.length === 0 && callOf(listOf(argument)[1])?.name === 'Fn::GetAZs'
        ? "Fn::GetAZs gives no zones for a region other than the stack's. Pass it ''."
        : `The list has ${list.length} ${list.length === 1 ? 'item' : 'items'}, and the first has the index 0.`,
    )
  );
};

const importValue: Intrinsic = (argument, path, evaluator) => {
  const name = asText(evaluator.evaluate(argument, path), path);
  if (name === UNKNOWN) return UNKNOWN;
  return (
    evaluator.resolver.importValue(name) ??
    fail(
      'missing-export',
      path,
      `No export named ${evaluator.shown(name, argument)} found`,
      'No stack in this region exports that name. Deploy the exporting stack first.',
    )
  );
};

function truthsOf(argument: Json, path: JsonPath, evaluator: Evaluator): boolean[] {
  return listOf(argument).map((item, at) => evaluator.isTrue(item, [...path, at]));
}

export const INTRINSICS: Record<string, Intrinsic> = {
  Ref: (argument, path, evaluator) => evaluator.ref(asText(argument, path)),
  'Fn::GetAtt': getAtt,
  'Fn::Sub': sub,
  'Fn::FindInMap': findInMap,
  'Fn::Select': select,
  'Fn::ImportValue': importValue,
  'Fn::Base64'(argument, path, evaluator) {
    const text = asText(evaluator.evaluate(argument, path), path);
    return text === UNKNOWN ? UNKNOWN : Buffer.from(text).toString('base64');
  },
  'Fn::Join'(argument, path, evaluator) {
    const [delimiter, list] = argumentsOf(argument, path, evaluator);
    if (list === UNKNOWN) return UNKNOWN;
    const parts = asList(list, path).map((item) => asText(item, path));
    return evaluator.join(parts, asText(delimiter, path), path);
  },
  'Fn::Split'(argument, path, evaluator) {
    const [delimiter = '', text = ''] = argumentsOf(argument, path, evaluator).map((item) => asText(item, path));
    // One item more than the evaluator accepts is enough to be refused.
    const most = Math.max(0, evaluator.remaining) / LIMITS.itemCharacters + 1;
    return text === UNKNOWN ? UNKNOWN : text.split(delimiter, most);
  },
  'Fn::GetAZs'(argument, path, evaluator) {
    const { region } = evaluator.scope.pseudo;
    const asked = asText(evaluator.evaluate(argument, path), path) || region;
    if (asked === UNKNOWN || region === UNKNOWN) return UNKNOWN;
    // Despite its documentation, CloudFormation knows the zones of the stack's own region alone.
    return asked === region ? availabilityZonesOf(region) : [];
  },
  'Fn::Cidr'(argument, path, evaluator) {
    const values = argumentsOf(argument, path, evaluator).map((item) => asText(item, path));
    if (values.includes(UNKNOWN)) return UNKNOWN;
    const [block = '', count = '', hostBits = ''] = values;
    return subnetsOf(block, asInteger(count, path), asInteger(hostBits, path), path);
  },
  'Fn::If'(argument, path, evaluator) {
    const items = listOf(argument);
    const branch = evaluator.scope.conditions.get(asText(items[0], path)) ? 1 : 2;
    return evaluator.evaluate(items[branch], [...path, branch]);
  },
  'Fn::Equals'(argument, path, evaluator) {
    const [left, right] = argumentsOf(argument, path, evaluator).map((item) => asText(item ?? '', path));
    return String(left === right);
  },
  'Fn::And': (argument, path, evaluator) => String(!truthsOf(argument, path, evaluator).includes(false)),
  'Fn::Or': (argument, path, evaluator) => String(truthsOf(argument, path, evaluator).includes(true)),
  'Fn::Not': (argument, path, evaluator) => String(truthsOf(argument, path, evaluator).includes(false)),
};
