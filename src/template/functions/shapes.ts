import { isJsonObject, type Json, type JsonPath, listOf } from '../../lib/json.ts';
import { bracketed, fail, type Problems } from '../diagnostic.ts';
import { didYouMean } from '../suggest.ts';
import { isScalar, own, walk } from '../values.ts';
import { attributeArguments, type Call, callOf, conditionNameOf, subParts } from './call.ts';

// This file says how each intrinsic function must be written, and what CloudFormation says when it is not.

type Test = (value: Json) => boolean;

interface Shape {
  fits: Test;
  awsMessage: string;
  usage: string;
}

const anything: Test = () => true;
const name: Test = (value) => typeof value === 'string' && value !== '';
const text: Test = (value) => isScalar(value) || callOf(value) !== undefined;
const list: Test = (value) => Array.isArray(value) || callOf(value) !== undefined;
const variables: Test = (value) => isJsonObject(value) && Object.keys(value).length > 0 && !callOf(value);

function tuple(...tests: Test[]): Test {
  return (value) =>
    Array.isArray(value) && value.length === tests.length && tests.every((test, at) => test(value[at] ?? null));
}

/**
 * Detects an index beyond the list. Where both are written out, CloudFormation takes this as a fault of the function's
 * shape.
 */
function selectsBeyondList(value: Json): boolean {
  const [index, items] = listOf(value);
  return isScalar(index) && Array.isArray(items) && Number(index) >= items.length;
}

const TRUTH_FUNCTIONS = /^Fn::(And|Or|Not|Equals|If|Contains|EachMemberEquals|EachMemberIn)$/;

export function isTruthValue(value: Json): boolean {
  return conditionNameOf(value) !== undefined || TRUTH_FUNCTIONS.test(callOf(value)?.name ?? '');
}

function junction(functionName: string): Shape {
  return {
    fits: (value) => Array.isArray(value) && value.length >= 2 && value.length <= 10 && value.every(isTruthValue),
    awsMessage: `every ${functionName} object requires a list of at least 2 and at most 10 boolean parameters.`,
    usage: 'a list of 2 to 10 conditions, such as !Equals [a, b] or !Condition Name',
  };
}

function ruleShape(functionName: string, fits: Test, usage: string): Shape {
  return { fits, usage, awsMessage: `every ${functionName} object requires ${usage}.` };
}

const RULE_SHAPES = {
  'Fn::Contains': ruleShape('Fn::Contains', tuple(list, text), 'a list of strings and a string'),
  'Fn::EachMemberEquals': ruleShape('Fn::EachMemberEquals', tuple(list, text), 'a list of strings and a string'),
  'Fn::EachMemberIn': ruleShape('Fn::EachMemberIn', tuple(list, list), 'two lists of strings'),
  'Fn::ValueOf': ruleShape('Fn::ValueOf', tuple(name, name), 'a parameter name and an attribute'),
  'Fn::ValueOfAll': ruleShape('Fn::ValueOfAll', tuple(name, name), 'a parameter type and an attribute'),
  'Fn::RefAll': ruleShape('Fn::RefAll', name, 'a parameter type'),
};

const SHAPES = {
  'Fn::Base64': {
    fits: text,
    awsMessage: 'every Fn::Base64 object must have a String-typed value.',
    usage: 'one string',
  },
  'Fn::GetAtt': {
    fits: (value) => tuple(name, (part) => name(part) || callOf(part) !== undefined)(attributeArguments(value)),
    awsMessage:
      'every Fn::GetAtt object requires two non-empty parameters, the resource name and the resource attribute',
    usage: 'Resource.Attribute or [Resource, Attribute]',
  },
  'Fn::GetAZs': {
    fits: text,
    awsMessage: 'every Fn::GetAZs object must have a String-typed value.',
    usage: "the name of a region, or '' for the stack's own",
  },
  'Fn::ImportValue': {
    fits: text,
    awsMessage: 'the attribute in Fn::ImportValue must be a string or a function that returns a string',
    usage: 'the name of an export',
  },
  'Fn::Join': {
    fits: tuple(isScalar, list),
    awsMessage:
      'every Fn::Join object requires two parameters, (1) a string delimiter and (2) a list of strings to be joined or a function that returns a list of strings (such as Fn::GetAZs) to be joined.',
    usage: '[delimiter, list of strings], with the delimiter written out',
  },
  'Fn::Split': {
    fits: tuple(isScalar, text),
    awsMessage:
      'every Fn::Split object requires two parameters, (1) a string delimiter and (2) a string to be split or a function that returns a string to be split.',
    usage: '[delimiter, string], with the delimiter written out',
  },
  'Fn::FindInMap': {
    fits: tuple(text, text, text),
    awsMessage:
      'every Fn::FindInMap object requires three parameters, the map name, map key and the attribute for return value',
    usage: '[map, key, attribute], known before any resource exists (DefaultValue needs AWS::LanguageExtensions)',
  },
  'Fn::Select': {
    fits: (value) => tuple(text, list)(value) && !selectsBeyondList(value),
    awsMessage: 'Fn::Select requires a list argument with two elements: an integer index and a list',
    usage: '[index, list], with an index that the list has, counted from 0',
  },
  Ref: {
    fits: name,
    awsMessage: 'every Ref object must have a single String value.',
    usage: 'the name of a parameter or a resource, written out',
  },
  'Fn::Equals': {
    fits: tuple(text, text),
    awsMessage: 'every Fn::Equals object requires a list of 2 string parameters.',
    usage: 'a list of two strings (join a list before comparing it)',
  },
  'Fn::If': {
    fits: tuple(name, anything, anything),
    awsMessage: 'Fn::If requires a list argument with three elements',
    usage: '[name of a condition, value if true, value if false]',
  },
  'Fn::Not': {
    fits: tuple(isTruthValue),
    awsMessage: 'Fn::Not requires a list argument with one function token',
    usage: 'a list of one condition, such as [!Equals [a, b]] or [!Condition Name]',
  },
  'Fn::And': junction('Fn::And'),
  'Fn::Or': junction('Fn::Or'),
  ...RULE_SHAPES,
  'Fn::Sub': {
    fits: (value) => isScalar(value) || tuple(isScalar, variables)(value),
    awsMessage:
      "One or more Fn::Sub intrinsic functions don't specify expected arguments. Specify a string as first argument, and an optional second argument to specify a mapping of values to replace in the string",
    usage: 'a string, or [string, {Name: value}] with at least one name',
  },
  'Fn::Cidr': {
    fits: tuple(text, text, text),
    awsMessage: 'Fn::Cidr requires a list argument with three elements: an ipBlock, a count and cidrBits',
    usage: '[address block, number of subnets, host bits of each]',
  },
} satisfies Record<string, Shape>;

