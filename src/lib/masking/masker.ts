import { CUT, MASK } from '../mask.ts';
import { BASE64_WRAPPING, ESCAPINGS, type Escaping, originsOf, unescaped } from './escapes.ts';
import { formsOf } from './forms.ts';
import { WordSearch } from './word-search.ts';

type Span = [start: number, end: number];

/** Masking a shorter value inside longer words would garble the text and, by what is left of them, give it away. */
const SHORTEST_MASKED_ANYWHERE = 6;
/** A trace of the AWS CLI's reply has a JSON secret's field in shell quotes, in JSON, in JSON. */
const DEEPEST_ESCAPING = 3;
const MAY_HOLD_ESCAPES = /[\\%&]|'"'/;
/** A word begins after a separator, a flag such as MySQL's `-u` and `-p`, or a terminal's colour code. */
const WORD_START = /(?<![A-Za-z\d])|(?![A-Za-z\d])|(?<=(?<![A-Za-z\d-])-[A-Za-z]|\[[\d;]{0,12}m)/y;
const WORD_END = /(?![A-Za-z\d])|(?<![A-Za-z\d])/y;
const BASE64_CHARACTER = /[A-Za-z\d+/]/;
const BASE64_END = /[A-Za-z\d+/]{0,3}={0,2}/y;

/** A function that masks the secrets in a text, in time linear in the text. Every line keeps its number. */
export function maskerOf(secrets: string[]): (text: string) => string {
  if (secrets.length === 0) return (text) => text;
  const search = new SecretSearch(secrets);
  return (text) => {
    let [masked, copied] = ['', 0];
    for (const [start, end] of merged(search.spansIn(text))) {
      masked += text.slice(copied, start) + text.slice(start, end).replace(/[^\r\n]+/g, MASK);
      copied = end;
    }
    return masked + text.slice(copied);
  };
}

class SecretSearch {
  private readonly plain: Set<string>;
  private readonly base64: Set<string>;
  private readonly forwards: WordSearch;
  private backwards: WordSearch | undefined;

  constructor(secrets: string[]) {
    const forms = secrets.map(formsOf);
    this.plain = new Set(forms.flatMap(({ plain }) => plain));
    this.base64 = new Set(forms.flatMap(({ base64 }) => base64));
    this.forwards = new WordSearch([...this.plain, ...this.base64]);
  }

  spansIn(text: string): Span[] {
    const unwrapped = unescaped(text, BASE64_WRAPPING);
    const found = [unwrapped === text ? [] : traced(this.literalSpans(unwrapped), text, BASE64_WRAPPING)];
    let offset = 0;
    // Most lines have no escapes, so taking them one by one spares those from being searched again.
    for (const line of text.split('\n')) {
      const spans = this.escapedSpans(line, DEEPEST_ESCAPING);
      if (spans.length > 0) found.push(spans.map(([start, end]) => [offset + start, offset + end]));
      offset += line.length + 1;
    }
    return found.flat();
  }

  /** Searches the text, and what it becomes as up to `depth` layers of escapes are undone, in any order. */
  private escapedSpans(text: string, depth: number, searched?: Map<string, number>): Span[] {
    let spans = this.literalSpans(text).concat(this.spansAtCuts(text));
    if (depth === 0 || !MAY_HOLD_ESCAPES.test(text)) return spans;
    searched ??= new Map();
    for (const escaping of ESCAPINGS) {
      const inner = unescaped(text, escaping);
      if (inner === text || (searched.get(inner) ?? 0) >= depth) continue;
      searched.set(inner, depth);
      spans = spans.concat(traced(this.escapedSpans(inner, depth - 1, searched), text, escaping));
    }
    return spans;
  }

  private literalSpans(text: string): Span[] {
    const spans: Span[] = [];
    this.forwards.find(text, (start, end) => {
      const last = spans.at(-1);
      // A secret that repeats itself matches at every step, and each match would cost its whole length.
      if (last && start < last[1] && end - start >= SHORTEST_MASKED_ANYWHERE) {
        spans[spans.length - 1] = [Math.min(last[0], start), Math.max(last[1], end)];
        return true;
      }
      const span = this.spanOf(text, start, end);
      if (span) spans.push(span);
      return span !== undefined;
    });
    return spans;
  }

  private spanOf(text: string, start: number, end: number): Span | undefined {
    if (this.base64.has(text.slice(start, end))) {
      // The characters on either side hold some of the secret's bits.
      const before = BASE64_CHARACTER.test(text.charAt(start - 1)) ? 1 : 0;
      return [start - before, end + (matchAt(BASE64_END, text, end)?.length ?? 0)];
    }
    const isWord = (): boolean => matchAt(WORD_START, text, start) === '' && matchAt(WORD_END, text, end) === '';
    return end - start >= SHORTEST_MASKED_ANYWHERE || isWord() ? [start, end] : undefined;
  }

  /** What may be the beginning of a secret before each cut, and its end after one. */
  private spansAtCuts(text: string): Span[] {
    if (!text.includes(CUT)) return [];
    this.backwards ??= new WordSearch([...this.plain, ...this.base64].map(reversed));
    const pieces = text.split(CUT);
    const spans: Span[] = [];
    let start = 0;
    for (const [index, piece] of pieces.entries()) {
      const end = start + piece.length;
      if (index > 0) spans.push([start, start + this.backwards.overlap(reversed(piece))]);
      if (index < pieces.length - 1) spans.push([end - this.forwards.overlap(piece), end]);
      start = end + CUT.length;
    }
    return spans.filter(([from, to]) => from < to);
  }
}

function matchAt(pattern: RegExp, text: string, index: number): string | undefined {
  pattern.lastIndex = index;
  return pattern.exec(text)?.[0];
}

function reversed(text: string): string {
  return text.split('').reverse().join('');
}

/** Takes spans of the unescaped text back to `text`. */
function traced(spans: Span[], text: string, escaping: Escaping): Span[] {
  const origins = spans.length > 0 ? originsOf(text, escaping) : [];
  return merged(spans).map(([start, end]) => [origins[start]!, origins[end]!]);
}

function merged(spans: Span[]): Span[] {
  const result: Span[] = [];
  for (const [start, end] of spans.sort(([a], [b]) => a - b)) {
    const last = result.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else result.push([start, end]);
  }
  return result;
}
