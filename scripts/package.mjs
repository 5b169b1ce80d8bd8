// Packs the four helper scripts with a runtime, for a Linux server that has no Node.js, Python or Stackyard.
// Usage: npm run package -- [--arch amd64|arm64] [--out FILE]
import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  cpSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';
import { create } from 'tar';
import { LICENCES_FILE } from './licences.mjs';

const HOST_ARCH = process.arch === 'x64' ? 'amd64' : process.arch;
const inCheckout = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

/** The code that downloads Node.js for guest images is TypeScript, so it is compiled first. */
async function loadNodeRuntime(scratch) {
  const outfile = join(scratch, 'node-runtime.cjs');
  await build({
    entryPoints: [inCheckout('src/compute/images/node-runtime.ts')],
    outfile,
    bundle: true,
    platform: 'node',
    external: ['libsql'],
  });
  // libsql is native, and cannot be bundled.
  symlinkSync(inCheckout('node_modules'), join(scratch, 'node_modules'));
  return (await import(pathToFileURL(outfile).href)).default;
}

/** The loader and libraries of a program that runs on this machine, by the names they are packed under. */
function librariesOf(program) {
  const lines = execFileSync('ldd', [program], { encoding: 'utf8' }).matchAll(/(=> )?(\/\S+) \(0x/g);
  return Array.from(lines, ([, isLibrary, path]) => [`system/${isLibrary ? basename(path) : 'ld.so'}`, path]);
}

/** The helpers' README, less its links to pages that the package lacks. */
function writeReadme(scratch) {
  const page = readFileSync(inCheckout('src/helpers/README.md'), 'utf8');
  writeFileSync(join(scratch, 'README.md'), page.replace(/\[([^\]]+)\]\((?!#|https?:)[^)]+\)/g, '$1'));
  return join(scratch, 'README.md');
}

async function pack(arch, file, scratch) {
  const { nodeRuntime } = await loadNodeRuntime(scratch);
  const node = await nodeRuntime(arch, scratch, 'packages').fetch(console.error);
  const helpers = inCheckout('dist/guest/helpers');
  const bundles = readdirSync(helpers).filter((name) => name !== 'log-agent.cjs');
  const runtime = [
    ['node', node],
    ...(process.platform === 'linux' && arch === HOST_ARCH ? librariesOf(node) : []),
    ...bundles.map((name) => [name, join(helpers, name)]),
    ['cfn-hup.service', inCheckout('scripts/package/cfn-hup.service')],
    ['README.md', writeReadme(scratch)],
    ['LICENSE', inCheckout('LICENSE')],
    [basename(LICENCES_FILE), inCheckout(LICENCES_FILE)],
  ];
  const programs = bundles.filter((name) => name.startsWith('cfn-')).map((name) => basename(name, '.cjs'));
  const files = new Map([
    ...programs.map((name) => [`bin/${name}`, inCheckout('scripts/package/launcher.sh')]),
    ...runtime.map(([name, source]) => [`lib/cfn-helpers/${name}`, source]),
  ]);
  for (const [name, source] of files) {
    cpSync(source, join(scratch, name), { dereference: true });
    chmodSync(join(scratch, name), statSync(source).mode & 0o100 ? 0o755 : 0o644);
  }
  // No directories and no owners: unpacking leaves those of the server as they are.
  create({ file, sync: true, cwd: scratch, gzip: { level: 3 }, portable: true }, [...files.keys()]);
}

const options = {
  arch: { type: 'string', default: HOST_ARCH },
  out: { type: 'string' },
};
const { arch, out = `cfn-helpers-linux-${String(arch)}.tar.gz` } = parseArgs({ options }).values;
const scratch = mkdtempSync(join(tmpdir(), 'cfn-helpers-'));
try {
  await pack(arch, resolve(out), scratch);
  console.log(resolve(out));
} finally {
  rmSync(scratch, { recursive: true });
}
