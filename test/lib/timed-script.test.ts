import { createContext, Script } from 'node:vm';
import { expect, test } from 'vitest';
import { runTimed } from '../../src/lib/timed-script.ts';

test('a script that is kept from the processor runs again', () => {
  const stallsOnce = new Script('if (runs++ === 0) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0); runs');
  expect(runTimed(stallsOnce, createContext({ runs: 0 }), 2000)).toBe(2);
});

test('a script that never ends is stopped', () => {
  expect(() => runTimed(new Script('for (;;);'), createContext(), 50)).toThrow('timed out');
});
