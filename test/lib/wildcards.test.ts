import { expect, test } from 'vitest';
import { ANY_TEXT, matchesPattern, ONE_CHARACTER, OPTIONAL_CHARACTER, starPattern } from '../../src/lib/wildcards.ts';

const sequences = (items, length) =>
  length === 0 ? [[]] : [[], ...sequences(items, length - 1).flatMap((rest) => items.map((item) => [item, ...rest]))];

test('every short pattern matches what the equivalent regular expression does', () => {
  const sources = new Map([
    ['a', 'a'],
    ['b', 'b'],
    [ANY_TEXT, '.*'],
    [ONE_CHARACTER, '.'],
    [OPTIONAL_CHARACTER, '.?'],
  ]);
  const texts = sequences(['a', 'b'], 5).map((characters) => characters.join(''));
  for (const pattern of sequences([...sources.keys()], 5)) {
    const regex = new RegExp(`^${pattern.map((token) => sources.get(token)).join('')}$`);
    expect(
      texts.filter((text) => matchesPattern(pattern, text) !== regex.test(text)),
      regex.source,
    ).toEqual([]);
  }
});

test('a pattern with thousands of stars does not backtrack', () => {
  expect(matchesPattern(starPattern(`${'*a'.repeat(10_000)}b`), 'a'.repeat(100_000))).toBe(false);
});
