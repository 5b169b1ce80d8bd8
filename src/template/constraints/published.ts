import { isJsonObject, type Json, type JsonObject, type JsonPath } from '../../lib/json.ts';
import type { Bound, Constraint, ConstraintNode, TypeConstraints } from '../../schemas/constraints.ts';
import { firstMismatch, translateJavaPattern } from '../java-pattern.ts';
import { offer } from '../suggest.ts';
import { isDecimal, own, pointer, propertyName, textOf } from '../values.ts';
import { isEmpty, isKnown, type Refusal, type Violation } from './inspection.ts';

// This file applies the constraints that AWS publishes as data.

/** How a value breaks a constraint, in our words, in those of CloudFormation's schema check and in an API model's. */
interface Breach {
  ours: string;
  schema?: string;
  model?: string;
  /** The member at fault, where the constraint is on an object. */
  member?: string;
  doubtful?: boolean;
}

export function publishedViolations(type: string, constraints: TypeConstraints, properties: JsonObject): Violation[] {
  const violations: Violation[] = [];
  const visit = (value: Json, given: ConstraintNode | undefined, path: JsonPath): void => {
    const node = given?.ref === undefined ? given : constraints.definitions[given.ref];
    if (!node || !isKnown(value)) return;
    for (const constraint of node.constraints ?? []) {
      if (constraint.source !== 'schema' && isEmpty(value) && !(node.required && value === '')) continue;
      const breach = breachOf(constraint, value, propertyName(path) || type, node);
      if (breach) violations.push(violationOf(type, constraint, breach, value, path));
    }
    if (Array.isArray(value)) {
      for (const [index, item] of value.entries())
        visit(item, node.items ?? { members: node.members }, [...path, index]);
    } else if (isJsonObject(value)) {
      for (const [key, member] of Object.entries(value))
        visit(member, node.members ? own(node.members, key) : node.items, [...path, key]);
    }
  };
  visit(properties, constraints.root, []);
  return violations;
}

function violationOf(type: string, constraint: Constraint, breach: Breach, value: Json, path: JsonPath): Violation {
  const isDoubtful = constraint.doubtful || breach.doubtful;
  return {
    rule: /^(needs|excludes|at)/.test(constraint.keyword) ? 'property-combination' : 'property-value',
    path: breach.member === undefined ? path : [...path, breach.member],
    explanation: isDoubtful ? `${breach.ours} AWS's published data says so, but AWS may accept more.` : breach.ours,
    refusal: isDoubtful ? undefined : refusalOf(type, constraint, breach, value, path),
    isOfPattern: constraint.keyword === 'pattern',
  };
}

/** These services check their requests themselves, and not in the standard words. */
const OWN_WORDS = /^AWS::(EC2|RDS|DocDB|Neptune|ElastiCache|Redshift|S3|SQS|SNS|Route53)::/;
const SECRET_NAME = /password|secret|token|credential|privatekey|^value$/i;
const LONGEST_QUOTED = 256;

function refusalOf(
  type: string,
  { keyword, source }: Constraint,
  breach: Breach,
  value: Json,
  path: JsonPath,
): Refusal {
  if (source === 'schema') {
    const reason = breach.schema ?? `failed validation constraint for keyword [${keyword}]`;
    return { by: 'schema', message: `#${path.length > 0 ? pointer(path) : ''}: ${reason}` };
  }
  if (source === 'linter' || !breach.model || OWN_WORDS.test(type)) return { by: 'unworded', message: breach.ours };
  const steps = path.map((step) =>
    typeof step === 'number' ? `${step + 1}.member` : step.charAt(0).toLowerCase() + step.slice(1),
  );
  const text = textOf(value);
  const isShown =
    text !== undefined && text.length <= LONGEST_QUOTED && !path.some((step) => SECRET_NAME.test(`${step}`));
  return {
    // Services often test a pattern themselves first, to say it better.
    by: keyword === 'pattern' ? 'unworded' : 'service',
    message: `1 validation error detected: Value ${isShown ? `'${text}' ` : ''}at '${steps.join('.')}' failed to satisfy constraint: Member must ${breach.model}`,
  };
}

