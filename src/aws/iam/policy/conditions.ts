import { BlockList, isIP } from 'node:net';
import { isJsonObject, type Json } from '../../../lib/json.ts';
import { textsOf } from './statements.ts';
import { type Context, isLike, substitute } from './wildcards.ts';

// This file evaluates the Condition element of a statement.

export type ConditionKeys = Record<string, string | string[] | undefined>;

type Test = (actual: string, wanted: string, variables: Context | undefined) => boolean;

const equals: Test = (actual, wanted, variables) => actual === substitute(wanted, variables);
const equalsIgnoringCase: Test = (actual, wanted, variables) =>
  actual.toLowerCase() === substitute(wanted, variables)?.toLowerCase();

function comparisons(family: string, read: (text: string) => number): [string, Test][] {
  return Object.entries({
    Equals: (difference: number): boolean => difference === 0,
    LessThan: (difference: number): boolean => difference < 0,
    LessThanEquals: (difference: number): boolean => difference <= 0,
    GreaterThan: (difference: number): boolean => difference > 0,
    GreaterThanEquals: (difference: number): boolean => difference >= 0,
  }).map(([name, holds]) => [family + name, (actual, wanted) => holds(read(actual) - read(wanted))]);
}

export function inBlock(address: string, cidr: string): boolean {
  const [network = '', length] = cidr.split('/');
  const [family, bits] = isIP(network) === 6 ? (['ipv6', 128] as const) : (['ipv4', 32] as const);
  if (!isIP(network) || !/^\d*$/.test(length ?? '') || Number(length) > bits) return false;
  const block = new BlockList();
  block.addSubnet(network, Number(length || bits), family);
  return block.check(address, family);
}

const TESTS = new Map<string, Test>([
  ['StringEquals', equals],
  ['StringEqualsIgnoreCase', equalsIgnoringCase],
  ['StringLike', isLike],
  ['ArnEquals', isLike],
  ['ArnLike', isLike],
  ['Bool', equalsIgnoringCase],
  ['BinaryEquals', equals],
  ['IpAddress', inBlock],
  ...comparisons('Numeric', Number),
  ...comparisons('Date', (text) => (/^\d+$/.test(text) ? Number(text) * 1000 : Date.parse(text))),
]);

const NEGATED = /^(?:(?:String|Arn|Numeric|Date)Not(?:Equals|Like)|NotIpAddress)/;

function parseOperator(operator: string): { set?: string; test?: Test; negated: boolean; ifExists: boolean } {
  const [, set, name = '', ifExists] = /^(?:(ForAllValues|ForAnyValue):)?(\w+?)(IfExists)?$/.exec(operator) ?? [];
  const negated = NEGATED.test(name);
  return { set, test: TESTS.get(negated ? name.replace('Not', '') : name), negated, ifExists: ifExists !== undefined };
}

export function isOperator(operator: string): boolean {
  return /^(For(AllValues|AnyValue):)?Null$/.test(operator) || parseOperator(operator).test !== undefined;
}

export function conditionContext(keys: ConditionKeys): Context {
  const given = Object.entries(keys).filter((entry): entry is [string, string | string[]] => entry[1] !== undefined);
  return new Map(given.map(([name, value]) => [name.toLowerCase(), [value].flat()]));
}

function holds(operator: string, actual: string[], wanted: string[], variables: Context | undefined): boolean {
  if (operator.endsWith('Null'))
    return wanted.some((each) => (each.toLowerCase() === 'true') === (actual.length === 0));
  const { set, test, negated, ifExists } = parseOperator(operator);
  if (!test) return false;
  if (ifExists && actual.length === 0) return true;
  const passes = (value: string): boolean => wanted.some((each) => test(value, each, variables)) !== negated;
  // A negated operator, like ForAllValues, is satisfied by a key that the request lacks.
  return set === 'ForAllValues' || (set === undefined && negated) ? actual.every(passes) : actual.some(passes);
}

/** `assume` gives the outcome of any test of a key whose value is not known, and undefined for other keys. */
export function conditionHolds(
  condition: Json | undefined,
  context: Context,
  variables: Context | undefined,
  assume: (key: string) => boolean | undefined,
): boolean {
  return Object.entries(isJsonObject(condition) ? condition : {}).every(([operator, tests]) =>
    Object.entries(isJsonObject(tests) ? tests : {}).every(
      ([key, wanted]) =>
        assume(key.toLowerCase()) ?? holds(operator, context.get(key.toLowerCase()) ?? [], textsOf(wanted), variables),
    ),
  );
}
