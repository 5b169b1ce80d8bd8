// Where a template uses a value, which says more about what the value is than its name does.
import { isJsonObject, type Json, type JsonObject, type JsonPath } from '../../lib/json.ts';
import { offerings } from '../../schemas/constraints.ts';
import { resourceSchema, type ValueType } from '../../schemas/resource-schemas.ts';
import type { Use } from '../../template/functions/uses.ts';
import { objectOf, own, textOf } from '../../template/values.ts';

export interface Place {
  /** What the place calls the value, such as `SubnetId` or `VPC.CidrBlock`. It is empty if that says nothing. */
  hint: string;
  /** The value is all of a resource's property, or of an item of it. */
  whole: boolean;
  /** How many items the value must have, if it is read as a list. */
  items?: number;
  /** Values that the place is sure to take: the keys of a mapping, or what the property's type allows. */
  choices: string[];
}

/** These pass a value on, whole or as one of its items. */
const PASSING = ['Ref', 'Fn::If', 'Fn::Select', 'Fn::Split', 'Fn::GetAtt', 'Fn::ImportValue'];
/** These mean different things in different types and structures. */
const NEED_THEIR_OWNER = /^(Name|Id|Arn|Version|CidrBlock|SecurityGroups|Endpoint|Size|HostedZoneName)$/;

/** What a subscription's endpoint is, by its protocol. */
const ENDPOINTS: Record<string, string> = {
  sqs: 'QueueArn',
  lambda: 'FunctionArn',
  email: 'Email',
  'email-json': 'Email',
  http: 'PlainUrl',
  https: 'Url',
  sms: 'PhoneNumber',
};

export function valueAt(document: Json, path: JsonPath): Json | undefined {
  let value: Json | undefined = document;
  for (const step of path) value = Array.isArray(value) ? value[Number(step)] : own(objectOf(value), String(step));
  return value;
}

export function placeOf(document: JsonObject, { kind, name, attribute, path }: Use): Place {
  const at = (steps: number): Json | undefined => valueAt(document, path.slice(0, steps));
  const isCall = (step: string | number): boolean => step === 'Ref' || String(step).startsWith('Fn::');
  const first = path.findIndex((step) => isCall(step) && step !== 'Fn::If');
  const calls = path.slice(first).filter(isCall);
  const type = textOf(valueAt(document, [...path.slice(0, 2), 'Type'])) ?? '';
  const keys =
    path[2] === 'Properties' ? path.slice(3, first).filter((step) => typeof step === 'string' && !isCall(step)) : [];

  const variable = kind === 'attribute' ? `${name}.${textOf(attribute)}` : name;
  const passes = (step: string | number, index: number): boolean =>
    !isCall(step) ||
    PASSING.includes(String(step)) ||
    (step === 'Fn::Sub' && at(index + 1) === `\${${variable}}`) ||
    (step === 'Fn::Join' && index === path.length - 3 && valueAt(at(index + 1) ?? [], [0]) === ',');
  const namesAnExport = calls.slice(0, -1).includes('Fn::ImportValue');
  const whole = keys.length > 0 && !namesAnExport && path.every(passes);

  const [owner = type.split('::').at(-1), last = ''] = keys.length > 1 ? keys.slice(-2) : [undefined, keys[0]];
  let hint = whole ? (NEED_THEIR_OWNER.test(String(last)) ? `${owner}.${last}` : String(last)) : '';
  const substituted = textOf(at(path.length)) ?? '';
  if (substituted.includes(`arn:\${${variable}}:`)) hint = 'Partition';
  else if (last === 'Resource' && substituted.startsWith(`\${${variable}}`)) hint = 'Resource';
  else if (whole && type.startsWith('AWS::IAM::') && /^(Users|Groups|GroupName)$/.test(hint)) hint = `IAM.${hint}`;
  else if (whole && type.startsWith('AWS::SNS::') && last === 'Endpoint')
    hint = own(ENDPOINTS, textOf(objectOf(at(path.lastIndexOf(last))).Protocol) ?? '') ?? hint;
  else if (namesAnExport) hint = 'StackName';
  else if (!whole && /Cidr/.test(String(last)) && JSON.stringify(at(first)).includes('/32')) hint = 'HostAddress';
  else if (!whole && /Cidr/.test(String(last)) && JSON.stringify(at(first)).includes('/128')) hint = 'Ipv6Address';

  const [outer, position] = path.slice(-3);
  const schema = whole && calls.length === 1 ? typeAt(document, type, path.slice(0, first)) : undefined;
  const selects = path.findLastIndex((step) => step === 'Fn::Select');
  const isSplit = outer === 'Fn::Split' && valueAt(at(path.length - 2) ?? [], [0]) === ',';
  const isList =
    isSplit || (position === 1 && (outer === 'Fn::Select' || outer === 'Fn::Join')) || schema?.kind === 'list';
  const index = selects < 0 ? 0 : Number(valueAt(at(selects + 1) ?? [], [0])) || 0;
  if (hint === 'EngineVersion') return { hint, whole, choices: versionsOf(at(3)) };
  const choices =
    outer === 'Fn::FindInMap' ? keysOfMapping(document, at(path.length - 2), position) : choicesOf(schema);
  return { hint, whole, items: isList ? index + 1 : undefined, choices };
}

/** The versions that RDS creates of a database's engine, if that is written out. */
function versionsOf(properties: Json | undefined): string[] {
  const engine = textOf(objectOf(properties).Engine)?.toLowerCase() ?? '';
  const deprecated = own(offerings().deprecatedVersions, engine) ?? [];
  const current = own(offerings().engineVersions, engine)?.filter((each) => !deprecated.includes(each)) ?? [];
  return current.sort((a, b) => b.localeCompare(a, 'en', { numeric: true }));
}

function keysOfMapping({ Mappings }: JsonObject, argument: Json | undefined, position: unknown): string[] {
  const mapping = objectOf(own(objectOf(Mappings), textOf(valueAt(argument ?? [], [0])) ?? ''));
  const holder = position === 0 ? Mappings : position === 1 ? mapping : Object.values(mapping)[0];
  return Object.keys(objectOf(holder));
}

/** The schema's type of the property at a path, which may pass through `Fn::If`. */
function typeAt(document: JsonObject, type: string, path: JsonPath): ValueType | undefined {
  const schema = resourceSchema(type);
  let found: ValueType | undefined;
  for (let index = 3; index < path.length; index++) {
    const step = String(path[index]);
    if (step === 'Fn::If') index++;
    else if (found?.kind === 'list' || found?.kind === 'map') found = found.of;
    else if (!isJsonObject(valueAt(document, path.slice(0, index)))) return undefined;
    else {
      const members = found?.kind === 'structure' ? schema?.structures[found.name] : found ? {} : schema?.properties;
      found = own(members ?? {}, step)?.type;
      if (!found) return undefined;
    }
  }
  return found;
}

function choicesOf(type: ValueType | undefined): string[] {
  if (type && 'allowed' in type && type.allowed) return type.allowed.map(String);
  if (type?.kind === 'boolean') return ['false'];
  return type?.kind === 'integer' || type?.kind === 'number' ? ['1'] : [];
}
