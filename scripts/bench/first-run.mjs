// A new user's first deployment, with no image and an empty cache, against that of an earlier commit. Each gets a
// Podman store of its own. Both download through the machine's own caches, so run it twice if those are cold.
import { execFile } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { timed } from './support/measure.mjs';
import { inCheckout, scratchHome } from './support/server.mjs';

/** The last release that built every layer in turn. */
const BASELINE = process.env.BENCH_BASELINE ?? '8175dfe';
const run = promisify(execFile);

async function firstRun(checkoutIn) {
  const home = scratchHome();
  const checkout = await checkoutIn(home.folder);
  const settings = join(home.folder, 'storage.conf');
  const [graphroot, runroot] = ['images', 'run'].map((name) => JSON.stringify(join(home.folder, name)));
  writeFileSync(settings, `[storage]\ndriver = "overlay"\ngraphroot = ${graphroot}\nrunroot = ${runroot}\n`);
  const env = { ...home.env, CONTAINERS_STORAGE_CONF: settings, STACKYARD_CACHE: join(home.folder, 'cache') };
  const cli = (...args) => run(join(checkout, 'bin/stackyard'), args, { env, cwd: checkout });
  let lines;
  try {
    const ms = await timed(async () => {
      const { stdout, stderr } = await cli('up', 'examples/web-server.yaml');
      lines = `${stdout}${stderr}`.trimEnd().split('\n').length;
    });
    await cli('down', 'web-server');
    return { seconds: ms / 1000, lines };
  } finally {
    await cli('stop');
    // Podman leaves its store mounted on itself, and its late clean-ups mount it again.
    const remove = 'while umount -l "$0/images/overlay"; do :; done; rm -rf "$0"';
    await run('sh', ['-c', remove, home.folder]).catch(() => console.error(`${home.folder} could not be removed.`));
  }
}

async function buildBaseline(folder) {
  const checkout = join(folder, 'baseline');
  mkdirSync(checkout);
  await run('sh', ['-c', 'git archive "$0" | tar -x -C "$1"', BASELINE, checkout], { cwd: inCheckout('.') });
  symlinkSync(inCheckout('node_modules'), join(checkout, 'node_modules'));
  await run(process.execPath, ['scripts/build.mjs'], { cwd: checkout });
  return checkout;
}

export default async function benchFirstRun() {
  const ours = await firstRun(() => inCheckout('.'));
  const baseline = await firstRun(buildBaseline);
  return [
    {
      name: `The first run, against ${BASELINE}`,
      ours: ours.seconds,
      baseline: baseline.seconds,
      unit: 's',
      target: 0.6,
    },
    { name: 'The lines that it prints', ours: ours.lines, baseline: baseline.lines },
  ];
}
