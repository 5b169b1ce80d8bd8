import { expect, test } from 'vitest';
import { DiskGuard } from '../../src/compute/machines/disk-guard.ts';

const GIB = 2 ** 30;

/** Shows a guard each state of a disk of 100 GiB in turn, as its free GiB and the GiB of each container. */
async function haltsOver(...states) {
  const halts = [];
  let measured = 0;
  let state;
  const inBytes = (usage) =>
    Object.fromEntries(Object.entries(usage).map(([name, gib]) => [`${name}Bytes`, gib * GIB]));
  const disk = {
    space: async () => ({ freeBytes: state[0] * GIB, totalBytes: 100 * GIB }),
    usage: async () => {
      measured++;
      if (state[1] instanceof Error) throw state[1];
      return new Map(Object.entries(state[1] ?? {}).map(([id, usage]) => [id, inBytes(usage)]));
    },
  };
  const guard = new DiskGuard(disk, async (id, why) => void halts.push(`${id} ${why}`));
  for (state of states) await guard.look().catch((error) => expect(error).toBe(state[1]));
  return { halts, measured };
}

test('nothing is measured while the free space holds', async () => {
  expect(await haltsOver([50], [49.9], [60], [59.8])).toEqual({ halts: [], measured: 0 });
});

test('a guest whose files outgrow its disks is stopped, and may start again to delete some', async () => {
  const guests = { big: { own: 9, disk: 8 }, roomy: { own: 9, disk: 20 } };
  expect((await haltsOver([50], [40, guests], [39, guests])).halts).toEqual(['big outgrew-disk']);
});

test('a measurement that fails is made again', async () => {
  const { halts } = await haltsOver([50], [40, new Error('busy')], [40, { big: { own: 9, disk: 8 } }]);
  expect(halts).toEqual(['big outgrew-disk']);
});

test('when the host is nearly full, what still grows is stopped, in its own files or in a volume', async () => {
  const before = { idle: { own: 30 }, function: { own: 1 }, database: { own: 0, volume: 5 } };
  const after = { idle: { own: 30 }, function: { own: 2 }, database: { own: 0, volume: 6 } };
  expect((await haltsOver([9], [5, before], [3, after])).halts).toEqual([
    'function filled-host',
    'database filled-host',
  ]);
  expect((await haltsOver([19], [15, before], [13, after])).halts).toEqual([]);
});

test('a disk that others fill stops nothing', async () => {
  const guests = { idle: { own: 5, disk: 8, volume: 20 } };
  expect((await haltsOver([4], [2, guests], [0.1, guests])).halts).toEqual([]);
});
