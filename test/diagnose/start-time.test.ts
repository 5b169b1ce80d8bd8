import { expect, test } from 'vitest';
import { startTime } from '../../src/diagnose/collect/failures.ts';

test('an operation starts after the last event before it, and no later than its own first', () => {
  const times = Array.from({ length: 200 }, () => [Date.now(), startTime(), Date.now()]);
  expect(times.filter(([before, start, first]) => start <= before || start > first)).toEqual([]);
});
