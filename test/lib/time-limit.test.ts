import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { timeLimit } from '../../src/lib/time-limit.ts';

test('a time limit ends on time although garbage is collected meanwhile', async () => {
  setFlagsFromString('--expose-gc');
  const collectGarbage = runInNewContext('gc');
  const limit = timeLimit(0.5, new AbortController().signal);
  const ended = once(limit, 'abort');
  await setImmediate();
  collectGarbage();
  await ended;
  expect(limit.aborted).toBe(true);
});

test('a time limit ends early with its stop', () => {
  const stop = new AbortController();
  const limit = timeLimit(600, stop.signal);
  expect(limit.aborted).toBe(false);
  stop.abort();
  expect([limit.aborted, timeLimit(600, stop.signal).aborted]).toEqual([true, true]);
});
