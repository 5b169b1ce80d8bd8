import { isJsonObject, type Json, type JsonObject, type JsonPath, listOf } from '../../lib/json.ts';
import { checkConditions } from '../checks/conditions.ts';
import { checkParametersOnly } from '../checks/references.ts';
import { settleConditions } from '../conditions.ts';
import { Problems } from '../diagnostic.ts';
import { type Call, callOf } from '../functions/call.ts';
import { Evaluator, type Scope } from '../functions/evaluator.ts';
import { LIMITS, QUOTAS } from '../limits.ts';
import { UNKNOWN } from '../model.ts';
import { isScalar, mapChildren, mapMembers, objectOf, own } from '../values.ts';
import { failTransform } from './declared-transforms.ts';
import { knownValue } from './known-value.ts';
import { toJsonString } from './to-json-string.ts';

export const LANGUAGE_EXTENSIONS = 'AWS::LanguageExtensions';

/** Members of a resource or an output that take functions only under this transform. */
const LITERAL_MEMBERS = ['Condition', 'DependsOn', 'Description'];

/** The item that each enclosing loop has reached, by the loop's identifier. */
type Items = ReadonlyMap<string, string>;

/** Rewrites a template into one that uses only the classic functions. */
export function expandLanguageExtensions(scope: Scope): JsonObject {
  const document = { ...scope.template.document };
  const template = { ...scope.template, document };
  // Conditions come first, because the functions of the other sections may read them.
  new Expansion(new Evaluator(scope)).rewrite(document, ['Conditions']);
  const problems = new Problems();
  checkConditions(document, problems);
  problems.throwIfAny();
  checkParametersOnly(template, 'Conditions', problems);
  problems.throwIfAny();
  new Expansion(new Evaluator(settleConditions({ ...scope, template }))).rewrite(document, ['Resources', 'Outputs']);
  return document;
}

class Expansion {
  private steps = 0;
  private characters = 0;

  constructor(private readonly evaluator: Evaluator) {}

  rewrite(document: JsonObject, sections: string[]): void {
    for (const section of sections) {
      const value = document[section];
      if (value === undefined) continue;
      const expanded = this.expand(value, [section], new Map());
      document[section] = mapChildren(expanded, (member, name) => this.withLiterals(member, [section, name]));
    }
  }

  private withLiterals(definition: Json, path: JsonPath): Json {
    return mapChildren(definition, (value, key) => {
      if (!LITERAL_MEMBERS.includes(String(key))) return value;
      const literal = (item: Json): Json => this.literal(item, [...path, key]);
      return Array.isArray(value) ? value.map(literal) : literal(value);
    });
  }

  private expand(value: Json, path: JsonPath, items: Items): Json {
    this.count(value, path);
    const call = callOf(value);
    if (call && !isLoop(call.name)) return this.call(call, [...path, call.name], items);
    if (!isJsonObject(value)) return mapChildren(value, (child, key) => this.expand(child, [...path, key], items));
    const members = new Map<string, Json>();
    this.addMembers(members, value, path, items);
    const condition = members.get('Condition');
    if (path[0] === 'Conditions' && condition !== undefined) members.set('Condition', this.literal(condition, path));
    return Object.fromEntries(members);
  }

  private addMembers(members: Map<string, Json>, object: JsonObject, path: JsonPath, items: Items): void {
    for (const [written, value] of Object.entries(object)) {
      const at = [...path, written];
      if (isLoop(written)) {
        this.loop(members, value, at, items);
        continue;
      }
      const key = this.substitute(written, /([$&])\{([^{}]*)\}/g, at, items);
      if (members.has(key)) {
        refuse(
          at,
          `Duplicate key '${key}' when merging keys to parent object in Fn::ForEach`,
          `Two members are both named ${key}. Put the loop's identifier in the key, and repeat no item.`,
        );
      }
      members.set(key, this.expand(value, at, items));
    }
  }

  private loop(members: Map<string, Json>, argument: Json, path: JsonPath, items: Items): void {
    const [identifier, written, fragment, ...extra] = listOf(argument);
    if (typeof identifier !== 'string' || written === undefined || !isJsonObject(fragment) || extra.length > 0) {
      refuse(path, 'Fn::ForEach layout is incorrect', 'Fn::ForEach takes [identifier, list, {key: value}].');
    }
    const expression = this.expand(written, [...path, 1], items);
    const collection = knownValue(expression, [...path, 1], this.evaluator);
    if (!Array.isArray(collection) || !collection.every(isKnownText) || this.evaluator.readsSecret(expression)) {
      refuse(
        [...path, 1],
        'Could not find a collection or could not be resolved for Fn::ForEach',
        'A loop runs over a list of strings that is known before deployment and reads no NoEcho parameter.',
      );
    }
    // AWS leaves out a key with no value, and its own samples put one above a nested loop.
    const filled = mapMembers(fragment, (value) => value ?? undefined);
    for (const item of collection) {
      this.count(null, path);
      this.addMembers(members, filled, [...path, 2], new Map(items).set(identifier, item));
    }
  }

