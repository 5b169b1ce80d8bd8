import { expect, test } from 'vitest';
import { RecentlyUsed } from '../../src/lib/recently-used.ts';

/** Asks for each key, whose size is its length, and gives those that had to be made. */
function madeOf(most, keys) {
  const kept = new RecentlyUsed(most);
  const made = [];
  for (const key of keys) {
    const value = kept.get(key, () => {
      made.push(key);
      return { value: key.toUpperCase(), size: key.length };
    });
    expect(value).toBe(key.toUpperCase());
  }
  return made;
}

test('past the count, the value that was used longest ago goes', () => {
  expect(madeOf({ count: 2, size: 99 }, ['a', 'b', 'a', 'c', 'a', 'b'])).toEqual(['a', 'b', 'c', 'b']);
});

test('a value past the size stays only until another is asked for', () => {
  expect(madeOf({ count: 9, size: 3 }, ['a', 'huge', 'huge', 'a', 'huge'])).toEqual(['a', 'huge', 'a', 'huge']);
});
