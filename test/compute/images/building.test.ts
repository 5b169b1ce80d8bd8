import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate as turn } from 'node:timers/promises';
import { build } from 'esbuild';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { layerReference } from '../../../src/compute/images/layer.ts';
import { isAnyLockHeld, withLock } from '../../../src/compute/images/lock.ts';
import { installedPath } from '../../../src/lib/installed-path.ts';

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
  const takeTurn = (name) =>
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
  await Promise.allSettled([takeTurn('a'), takeTurn('b')]);
  expect(steps).toEqual(['a starts', 'b waits', 'a ends', 'b starts', 'b ends']);
});

test('a build keeps its lock however long it stalls, and loses it at once when it is killed', async () => {
  const locks = mkdtempSync(join(folder, 'locks-'));
  const path = join(locks, 'image');
  const module = join(folder, 'lock.cjs');
  const entry = installedPath('src/compute/images/lock.ts');
  await build({ entryPoints: [entry], bundle: true, platform: 'node', external: ['libsql'], outfile: module });
  const stalls = `require(process.argv[1]).withLock(process.argv[2], () => {}, () => {
    fs.writeSync(1, 'held');
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  })`;
  const env = { NODE_PATH: installedPath('node_modules') };
  const holder = spawn(process.execPath, ['-e', stalls, module, path], { env, stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => holder.kill('SIGKILL'));
  await once(holder.stdout, 'data');
  for (const name of readdirSync(locks)) utimesSync(join(locks, name), 0, 0);
  expect(isAnyLockHeld(locks)).toBe(true);

  holder.kill('SIGKILL');
  await once(holder, 'exit');
  expect(isAnyLockHeld(locks)).toBe(false);
  const onWait = vi.fn();
  expect(await withLock(path, onWait, async () => isAnyLockHeld(locks))).toBe(true);
  expect(onWait).not.toHaveBeenCalled();
  expect(readdirSync(locks)).toEqual([]);
});
