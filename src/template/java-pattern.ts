import { type Context, createContext, Script } from 'node:vm';
import { runTimed } from '../lib/timed-script.ts';
import { LIMITS } from './limits.ts';

// AWS's patterns are Java's regular expressions. This file translates them to JavaScript's.

const NAMED_CLASSES = new Map([
  ['Alpha', 'a-zA-Z'],
  ['Alnum', 'a-zA-Z0-9'],
  ['ASCII', '\\x00-\\x7f'],
  ['Blank', ' \\t'],
  ['Cntrl', '\\x00-\\x1f\\x7f'],
  ['Digit', '0-9'],
  ['Graph', '\\x21-\\x7e'],
  ['Lower', 'a-z'],
  ['Print', '\\x20-\\x7e'],
  ['Punct', '\\x21-\\x2f\\x3a-\\x40\\x5b-\\x60\\x7b-\\x7e'],
  ['Space', ' \\t-\\r'],
  ['Upper', 'A-Z'],
  ['XDigit', '0-9a-fA-F'],
]);

const ESCAPES = new Map([
  ['A', '^'],
  ['z', '$'],
  ['Z', '(?=\\n?$)'],
  ['a', '\\x07'],
  ['e', '\\x1b'],
  ['h', '[\\t\\p{Zs}]'],
  ['H', complement('[\\t\\p{Zs}]')],
  ['R', '(?:\\r\\n|[\\n-\\r])'],
  ['s', '[ \\t-\\r]'],
  ['S', complement('[ \\t-\\r]')],
]);

const TOKEN =
  /\\Q.*?(?:\\E|$)|\\[pPx]\{[\w=]{1,40}\}|\\[pP]\w|\\x\w\w|\\u\w{4}|\\0[0-7]{1,3}|\\k<\w{1,40}>|\\c.|\\.|./gsu;

/** Translates a pattern into one that must match a whole string. Throws a `SyntaxError` for a bad one. */
export function compileJavaPattern(pattern: string): RegExp {
  // The pattern is compiled alone first, so that stray parentheses cannot pair with ours.
  const { source, flags } = translateJavaPattern(pattern);
  return new RegExp(`(?<![\\s\\S])(?:${source})(?![\\s\\S])`, flags);
}

// Running a script is the only way to put a time limit on a regular expression.
const FIND_MISMATCH = new Script('texts.find((text) => !pattern.test(text))');
let context: Context | undefined;

/** Returns the first text that does not match. Throws if that takes more than `timeout` milliseconds. */
export function firstMismatch(pattern: RegExp, texts: string[], timeout: number): string | undefined {
  context = Object.assign(context ?? createContext(), { pattern, texts });
  return runTimed(FIND_MISMATCH, context, timeout) as string | undefined;
}

/**
 * Translates a `java.util.regex` pattern. Inline flags apply to the whole pattern, and possessive quantifiers and
 * atomic groups become ordinary ones.
 */
export function translateJavaPattern(pattern: string): RegExp {
  // V8 ends the whole process if it cannot compile a pattern for its depth.
  if (pattern.length > LIMITS.patternCharacters) throw new SyntaxError(`Over ${LIMITS.patternCharacters} characters`);
  const tokens = (pattern.match(TOKEN) ?? []).reverse();
  const flags = new Set(['v']);
  let source = '';
  for (let token = tokens.pop(); token !== undefined; token = tokens.pop()) {
    if (token === '[') source += characterClass(tokens, 0);
    else if (token === '(') source += groupOpening(tokens, flags);
    else if (token === '{') source += `{${take(tokens, /^\d+(,\d*)?\}/)?.[0] ?? ''}`;
    else source += token === ']' || token === '}' ? literal(token) : escape(token);
    if ('*+?{'.includes(token) && tokens.at(-1) === '+') tokens.pop();
  }
  return new RegExp(source, [...flags].join(''));
}

/** Consumes the next tokens if they match a pattern of plain characters. */
function take(tokens: string[], pattern: RegExp): RegExpExecArray | null {
  const match = pattern.exec(tokens.slice(-24).reverse().join(''));
  tokens.length -= match?.[0].length ?? 0;
  return match;
}

function groupOpening(tokens: string[], flags: Set<string>): string {
  if (take(tokens, /^\?>/)) return '(?:';
  const inline = take(tokens, /^\?([imsuU]*)(?:-[imsuU]+)?([:)])/);
  if (!inline) return '(';
  for (const flag of inline[1]?.match(/[ims]/g) ?? []) flags.add(flag);
  return inline[2] === ':' ? '(?:' : '';
}

function characterClass(tokens: string[], depth: number): string {
  const negated = take(tokens, /^\^/) !== null;
  const operands: string[] = [];
  let members = take(tokens, /^\]/) ? literal(']') : '';
  let canStartRange = false;
  for (let token = tokens.pop(); token !== ']'; token = tokens.pop()) {
    if (token === undefined || depth > 20) throw new SyntaxError('Unclosed character class');
    if (token === '&' && take(tokens, /^&/)) {
      operands.push(members);
      members = '';
      canStartRange = false;
    } else if (token === '-' && canStartRange && tokens.at(-1) !== ']' && tokens.at(-1) !== '[') {
      members += `-${classMember(tokens.pop() ?? '')}`;
      canStartRange = false;
    } else {
      const member = token === '[' ? characterClass(tokens, depth + 1) : classMember(token);
      members += member;
      canStartRange = !/^(\[|\\[dDwWpP])/.test(member);
    }
  }
  const set = `[${[...operands, members].map((operand) => `[${operand}]`).join('&&')}]`;
  return negated ? complement(set) : set;
}

/** Negates a set by subtraction, because under the `v` flag, Node.js 20 gets `[^...]` wrong inside a repeated group. */
function complement(set: string): string {
  return `[[\\s\\S]--${set}]`;
}

function classMember(token: string): string {
  return token.startsWith('\\') ? escape(token) : literal(token);
}

function escape(token: string): string {
  if (!token.startsWith('\\') || token.length === 1) return token;
  const body = token.slice(1);
  if (body.startsWith('Q')) return literal(body.slice(1).replace(/\\E$/, ''));
  if (body.startsWith('x{')) return `\\u${body.slice(1)}`;
  if (body.startsWith('0')) return literal(String.fromCodePoint(Number.parseInt(body, 8)));
  if (/^p./i.test(body)) {
    const name = body.slice(1).replace(/[{}]/g, '');
    const members = NAMED_CLASSES.get(name) ?? unicodeProperty(name.replace(/^Is/, ''));
    return body.startsWith('P') ? complement(`[${members}]`) : `[${members}]`;
  }
  return ESCAPES.get(body) ?? (/^[a-z\d]/i.test(body) ? token : literal(body));
}

function unicodeProperty(name: string): string {
  const isScript = /^(Latin|Greek|Cyrillic|Arabic|Hebrew|Han|Hangul|Hiragana|Katakana|Thai)$/.test(name);
  return `\\p{${isScript ? 'Script=' : ''}${name}}`;
}

function literal(text: string): string {
  return Array.from(text, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`).join('');
}