  private call({ name, argument: written }: Call, path: JsonPath, items: Items): Json {
    const argument = this.expand(written, path, items);
    const [first = null, ...rest] = listOf(argument);
    switch (name) {
      case 'Ref': {
        const target = this.literal(argument, path);
        const item = typeof target === 'string' ? items.get(target) : undefined;
        return item === undefined ? { Ref: target } : this.count(item, path);
      }
      case 'Fn::Sub': {
        if (typeof first !== 'string') break;
        const text = this.substitute(first, /(\$)\{([^{}]*)\}/g, path, items);
        return { [name]: Array.isArray(argument) ? [text, ...rest] : text };
      }
      case 'Fn::GetAtt':
        return { [name]: mapChildren(argument, (part) => this.literal(part, path)) };
      case 'Fn::If':
      case 'Fn::Join':
      case 'Fn::Split':
        return { [name]: Array.isArray(argument) ? [this.literal(first, path), ...rest] : argument };
      case 'Fn::FindInMap':
        if (rest.length === 3) return this.findOrDefault(listOf(argument), path);
        break;
      case 'Fn::Length':
        return this.length(argument, path);
      case 'Fn::ToJsonString':
        return this.count(toJsonString(argument, path, this.evaluator), path);
    }
    return { [name]: argument };
  }

  private findOrDefault(argument: Json[], path: JsonPath): Json {
    const keys = argument.slice(0, 3);
    const values = keys.map((key, at) => knownValue(key, [...path, at], this.evaluator) ?? '');
    const fallback = objectOf(argument[3]).DefaultValue;
    if (fallback === undefined || !values.every(isKnownText)) {
      refuse(
        path,
        'Fn::FindInMap layout is incorrect',
        'Fn::FindInMap takes [map, key, attribute, {DefaultValue: value}], with keys that are known before deployment.',
      );
    }
    const found = values.reduce<Json | undefined>((level, key) => own(objectOf(level), key), this.evaluator.mappings);
    return found === undefined ? fallback : { 'Fn::FindInMap': keys };
  }

  private length(argument: Json, path: JsonPath): number {
    const list = Array.isArray(argument) ? argument : knownValue(argument, path, this.evaluator);
    if (Array.isArray(list)) return list.length;
    refuse(
      path,
      'The Fn::Length value could not be resolved for properties',
      'Fn::Length takes a list that is known before deployment.',
    );
  }

  /**
   * Evaluates a function in a place where a plain template needs a literal. One that cannot be evaluated is refused
   * later.
   */
  private literal(value: Json, path: JsonPath): Json {
    if (!callOf(value) || this.evaluator.readsSecret(value)) return value;
    const known = knownValue(value, path, this.evaluator);
    return known === undefined || known === UNKNOWN ? value : this.count(known, path);
  }

  /** Fills in `${Identifier}`, and `&{Identifier}` with only the letters and digits of the item. */
  private substitute(text: string, placeholder: RegExp, path: JsonPath, items: Items): string {
    this.count(text, path);
    return text.replace(placeholder, (whole, sign: string, identifier: string) => {
      const item = items.get(identifier);
      if (item === undefined) return whole;
      return this.count(sign === '&' ? item.replace(/[^a-z\d]/gi, '') : item, path);
    });
  }

  private count<T extends Json>(value: T, path: JsonPath): T {
    this.characters += isScalar(value) ? String(value).length : 0;
    if (++this.steps <= LIMITS.expansionSteps && this.characters <= 4 * QUOTAS.templateBytes) return value;
    refuse(
      path,
      'The processed template is too large.',
      'The loops make more than a template may hold, which is 1 MB.',
    );
  }
}

function isLoop(key: string): boolean {
  return key.startsWith('Fn::ForEach::');
}

function isKnownText(value: Json): value is string {
  return typeof value === 'string' && value !== UNKNOWN;
}

function refuse(path: JsonPath, reason: string, explanation: string): never {
  failTransform(LANGUAGE_EXTENSIONS, path, reason, explanation);
}
