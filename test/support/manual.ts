import { cpSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { installedPath } from '../../src/lib/installed-path.ts';
import { AWS_CLI, run, scratchStackyard } from './stackyard.ts';

const pagesIn = (folder) =>
  readdirSync(installedPath(folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md') && !name.includes('node_modules'))
    .map((name) => `${folder}/${name}`);

export const PAGES = [
  'README.md',
  'CONTRIBUTING.md',
  'CHANGELOG.md',
  ...['docs', 'examples', 'images', 'scripts', 'src'].flatMap(pagesIn),
];
export const readPage = (page) => readFileSync(installedPath(page), 'utf8');

export function blocksOf(page) {
  return [...readPage(page).matchAll(/^```(\w*)\n(.*?)^```$/gms)].map(([, language, text]) => ({ language, text }));
}

const STEP_ENDS = '\u001e';
/** Debian's CLI does not read the variable, and must never be left to call AWS. */
const AWS_FRONT = `#!/bin/sh\nexec ${AWS_CLI} --endpoint-url "\${AWS_ENDPOINT_URL:?}" "$@"\n`;

/** What a reader types: a YAML block that begins with its name is saved, and a line marked `# fails` must fail. */
function typed({ language, text }) {
  if (language === 'sh') return text.replace(/^(.+?) +# fails.*$/gm, '$1 && exit 1 || test $? = 1');
  const name = language === 'yaml' && /^# (\S+\.yaml)\n/.exec(text)?.[1];
  return name ? `cat >${name} <<'EOF'\n${text}EOF` : '';
}

/** `…` stands for any text, and any run of spaces for any other. */
function patternOf(line) {
  const escaped = line.trim().replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
  return new RegExp(`^ *${escaped.replaceAll('…', '.*').replace(/ +/g, ' +')}$`, 'm');
}

/**
 * Follows a page's blocks in one shell, in a folder that has the examples. Each line of a `text` block must be in what
 * the block before it printed. `prepare` can put there what the page takes for granted.
 */
export async function follow(blocks, prepare = (_yard) => {}) {
  const yard = scratchStackyard();
  onTestFinished(() => yard.dispose());
  for (const name of ['examples', 'scripts']) cpSync(installedPath(name), join(yard.folder, name), { recursive: true });
  symlinkSync(installedPath('bin'), join(yard.folder, 'bin'));
  yard.write('tools/aws', AWS_FRONT);
  yard.env.PATH = [join(yard.folder, 'tools'), installedPath('bin'), yard.env.PATH].join(':');
  prepare(yard);

  const steps = blocks.map((block) => `${typed(block)}\nprintf '${STEP_ENDS}'`);
  const script = ['exec 2>&1', 'chmod +x tools/*', ...steps].join('\n');
  const { code, stdout } = await run('bash', ['-e', '-o', 'pipefail', '-c', script], {
    env: yard.env,
    cwd: yard.folder,
  });
  const printed = stdout.split(STEP_ENDS);
  expect(code, `${blocks[printed.length - 1]?.text}\n${printed.at(-1)}`).toBe(0);
  for (const [index, { language, text }] of blocks.entries()) {
    if (language !== 'text') continue;
    for (const line of text.trim().split('\n')) expect(printed[index - 1]).toMatch(patternOf(line));
  }
  return printed;
}
