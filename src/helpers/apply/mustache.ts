import Mustache from 'mustache';
import { type Mapping, Numeral, type Value } from '../../init/value.ts';
import { messageOf } from '../../lib/host-error.ts';
import { isJsonObject } from '../../lib/json.ts';
import { Failure } from '../common/failure.ts';

const ESCAPES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#x27;' };

/** Sections inside sections multiply, and a guest that runs out of memory says nothing of why. */
const MAX_CHARACTERS = 64 * 1024 * 1024;
const SECTION_CHARACTERS = 64;

/** Prints and escapes values as Python's renderer does. */
class PythonWriter extends Mustache.Writer {
  #characters = 0;

  override renderTokens(...rendering: Parameters<Mustache.Writer['renderTokens']>): string {
    const before = this.#characters;
    const text = super.renderTokens(...rendering);
    this.#characters = Math.max(this.#characters, before + text.length) + SECTION_CHARACTERS;
    if (this.#characters > MAX_CHARACTERS) throw new Error('it expands to more than 64 MiB');
    return text;
  }

  override unescapedValue([, name = '']: string[], context: Mustache.Context): string {
    const value: unknown = context.lookup(name);
    if (value === undefined) return '';
    return typeof value === 'string' ? value : pythonLiteral(value);
  }

  override escapedValue(token: string[], context: Mustache.Context): string {
    return this.unescapedValue(token, context).replace(/[&<>"']/g, (character) => ESCAPES[character] ?? character);
  }
}

/** Finds only the keys of mappings. The library's own look-up also finds, and calls, what objects inherit. */
class Scope extends Mustache.Context {
  override push(view: unknown): Scope {
    return new Scope(view, this);
  }

  override lookup(name: string): unknown {
    if (name === '.') return this.view;
    const keys = name.split('.');
    return memberOf(this.view, keys[0] ?? '') === undefined
      ? this.parent?.lookup(name)
      : keys.reduce(memberOf, this.view);
  }
}

function memberOf(view: unknown, key: string): unknown {
  return isJsonObject(view) ? view[key] : undefined;
}

export function render(template: string, context: Mapping, warn?: (message: string) => void): string {
  try {
    return new PythonWriter().renderTokens(parse(template, warn) as string[][], new Scope(viewOf(context)));
  } catch (error) {
    throw new Failure(`Could not render the Mustache template: ${messageOf(error)}`);
  }
}

/** A token in the library's form. A section has its contents in the fifth place. */
type Token = [type: string, value: string, start?: 0, end?: 0, contents?: Token[]];

/** Parses as Python's pystache does, which accepts a tag or a section that is never closed. The library refuses both. */
function parse(template: string, warn?: (message: string) => void): Token[] {
  const sections: { name: string; outer: Token[] }[] = [];
  let tokens: Token[] = [];
  let [opening, closing] = ['{{', '}}'];
  let done = 0;
  for (let tag = tagAfter(template, 0, opening, closing); tag; tag = tagAfter(template, done, opening, closing)) {
    const { type, name, start, end } = tag;
    tokens.push(['text', template.slice(done, start)]);
    done = end;
    if (type === 'name' || type === '&') tokens.push([type, name]);
    else if (type === '=') {
      [opening = '', closing = ''] = name.split(/\s+/);
      if (!closing) throw new Error(`${name} is not a pair of delimiters`);
    } else if (type === '#' || type === '^') {
      sections.push({ name, outer: tokens });
      const contents: Token[] = [];
      tokens.push([type, name, 0, 0, contents]);
      tokens = contents;
    } else if (type === '/') {
      const section = sections.pop();
      if (section?.name !== name) throw new Error(`Section end tag mismatch: ${name} != ${section?.name ?? 'None'}`);
      tokens = section.outer;
    }
  }
  const unclosed = sections.at(-1);
  if (unclosed) warn?.(`The Mustache section ${unclosed.name} is not closed, so all before it is left out, as on AWS.`);
  return [...tokens, ['text', template.slice(done)]];
}

/** Finds the next tag. One that prints nothing and stands alone on a line spans the whole line. */
function tagAfter(
  template: string,
  from: number,
  opening: string,
  closing: string,
): { type: string; name: string; start: number; end: number } | undefined {
  const start = template.indexOf(opening, from);
  let close = start < 0 ? -1 : template.indexOf(closing, start + opening.length + 1);
  if (close < 0) return undefined;
  const inside = (): string => template.slice(start + opening.length, close).trim();
  if (inside().startsWith('{') && template.startsWith(`}${closing}`, close)) close++;
  const [text, end] = [inside(), close + closing.length];
  if (/^\{.+\}$/.test(text)) return { type: '&', name: text.slice(1, -1).trim(), start, end };
  const isDelimiters = /^=.+=$/.test(text);
  if (!isDelimiters && !/^[!>&/#^]./s.test(text)) return { type: 'name', name: text, start, end };
  const tag = { type: text.charAt(0), name: text.slice(1, isDelimiters ? -1 : undefined).trim(), start, end };
  let lineStart = start;
  while (lineStart > from && /[ \t]/.test(template.charAt(lineStart - 1))) lineStart--;
  const lineEnd = /^(\r\n?|\n|$)/.exec(template.slice(end, end + 2))?.[0];
  const standsAlone = tag.type !== '&' && lineEnd !== undefined && /^[\r\n]?$/.test(template.charAt(lineStart - 1));
  return standsAlone ? { ...tag, start: lineStart, end: end + lineEnd.length } : tag;
}

function viewOf(value: Value): unknown {
  if (value instanceof Numeral) return Number(value.text);
  if (Array.isArray(value)) return value.map(viewOf);
  if (!(value instanceof Map)) return value;
  // An empty mapping is false to Python, and without a prototype `constructor` is an ordinary name.
  if (value.size === 0) return '';
  return Object.setPrototypeOf(Object.fromEntries([...value].map(([key, item]) => [key, viewOf(item)])), null);
}

function pythonLiteral(value: unknown): string {
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (typeof value === 'number') return String(value);
  if (typeof value === 'string') return `'${value}'`;
  if (Array.isArray(value)) return `[${value.map(pythonLiteral).join(', ')}]`;
  if (!value) return 'None';
  return `{${Object.entries(value)
    .map(([key, item]) => `'${key}': ${pythonLiteral(item)}`)
    .join(', ')}}`;
}
