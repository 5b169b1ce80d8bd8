import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { containerCoreLimit, containerMemoryLimit } from '../../src/lib/container-limits.ts';

const version1 = (quota, bytes) => ({
  'cpu/cpu.cfs_quota_us': quota,
  'cpu/cpu.cfs_period_us': 100_000,
  'memory/memory.limit_in_bytes': bytes,
});

test.for([
  ['no cgroups', {}, Infinity, Infinity],
  ['version 2 without limits', { 'cpu.max': 'max 100000', 'memory.max': 'max' }, Infinity, Infinity],
  ['version 2', { 'cpu.max': '150000 100000', 'memory.max': 2 ** 30 }, 2, 2 ** 30],
  ['version 1 without a quota', version1(-1, 2 ** 40), Infinity, 2 ** 40],
  ['version 1', version1(50_000, 2 ** 30), 1, 2 ** 30],
])("a container's cores and memory, with %s", ([, files, cores, bytes]) => {
  const root = mkdtempSync(join(tmpdir(), 'cgroups-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), `${text}\n`);
  }
  expect([containerCoreLimit(root), containerMemoryLimit(root)]).toEqual([cores, bytes]);
});
