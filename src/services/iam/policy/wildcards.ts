/** A request's condition keys, by lower-case name. */
export type Context = ReadonlyMap<string, string[]>;

const ANY_RUN = Symbol('*');
const ANY_ONE = Symbol('?');
const VARIABLE = /(\$\{[^${}]*\}|\$\{\$\})/;

type Pattern = (string | typeof ANY_RUN | typeof ANY_ONE)[];

/** `${key}`, `${key, 'default'}`, or one of the escapes `${*}`, `${?}` and `${$}`. */
function variableValue(variable: string, context: Context): string | undefined {
  const [name = '', ...fallback] = variable.slice(2, -1).split(',');
  if (/^[*?$]$/.test(name)) return name;
  return context.get(name.trim().toLowerCase())?.[0] ?? /'(.*)'/.exec(fallback.join(','))?.[1];
}

/** Alternating text and the values of variables. Undefined if a variable has no value, which matches nothing. */
function expand(text: string, context: Context | undefined): string[] | undefined {
  if (!context) return [text];
  const pieces = text.split(VARIABLE).map((piece, index) => (index % 2 ? variableValue(piece, context) : piece));
  return pieces.every((piece) => piece !== undefined) ? pieces : undefined;
}

export function substitute(text: string, context: Context | undefined): string | undefined {
  return expand(text, context)?.join('');
}

/** Matches `*` and `?`. Pass `context` to fill in variables, whose values are never wildcards. */
export function isLike(value: string, text: string, context?: Context): boolean {
  const pattern = expand(text, context)?.flatMap(
    (piece, index): Pattern =>
      piece.split('').map((mark) => (index % 2 ? mark : mark === '*' ? ANY_RUN : mark === '?' ? ANY_ONE : mark)),
  );
  return pattern !== undefined && matches(value, pattern);
}

// Only the last `*` is ever retried. A regular expression would take exponential time on `*a*a*a...`.
function matches(value: string, pattern: Pattern): boolean {
  let next = 0;
  let retry: { next: number; at: number } | undefined;
  for (let at = 0; at < value.length; ) {
    if (pattern[next] === ANY_RUN) {
      retry = { next: ++next, at };
    } else if (pattern[next] === ANY_ONE || pattern[next] === value[at]) {
      next++;
      at++;
    } else if (retry) {
      next = retry.next;
      at = ++retry.at;
    } else {
      return false;
    }
  }
  return pattern.slice(next).every((mark) => mark === ANY_RUN);
}
