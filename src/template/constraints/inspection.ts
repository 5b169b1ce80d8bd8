import { isJsonObject, type Json, type JsonObject, type JsonPath } from '../../lib/json.ts';
import { hasDynamicReference } from '../dynamic-references.ts';
import { UNKNOWN } from '../model.ts';
import { isDecimal, own, textOf } from '../values.ts';

// This file has the view through which a constraint reads a resource's properties and reports a violation.

export interface Refusal {
  /**
   * CloudFormation refuses by the type's `schema`, before the `service` is called. A service's refusal is `unworded` if
   * we know only that it refuses, and the message is then ours.
   */
  by: 'schema' | 'service' | 'unworded';
  message: string;
}

export interface Violation {
  rule: 'property-value' | 'property-combination' | 'not-offered' | 'launch-configuration';
  /** The path below the resource's Properties. */
  path: JsonPath;
  /** It never quotes the value, which may be a secret. */
  explanation: string;
  /** There is none if AWS's answer is not certain, and the violation is then only a warning. */
  refusal?: Refusal;
  isOfPattern?: boolean;
}

export function isKnown(value: Json | undefined): boolean {
  return typeof value !== 'string' || !(value.includes(UNKNOWN) || hasDynamicReference(value));
}

/** Templates leave a property out by giving it nothing, and AWS's handlers mostly take it so. */
export function isEmpty(value: Json | undefined): boolean {
  return value === undefined || value === '' || (Array.isArray(value) && value.length === 0);
}

/** An object among a resource's properties, as a rule reads it. Of an unknown value, neither `has` nor `lacks` holds. */
export class Inspection {
  constructor(
    private readonly object: JsonObject,
    /** It is undefined where the region is not known. */
    readonly region: string | undefined,
    readonly violations: Violation[] = [],
    private readonly path: JsonPath = [],
  ) {}

  has(name: string): boolean {
    return !this.lacks(name) && isKnown(this.object[name]);
  }

  lacks(...names: string[]): boolean {
    return names.every((name) => isEmpty(own(this.object, name)));
  }

  /** Says whether a list, or one of its items, is unknown, so that `each` does not find all of it. */
  hides(name: string): boolean {
    return ![own(this.object, name)].flat().every(isKnown);
  }

  text(name: string): string | undefined {
    return this.has(name) ? textOf(this.object[name]) : undefined;
  }

  /** Returns NaN for what is absent or unknown, so that no comparison with it holds. */
  number(name: string): number {
    const text = this.text(name) ?? '';
    return isDecimal(text) ? Number(text) : Number.NaN;
  }

  is(name: string, ...texts: string[]): boolean {
    return texts.some((text) => text.toLowerCase() === this.text(name)?.toLowerCase());
  }

  isOff(name: string): boolean {
    return this.lacks(name) || this.is(name, 'false');
  }

  /** Returns the known texts in a list. */
  texts(name: string): string[] {
    const list = this.object[name];
    return Array.isArray(list) ? list.filter(isKnown).flatMap((item) => textOf(item) ?? []) : [];
  }

  keys(): string[] {
    return Object.keys(this.object);
  }

  /** Returns the objects at a path of members, through any lists on the way. */
  each(name: string, ...below: string[]): Inspection[] {
    const value = own(this.object, name);
    const placed = Array.isArray(value)
      ? value.map((item, index) => ({ item, path: [...this.path, name, index] }))
      : [{ item: value, path: [...this.path, name] }];
    const found = placed.flatMap(({ item, path }) =>
      isJsonObject(item) ? new Inspection(item, this.region, this.violations, path) : [],
    );
    const [next, ...rest] = below;
    return next === undefined ? found : found.flatMap((each) => each.each(next, ...rest));
  }

  refuse(rule: Violation['rule'], name: string, message: string, explanation: string): void {
    this.violations.push({ rule, path: [...this.path, name], explanation, refusal: { by: 'service', message } });
  }

  warn(rule: Violation['rule'], name: string, explanation: string): void {
    this.violations.push({ rule, path: [...this.path, name], explanation });
  }
}
