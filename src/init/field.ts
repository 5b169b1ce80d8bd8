import type { JsonPath } from '../lib/json.ts';
import type { LeniencyName } from '../protocol/leniencies.ts';
import { textOf } from './format-value.ts';
import { type Action, InitError, type Step, type Warning } from './model.ts';
import { byCodePoint, isEmpty, type Mapping, type Value } from './value.ts';

/** A value and its place in the metadata. Reading it as the wrong type throws; leniencies add to `warnings`. */
export class Field {
  constructor(
    readonly value: Value | undefined,
    readonly path: JsonPath,
    readonly warnings: Warning[],
  ) {}

  get name(): string {
    return String(this.path.at(-1));
  }

  get isPresent(): boolean {
    return this.value !== undefined;
  }

  /** This field, unless it is empty. */
  get given(): Field | undefined {
    return isEmpty(this.value) ? undefined : this;
  }

  error(message: string, hint?: string): InitError {
    return new InitError(message, this.path, hint);
  }

  /** Notes something that works here and not on AWS. */
  tolerate(message: string, name: LeniencyName): void {
    this.warnings.push({ message, lenient: true, name, path: this.path });
  }

  /** Notes something that has no effect, here or on AWS. */
  ignore(message: string): void {
    this.warnings.push({ message, lenient: false, path: this.path });
  }

  mapping(): Mapping {
    if (this.value instanceof Map) return this.value;
    if (isEmpty(this.value)) return new Map();
    throw this.error(`${this.name} must be a mapping of names to values`);
  }

  get(key: string): Field {
    return new Field(this.mapping().get(key), [...this.path, key], this.warnings);
  }

  members(): Field[] {
    return [...this.mapping().keys()].map((key) => this.get(key));
  }

  sortedMembers(): Field[] {
    return this.members().sort((a, b) => byCodePoint(a.name, b.name));
  }

  /** Returns a list's items. Any other value counts as a list of one. */
  items(): Field[] {
    if (!Array.isArray(this.value)) return [this];
    return this.value.map((item, index) => new Field(item, [...this.path, index], this.warnings));
  }

  /** Reads a string, number or boolean, as text. */
  scalar(): string {
    const { value } = this;
    if (value === undefined || value === null || value instanceof Map || Array.isArray(value)) {
      const [key] = value instanceof Map ? value.keys() : [];
      const hint = key === 'Ref' || key?.startsWith('Fn::') ? `cfn-init does not evaluate ${key}.` : undefined;
      throw this.error(`${this.label} must be a string`, hint);
    }
    return textOf(value);
  }

  /** Reads a scalar where AWS's script takes only a string, and warns if it is not one. */
  text(): string {
    const text = this.scalar();
    if (typeof this.value !== 'string')
      this.tolerate(`${this.label} is not a string, which crashes AWS's cfn-init. Quote it.`, 'init-unquoted-value');
    return text;
  }

  ignoreOtherKeys(known: readonly string[]): void {
    for (const member of this.members().filter(({ name }) => !known.includes(name))) {
      member.ignore(`Unknown key ${member.name} is ignored, as on AWS. The keys here are ${known.join(', ')}.`);
    }
  }

  /** Reads the step that is written here. If it is malformed, the result is a step that fails. */
  step(title: string, read: (field: Field) => Action): Step {
    try {
      return { path: this.path, title, action: read(this) };
    } catch (error) {
      if (!(error instanceof InitError)) throw error;
      return { path: this.path, title, action: { kind: 'invalid', error } };
    }
  }

  /** Reads the steps below this field. If the field is not a mapping, the result is one step that fails. */
  steps(read: (field: Field) => Step[]): Step[] {
    if (this.value instanceof Map || isEmpty(this.value)) return read(this);
    const error = this.error(`${this.name} must be a mapping of names to values`);
    return [{ path: this.path, title: this.name, action: { kind: 'invalid', error } }];
  }

  private get label(): string {
    return typeof this.path.at(-1) === 'number' ? `An item of ${this.path.at(-2)}` : this.name;
  }
}
