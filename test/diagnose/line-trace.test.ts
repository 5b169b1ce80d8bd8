import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';

// The traps that a guest's bash is given, run here with their paths moved into a folder.
const folder = mkdtempSync(join(tmpdir(), 'stackyard-trace-'));
afterAll(() => rmSync(folder, { recursive: true }));
const [traps, script, trace] = ['bash-env', 'scripts-part-001', 'lines'].map((name) => join(folder, name));
writeFileSync(
  traps,
  readFileSync('images/guest/root/opt/stackyard/bash-env', 'utf8')
    .replace('/var/lib/cloud/instance*/scripts/', `${folder}/scripts-`)
    .replace('/opt/stackyard/bin/report-error', '/bin/true')
    .replaceAll('/run/stackyard-lines', trace),
);

function run(text, env = { BASH_ENV: traps }) {
  writeFileSync(script, text);
  writeFileSync(trace, '');
  const { status, stdout, stderr } = spawnSync('bash', [script], {
    env: { PATH: process.env.PATH, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
    encoding: 'utf8',
  });
  return { status, stdout, stderr };
}

const linesTraced = () => Array.from(readFileSync(trace, 'utf8').matchAll(/^\d+/gm), Number);

test.each([
  'false | true\necho "${PIPESTATUS[*]}"\ntrue | (exit 3)\necho "$? ${PIPESTATUS[*]}"',
  'true one\necho "$_"\nfalse two\necho "$_ $?"',
  'set -a\ntrue secret\nenv | grep -c secret',
  'set -euxC\n[[ ab =~ (b) ]]\necho "${BASH_REMATCH[1]}"\nfalse\necho unreached',
  'exec 7>&1\nBASH_XTRACEFD=7\nset -x\necho traced',
  'set -eu\nfor i in {1..3000}; do true "$i"; [[ $_ == "$i" ]]; done\necho "$_"',
])('the traps change nothing in %j', (text) => {
  expect(run(text)).toEqual(run(text, {}));
});

test('each line is noted once, and a long loop ends the notes and leaves none', () => {
  run('true\nfor i in 1 2; do\ntrue\ndone\ntrue');
  expect(linesTraced()).toEqual([1, 2, 3, 5]);
  expect(run('true\nfor i in {1..3000}; do true; done\ntrap -p DEBUG').stdout).toBe('');
  expect(linesTraced()).toEqual([]);
});
