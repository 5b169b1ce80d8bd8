import { expect, test } from 'vitest';
import { BoundedMap } from '../../src/lib/bounded-map.ts';

test('a full map forgets only the key that was set longest ago', () => {
  const map = new BoundedMap(3);
  for (const key of 'abcad') map.set(key, key);
  expect([...map.keys()]).toEqual(['c', 'a', 'd']);
});
