import { mkdirSync, mkdtempSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate as turn } from 'node:timers/promises';
import { afterAll, expect, test, vi } from 'vitest';
import { layerReference } from '../../../src/compute/images/layer.ts';
import { withLock } from '../../../src/compute/images/lock.ts';

const folder = mkdtempSync(join(tmpdir(), 'stackyard-images-'));
afterAll(() => rmSync(folder, { recursive: true }));

function referenceOf(parent, files) {
  const input = mkdtempSync(join(folder, 'input-'));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(input, name), content);
  return layerReference(parent, { name: 'guest', title: '', inputs: { input }, command: ['true'] });
}

test("a layer's name follows its parent and its files' names and contents, not where they are", () => {
  const reference = referenceOf('base', { a: '1' });
  expect(referenceOf('base', { a: '1' })).toBe(reference);
  const others = [referenceOf('other', { a: '1' }), referenceOf('base', { a: '2' }), referenceOf('base', { b: '1' })];
  expect(others).not.toContain(reference);
});

test('two builds take turns, also when the first fails', async () => {
  const steps = [];
  const build = (name) =>
    withLock(
      join(folder, 'shared'),
      () => steps.push(`${name} waits`),
      async () => {
        steps.push(`${name} starts`);
        await turn();
        steps.push(`${name} ends`);
        throw new Error(name);
      },
    );
  await Promise.allSettled([build('a'), build('b')]);
  expect(steps).toEqual(['a starts', 'b waits', 'a ends', 'b starts', 'b ends']);
});

test('the lock of a killed build expires', async () => {
  const path = join(folder, 'left');
  mkdirSync(path);
  utimesSync(path, 0, 0);
  const onWait = vi.fn();
  expect(await withLock(path, onWait, async () => 'built')).toBe('built');
  expect(onWait).not.toHaveBeenCalled();
});
