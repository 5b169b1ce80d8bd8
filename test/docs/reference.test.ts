import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { referencePages } from '../../scripts/docs/reference.ts';
import { LENIENCIES } from '../../src/protocol/leniencies.ts';
import { readPage } from '../support/manual.ts';

test('the reference pages say what the registries do', async () => {
  for (const [path, text] of Object.entries(await referencePages())) {
    expect(readPage(path), `${path} is stale: run \`npm run docs\``).toBe(text);
  }
});

test('coverage lists real types and the actions of each kind of API, and no recorded type', () => {
  const page = readPage('docs/reference/coverage.md');
  expect(page).toMatch(/`AWS::EC2`: .*\bInstance,/);
  for (const name of ['CreateChangeSet', 'DescribeInstances', 'PutObject', 'GetParameter']) {
    expect(page).toContain(` ${name},`);
  }
  expect(page).not.toContain('AWS::Redshift');
});

test("the guests' scripts, which no compiler checks, name only listed leniencies", () => {
  const calls = execFileSync('grep', ['-rhE', '^[^#]*warn[-_]lenient ', 'images'], { encoding: 'utf8' });
  const names = Array.from(calls.matchAll(/warn[-_]lenient (\S+)/g), ([, name]) => name);
  expect(names).toContain('package-version');
  expect(names.filter((name) => name !== '"$@"' && !(name in LENIENCIES))).toEqual([]);
});
