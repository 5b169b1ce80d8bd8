/** What editors and web pages put in a command line, and the eye does not see. */
const STRAYS: [word: RegExp, hint: string][] = [
  [/^[\u2010-\u2015\u2212]/, 'An option starts with a typographic dash. Type two hyphens.'],
  [/\u00A0/, 'It holds a no-break space, which does not part words. Type a plain space.'],
  [/^[\u2018\u201C]/, 'It holds typographic quotes, which the shell takes as letters. Type plain ones.'],
  [/^[ \t]/, 'A backslash is followed by a space, so it does not continue the line. Remove the space.'],
];

export function strayCharacterHint(words: string[]): string | undefined {
  return STRAYS.find(([pattern]) => words.some((word) => pattern.test(word)))?.[1];
}