const NEEDS_ARN = ' It takes an ARN. Ref often gives a name, and Fn::GetAtt the Arn.';

function breachOf(constraint: Constraint, value: Json, name: string, node: ConstraintNode): Breach | undefined {
  const text = textOf(value);
  switch (constraint.keyword) {
    case 'pattern':
      if (text === undefined || mayMatch(constraint.argument, text)) return undefined;
      return {
        ours: `${name} must match the pattern ${constraint.argument}.${/^\^?arn:/.test(constraint.argument) && !text.startsWith('arn:') ? NEEDS_ARN : ''}`,
        model: `satisfy regular expression pattern: ${constraint.argument}`,
      };
    case 'enum':
      return text === undefined ? undefined : choiceBreach(constraint, text, name);
    case 'uniqueItems': {
      const items = Array.isArray(value)
        ? value.flatMap((item) => (isEmpty(item) ? [] : JSON.stringify(item))).filter(isKnown)
        : [];
      return new Set(items).size < items.length ? { ours: `${name} must not hold an item twice.` } : undefined;
    }
    case 'needs':
    case 'excludes':
    case 'atLeastOne':
    case 'atMostOne':
      return isJsonObject(value) ? combinationBreach(constraint, value, name) : undefined;
    default:
      return boundBreach(constraint.keyword, constraint.argument, value, name, node);
  }
}

function choiceBreach(constraint: Constraint & { keyword: 'enum' }, text: string, name: string): Breach | undefined {
  const { argument, anyCase, source } = constraint;
  const choices = argument.map(String);
  if (choices.includes(text) || (isDecimal(text) && argument.includes(Number(text)))) return undefined;
  const respelled = choices.find((choice) => choice.toLowerCase() === text.toLowerCase());
  if (respelled !== undefined && (anyCase || /^(true|false)$/.test(respelled))) return undefined;
  return {
    ours: `${name} does not take this value.${respelled === undefined ? '' : ' Case matters.'}${offer('', choices)}`,
    model: `satisfy enum value set: [${choices.join(', ')}]`,
    // Some services ignore case, and their models do not say which.
    doubtful: respelled !== undefined && source !== 'schema',
  };
}

function boundBreach(bound: Bound, limit: number, value: Json, name: string, node: ConstraintNode): Breach | undefined {
  const size = sizeOf(bound, value);
  const isLower = bound.startsWith('min');
  if (size === undefined || (isLower ? size >= limit : size <= limit)) return undefined;
  const side = isLower ? 'at least' : 'at most';
  const comparison = `${isLower ? 'greater' : 'less'} than or equal to ${limit}`;
  if (bound === 'minimum' || bound === 'maximum') {
    const ends = (node.constraints ?? []).flatMap((each) =>
      each.keyword === 'minimum' || each.keyword === 'maximum' ? each.argument : [],
    );
    const range = ends.length === 2 ? `from ${Math.min(...ends)} to ${Math.max(...ends)}` : `${side} ${limit}`;
    return { ours: `${name} must be ${range}.`, model: `have value ${comparison}` };
  }
  const isText = bound.endsWith('Length');
  const counted = `${isLower ? 'minimum' : 'maximum'} ${bound === 'maxProperties' ? 'size' : 'item count'}`;
  return {
    ours: `${name} must have ${side} ${limit} ${isText ? 'character' : 'item'}${limit === 1 ? '' : 's'}, and has ${size}.`,
    schema: isText ? `expected ${bound}: ${limit}, actual: ${size}` : `expected ${counted}: ${limit}, found: ${size}`,
    model: `have length ${comparison}`,
  };
}

function sizeOf(bound: Bound, value: Json): number | undefined {
  if (bound === 'maxProperties') return isJsonObject(value) ? Object.keys(value).length : undefined;
  // An unknown list stands in as many unknown items.
  if (bound.endsWith('Items')) return Array.isArray(value) && value.every(isKnown) ? value.length : undefined;
  const text = textOf(value);
  if (text === undefined) return undefined;
  if (bound.endsWith('Length')) return Array.from(text).length;
  return isDecimal(text) ? Number(text) : undefined;
}

