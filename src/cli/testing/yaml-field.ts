import { dirname, resolve } from 'node:path';
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from 'yaml';
import { messageOf } from '../../lib/host-error.ts';
import { isTooLargeToParse } from '../../template/read/yaml-tree.ts';
import { offer } from '../../template/suggest.ts';
import { readText } from '../input/read-text.ts';
import { shortest } from '../render/outcome.ts';
import { oneLine } from '../render/text.ts';
import { UsageError } from '../usage-error.ts';

// This file reads the YAML of checks files and givens, and keeps each value's line for messages.

interface Source {
  file: string;
  document: Document;
  lines: LineCounter;
}

export async function readYamlFile(file: string): Promise<Field> {
  const text = await readText(file).catch((error: unknown) => Promise.reject(new UsageError(messageOf(error))));
  if (isTooLargeToParse(text)) throw new UsageError(`Cannot use ${shortest(file)}: it is too large or too deep.`);
  const lines = new LineCounter();
  // The library's own messages quote the line, which may hold a secret, and its search for repeated keys is quadratic.
  const options = { lineCounter: lines, prettyErrors: false, uniqueKeys: false };
  const document = parseDocument(text.replace(/\r\n?/g, '\n'), options);
  const source = { file: resolve(file), document, lines };
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) {
    const message = problem.code === 'MULTIPLE_DOCS' ? 'The file must hold one YAML document' : problem.message;
    new Field(source, null, '', problem.pos[0]).fail(`${message}.`);
  }
  const root = new Field(source, document.contents, 'The file', 0);
  try {
    // The conversion refuses aliases that lead nowhere, or that multiply the document.
    document.toJS({ mapAsMap: true });
  } catch (error) {
    root.fail(`${messageOf(error)}.`);
  }
  return root;
}

/** A value in a YAML file, read as the kind that it must be. What does not fit is a usage error with its line. */
export class Field {
  private readonly node: unknown;

  constructor(
    private readonly source: Source,
    node: unknown,
    private readonly label: string,
    private readonly offset: number,
  ) {
    this.node = isAlias(node) ? node.resolve(source.document) : node;
  }

  get at(): string {
    return `${shortest(this.source.file)}:${this.source.lines.linePos(this.offset).line}`;
  }

  get isEmpty(): boolean {
    return this.node === null || (isScalar(this.node) && this.node.value === null && this.node.source === '');
  }

  get isMapping(): boolean {
    return isMap(this.node);
  }

  get isList(): boolean {
    return isSeq(this.node);
  }

  fail(problem: string): never {
    throw new UsageError(`${this.at}: ${oneLine(problem)}`);
  }

  /** Reads the value as it was typed, because 0123 and 1.10 are not numbers to CloudFormation. */
  text(): string {
    if (this.isEmpty) this.fail(`${this.label} has no value. For empty text, write ''.`);
    return isScalar(this.node) ? (this.node.source ?? '') : this.fail(`${this.label} must be text.`);
  }

  /** Reads text, or a list, which CloudFormation writes with commas. */
  joined(): string {
    return (this.isList ? this.list() : [this]).map((item) => item.text()).join(',');
  }

  choice<T extends string>(choices: readonly T[]): T {
    const text = this.text();
    return choices.find((each) => each === text) ?? this.fail(`${this.label} must be ${choices.join(' or ')}.`);
  }

  boolean(): boolean {
    const value = isScalar(this.node) ? this.node.value : undefined;
    return typeof value === 'boolean' ? value : this.fail(`${this.label} must be true or false.`);
  }

  integer(min: number, max: number): number {
    const value = /^\d+$/.test(this.text()) ? Number(this.text()) : Number.NaN;
    return value >= min && value <= max
      ? value
      : this.fail(`${this.label} must be a whole number from ${min} to ${max}.`);
  }

  /** Reads a path that is relative to the file, and makes it absolute. */
  path(): string {
    return resolve(dirname(this.source.file), this.text());
  }

  /** Writes the value as JSON, keeping YAML's numbers and booleans. */
  json(): string {
    try {
      return JSON.stringify(isNode(this.node) ? this.node.toJS(this.source.document) : null);
    } catch {
      return this.fail(`${this.label} cannot be written as JSON.`);
    }
  }

  list(): Field[] {
    if (this.isEmpty) return [];
    if (!isSeq(this.node)) this.fail(`${this.label} must be a list.`);
    return this.node.items.map((item) => this.child(item, `An item of ${this.label}`, item));
  }

  oneOrMore(): Field[] {
    if (!this.isList) return [this];
    return this.list().length > 0 ? this.list() : this.fail(`${this.label} is an empty list.`);
  }

  entries(): [string, Field][] {
    if (this.isEmpty) return [];
    if (!isMap(this.node)) this.fail(`${this.label} must be a mapping of keys to values.`);
    const entries = new Map<string, Field>();
    for (const { key, value } of this.node.items) {
      const name = this.child(key, 'A key', key).text();
      const field = this.child(value, name, key);
      if (entries.has(name)) field.fail(`${name} is written twice.`);
      entries.set(name, field);
    }
    return [...entries];
  }

  object<K extends string>(keys: readonly K[]): Partial<Record<K, Field>> {
    const entries = this.entries();
    for (const [key, field] of entries) {
      if (!keys.includes(key as K)) field.fail(`Unknown key ${key}.${offer(key, keys)}`);
    }
    return Object.fromEntries(entries) as Partial<Record<K, Field>>;
  }

  missing(key: string): never {
    return this.fail(`${this.label} needs ${key}.`);
  }

  private child(node: unknown, label: string, start: unknown): Field {
    return new Field(this.source, node, label, (isNode(start) ? start.range?.[0] : undefined) ?? this.offset);
  }
}
