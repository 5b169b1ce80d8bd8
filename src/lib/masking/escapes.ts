/** A way of writing characters that can be undone, so that a secret is found whichever of them a program escaped. */
export interface Escaping {
  /** Matches each escape sequence. */
  pattern: RegExp;
  decode: (sequence: string) => string;
}

const CONTROLS: Record<string, string> = {
  a: '\x07',
  b: '\b',
  e: '\x1b',
  E: '\x1b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
};
const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

/** Matches the bytes of one UTF-8 character, each written as `prefix` and two hexadecimal digits. */
const hexCharacter = (prefix: string): string =>
  `${prefix}[0-7][\\da-fA-F]|${prefix}[c-fC-F][\\da-fA-F](?:${prefix}[89abAB][\\da-fA-F]){1,3}`;

function decodeBytes(sequence: string, prefix: string, radix: number): string {
  const digits = sequence.split(prefix).slice(1);
  return Buffer.from(digits.map((byte) => Number.parseInt(byte, radix))).toString();
}

/** A quote inside single quotes, as bash's trace and Python's `shlex` write it. */
const shellQuotes: Escaping = { pattern: /'\\''|'"'"'/g, decode: () => "'" };

/** The escapes of JSON, of `printf %q`, of the shell's `$'…'` and of Python's `repr`. */
const backslashes: Escaping = {
  pattern: new RegExp(
    String.raw`\\u[\da-fA-F]{4}|\\[01][0-7]{2}|\\3[0-7]{2}(?:\\2[0-7]{2}){1,3}|${hexCharacter(String.raw`\\x`)}|\\.`,
    'g',
  ),
  decode(sequence) {
    const letter = sequence.charAt(1);
    if (sequence.length === 2) return CONTROLS[letter] ?? letter;
    if (letter === 'u') return String.fromCharCode(Number.parseInt(sequence.slice(2), 16));
    return letter === 'x' ? decodeBytes(sequence, '\\x', 16) : decodeBytes(sequence, '\\', 8);
  },
};

const percents: Escaping = {
  pattern: new RegExp(hexCharacter('%'), 'g'),
  decode: (sequence) => decodeBytes(sequence, '%', 16),
};

const entities: Escaping = {
  pattern: /&(?:amp|lt|gt|quot|apos|#\d{1,6}|#[xX][\da-fA-F]{1,5});/g,
  decode: (sequence) => ENTITIES[sequence.slice(1, -1)] ?? String.fromCodePoint(Number(`0${sequence.slice(2, -1)}`)),
};

export const ESCAPINGS = [shellQuotes, backslashes, percents, entities];

/** The line breaks that `base64` and OpenSSL put into what they encode. */
export const BASE64_WRAPPING: Escaping = { pattern: /\r?\n(?<=[A-Za-z\d+/]{64}\r?\n)/g, decode: () => '' };

export function unescaped(text: string, { pattern, decode }: Escaping): string {
  return text.replace(pattern, decode);
}

/** For each position in the unescaped text, and for its end, the position in `text`. */
export function originsOf(text: string, { pattern, decode }: Escaping): number[] {
  const origins: number[] = [];
  let next = 0;
  for (const { 0: sequence, index } of text.matchAll(pattern)) {
    while (next < index) origins.push(next++);
    for (let count = decode(sequence).length; count > 0; count--) origins.push(index);
    next += sequence.length;
  }
  while (next <= text.length) origins.push(next++);
  return origins;
}
