import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { installedPath } from '../../src/lib/installed-path.ts';

const scratch = mkdtempSync(join(tmpdir(), 'stackyard-corpus-'));
afterAll(() => rmSync(scratch, { recursive: true }));

function run(expectations) {
  const file = join(scratch, 'expected.yaml');
  if (expectations) writeFileSync(file, expectations);
  const flags = ['--no-boot', ...(expectations ? ['--expect', file, '--listed'] : [])];
  const args = [installedPath('scripts/corpus.mjs'), installedPath('test/long/corpus-templates'), ...flags];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
  const rows = stdout.split('\n').filter((line) => /^\| \S+\.yaml /.test(line));
  const cells = rows.map((row) => row.slice(2, -2).split(' | '));
  const results = Object.fromEntries(cells.map(([path, verdict, , detail]) => [path, `${verdict}: ${detail}`]));
  return { status, stdout, stderr, results };
}

test('assumes what each template needs, and gives the cause of a failure', () => {
  const { status, stdout, results } = run();
  expect(results).toEqual({
    'app/child.yaml': 'passed: ',
    'app/importer.yaml': 'passed: Its protection against deletion was lifted.',
    'app/parent.yaml': 'passed: ',
    'network/network.yaml': 'passed: ',
    'other/approval.yaml': 'passed: ',
    'other/greeting.yaml': 'passed: ',
    'other/refused.yaml': expect.stringMatching(
      /^FAILED: Role, service-refused at line 2: The specified value for path is invalid\. [^(]*$/,
    ),
  });
  expect(stdout).toContain('Of 7: 6 passed, 0 failed as on AWS, 1 failed.');
  expect(status).toBe(1);
});

test('holds templates and their updates to an expectations file, and counts expected failures apart', () => {
  const { stdout, results } = run(`
other/refused.yaml: { failure: { cause: service-refused }, onAws: A path ends with a slash. }
other/greeting.yaml:
  outputs: { Said: Hello }
  updates:
    - { parameters: { Greeting: Hi }, outputs: { Said: Hi } }
    - { parameters: { Greeting: Hey }, outputs: { Said: Hi } }
`);
  expect(results).toEqual({
    'other/greeting.yaml': 'FAILED: Update 2: output Said: The value should be "Hi". "Hey"',
    'other/refused.yaml': expect.stringMatching(/^as on AWS: A path ends with a slash\. Role, service-refused/),
  });
  expect(stdout).toContain('Of 2: 0 passed, 1 failed as on AWS, 1 failed.');
});

test.each([
  ['other/greting.yaml: {}', 'expected.yaml:1: The folder has no template other/greting.yaml. Did you mean'],
  ['other/refused.yaml: { failure: { cause: service-refused } }', 'needs onAws, the reason why AWS fails too.'],
])('refuses the expectations %j', (expectations, message) => {
  expect(run(expectations)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});