function combinationBreach(
  constraint: Constraint & { keyword: 'needs' | 'excludes' | 'atLeastOne' | 'atMostOne' },
  object: JsonObject,
  name: string,
): Breach | undefined {
  const isSchema = constraint.source === 'schema';
  const isGiven = (key: string): boolean => (isSchema ? Object.hasOwn(object, key) : !isEmpty(own(object, key)));
  // An unknown value may turn out empty, which a service takes as left out.
  const mayBeEmpty = (keys: string[]): boolean => !isSchema && !keys.every((key) => isKnown(object[key]));
  switch (constraint.keyword) {
    case 'needs': {
      const [member, other] = constraint.argument;
      if (!isGiven(member) || isGiven(other) || mayBeEmpty([member])) return undefined;
      return { member, ours: `${member} needs ${other} beside it.`, schema: `property [${other}] is required` };
    }
    case 'excludes': {
      const [member, other] = constraint.argument;
      const keys = Object.keys(object);
      const isSecond = keys.indexOf(member) > keys.indexOf(other);
      if (!isGiven(member) || !isGiven(other)) return undefined;
      const [first, second] = isSecond ? [other, member] : [member, other];
      return {
        member: second,
        ours: `${second} cannot be given with ${first}.`,
        doubtful: mayBeEmpty([member, other]),
      };
    }
    default: {
      const given = constraint.argument.filter((group) => group.every(isGiven));
      const choices = constraint.argument.map((group) => group.join(' with ')).join(', ');
      const schema = `${given.length} subschemas matched instead of one`;
      if (constraint.keyword === 'atLeastOne')
        return given.length > 0 ? undefined : { ours: `${name} needs one of ${choices}.`, schema };
      if (given.length < 2) return undefined;
      const ours = `${name} takes only one of ${choices}.`;
      return { member: given[1]?.[0], ours, schema, doubtful: mayBeEmpty(given.flat()) };
    }
  }
}

const MATCH_MILLISECONDS = 200;
const SHORT_TEXT = 256;
/** Matches a repeated group of a separator and a class, such as the further parts of a path. */
const SEPARATED = /\((?:\?:)?(?:\\(?=\W)|(?=[/:,-]))(.)(\[[^\]]+\])[+*]\)[*+]/g;
/** A pattern is undefined here if it cannot be translated. One that took too long is tried only on shorter texts. */
const patterns = new Map<string, { pattern: RegExp | undefined; quickLength: number; tooLong: number }>();

/** As in JSON Schema, a pattern may match any part of the text. What cannot be decided passes. */
function mayMatch(source: string, text: string): boolean {
  const entry = patterns.get(source) ?? {
    pattern: translated(source),
    quickLength: quickLengthOf(source),
    tooLong: Infinity,
  };
  patterns.set(source, entry);
  if (!entry.pattern || text.length >= entry.tooLong) return true;
  try {
    const { pattern } = entry;
    // A time limit costs a thread, which is more than most matches do.
    const isQuick = text.length <= entry.quickLength;
    // Java's `$` also matches before a final line end.
    return [...new Set([text, text.replace(/\r?\n$/, '')])].some((form) =>
      isQuick ? pattern.test(form) : firstMismatch(pattern, [form], MATCH_MILLISECONDS) === undefined,
    );
  } catch {
    entry.tooLong = Math.ceil(text.length / 2);
    return true;
  }
}

/** The longest text on which a pattern cannot backtrack for long. Each repetition multiplies the steps by the length. */
export function quickLengthOf(source: string): number {
  // If its class lacks the separator, such a group can divide a text in only one way, like a single repetition.
  const flat = source.replace(SEPARATED, (group, separator: string, members: string) =>
    translated(members)?.test(separator) === false ? 'x+' : group,
  );
  if (/\)[*+{]/.test(flat)) return 0;
  const repetitions = flat.match(/[*+{]/g)?.length ?? 0;
  return Math.floor(SHORT_TEXT ** (3 / Math.max(3, repetitions + 1)));
}

function translated(source: string): RegExp | undefined {
  // Java reads a range of surrogate pairs as one of code points, and JavaScript as one of their halves.
  if (/\\uD[89AB]/i.test(source)) return undefined;
  try {
    return translateJavaPattern(source);
  } catch {
    return undefined;
  }
}
