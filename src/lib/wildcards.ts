export const ANY_TEXT = Symbol('any text');
export const ONE_CHARACTER = Symbol('one character');
export const OPTIONAL_CHARACTER = Symbol('one character or none');

/** Literal characters and wildcards. Services spell wildcards differently, so each parses its own patterns. */
export type Pattern = (string | typeof ANY_TEXT | typeof ONE_CHARACTER | typeof OPTIONAL_CHARACTER)[];

/** Parses a pattern whose only wildcard is `*`. */
export function starPattern(text: string): Pattern {
  return text.split('').map((character) => (character === '*' ? ANY_TEXT : character));
}

/**
 * Reads the text once, and tracks the positions in the pattern that it can have reached. A regular expression would
 * take exponential time on `*a*a*a...`.
 */
export function matchesPattern(pattern: Pattern, text: string): boolean {
  let positions = reach(pattern, [], 0);
  for (let index = 0; index < text.length && positions.length > 0; index++) {
    const next: number[] = [];
    for (const position of positions) {
      const token = pattern[position];
      if (token === ANY_TEXT) reach(pattern, next, position);
      else if (token === text[index] || typeof token === 'symbol') reach(pattern, next, position + 1);
    }
    positions = next;
  }
  return positions.at(-1) === pattern.length;
}

/** Adds `start` to the ascending `positions`, and what follows it past any wildcards that can match nothing. */
function reach(pattern: Pattern, positions: number[], start: number): number[] {
  if (start <= (positions.at(-1) ?? -1)) return positions;
  for (let position = start; ; position++) {
    const token = pattern[position];
    // Whatever an earlier position could still match, this wildcard can match too.
    if (token === ANY_TEXT) positions.length = 0;
    positions.push(position);
    if (token !== ANY_TEXT && token !== OPTIONAL_CHARACTER) return positions;
  }
}