export type FunctionName = keyof typeof SHAPES;

/** The names of the functions, in the order in which CloudFormation lists them. */
export const FUNCTION_NAMES = Object.keys(SHAPES).flatMap((key) => (key === 'Fn::Not' ? [key, 'Condition'] : [key]));

/** Functions that CloudFormation names as supported, and that we lack. */
const UNSUPPORTED_FUNCTIONS = ['Fn::GetStackOutput', 'Fn::AccountIdFromAlias', 'Fn::GetConstantAZs'];

export function failArguments(functionName: FunctionName, path: JsonPath, detail = ''): never {
  const { awsMessage, usage } = SHAPES[functionName];
  fail('function-arguments', path, `Template error: ${awsMessage}`, `${functionName} takes ${usage}.${detail}`);
}

/** Checks how each function in a value is written. Code that follows or evaluates functions relies on this. */
export function checkShapes(value: Json, path: JsonPath, problems: Problems): void {
  walk(value, path, (node, at) => {
    const call = callOf(node);
    if (call) problems.attempt(() => checkCall(call, [...at, call.name]));
  });
}

function checkCall({ name: functionName, argument }: Call, path: JsonPath): void {
  const shape = own<Shape>(SHAPES, functionName);
  if (!shape || (Object.hasOwn(RULE_SHAPES, functionName) && path[0] !== 'Rules')) {
    fail(
      'unknown-function',
      path,
      UNSUPPORTED_FUNCTIONS.includes(functionName)
        ? explainUnknown(functionName)
        : `Template Error: Encountered unsupported function: ${functionName} Supported functions are: ${bracketed([...UNSUPPORTED_FUNCTIONS, ...FUNCTION_NAMES])}`,
      shape ? `${functionName} works only in the Rules section.` : explainUnknown(functionName),
    );
  }
  if (functionName === 'Fn::If' && !(Array.isArray(argument) && name(argument[0] ?? null))) {
    fail(
      'function-arguments',
      path,
      'Template error: Fn::If requires a list argument with the first element being a condition',
      'The first item of Fn::If is the bare name of a condition. Declare the test under Conditions and name it here.',
    );
  }
  if (!shape.fits(argument)) failArguments(functionName as FunctionName, path);
  if (functionName === 'Fn::Sub') checkVariableNames(listOf(argument)[0], path);
}

function explainUnknown(functionName: string): string {
  if (/^Fn::(Length$|ToJsonString$|ForEach::)/.test(functionName)) {
    return `${functionName} needs "Transform: AWS::LanguageExtensions" at the top of the template.`;
  }
  if (UNSUPPORTED_FUNCTIONS.includes(functionName)) return `AWS has ${functionName}, but Stackyard lacks it.`;
  const suggestion = functionName === 'Fn::Ref' ? ' Did you mean Ref?' : didYouMean(functionName, FUNCTION_NAMES);
  return `There is no function ${functionName}.${suggestion}`;
}

function checkVariableNames(template: Json | undefined, path: JsonPath): void {
  for (const part of typeof template === 'string' ? subParts(template) : []) {
    if (typeof part === 'string' || /^[\w.:]+$/.test(part.variable)) continue;
    fail(
      'sub-variable',
      path,
      'Template error: variable names in Fn::Sub syntax must contain only alphanumeric characters, underscores, periods, and colons',
      `Fn::Sub reads \${${part.variable}} as one of its variables. If it is meant for a shell, write \${!${part.variable}}.`,
    );
  }
}
