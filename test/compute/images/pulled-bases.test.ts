import { expect, test, vi } from 'vitest';
import { PulledBases } from '../../../src/compute/images/pulled-bases.ts';

const FRESH = { Architecture: 'amd64', Created: new Date().toISOString() };

function runtimeWith(held, egress, pulling = () => FRESH) {
  const pull = vi.fn(async () => {
    held = pulling();
  });
  return { pull, bases: new PulledBases({ inspect: async () => held, pull }, 'amd64', egress) };
}

test('a base of another architecture is not used, and is replaced where pulling is allowed', async () => {
  const foreign = { ...FRESH, Architecture: 'arm64' };
  expect(await runtimeWith(foreign, 'packages').bases.obtain('base', () => {})).toMatch(
    /^the runtime's base is for arm64/,
  );
  expect(await runtimeWith(foreign, 'open').bases.obtain('base', () => {})).toBeUndefined();
});

test('an old base is pulled again once, and serves if that fails', async () => {
  const { pull, bases } = runtimeWith({ ...FRESH, Created: '2020-01-01T00:00:00Z' }, 'open', () => {
    throw new Error('no route');
  });
  for (const _ of [1, 2]) await bases.refresh('base', () => {});
  expect(await bases.obtain('base', () => {})).toBeUndefined();
  expect(pull).toHaveBeenCalledOnce();
});

test('a fresh base is not pulled', async () => {
  const { pull, bases } = runtimeWith(FRESH, 'open');
  await bases.refresh('base', () => {});
  expect(pull).not.toHaveBeenCalled();
});
