import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { readChecksFile } from '../../../src/cli/testing/checks-file.ts';
import { UsageError } from '../../../src/cli/usage-error.ts';
import { installedPath } from '../../../src/lib/installed-path.ts';

const folder = mkdtempSync(join(tmpdir(), 'stackyard-checks-'));
afterAll(() => rmSync(folder, { recursive: true }));

async function read(text) {
  writeFileSync(join(folder, 'a.test.yaml'), text);
  return (await readChecksFile(join(folder, 'a.test.yaml'))).cases;
}

const BOMB = Array.from({ length: 12 }, (_, n) => `k${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`).join('\n');

test.each([
  ['parameters: {}\noutptus: {}', '2: Unknown key outptus. Did you mean outputs?'],
  ['http:\n  - output: URL\n    contain: x', '3: Unknown key contain. Did you mean contains?'],
  ['given:\n  subnets:\n    subnet-1: {pubic: true}', '3: Unknown key pubic. Did you mean public?'],
  ['constructor: 1', '1: Unknown key constructor. Choose from'],
  ['outputs:\n  A: 1\n  A: 2', '3: A is written twice.'],
  ['outputs:\n  A:', '2: A has no value.'],
  ['outputs:\n  A: !Ref B', '2: Unresolved tag: !Ref'],
  ['outputs:\n  A: {matches: "("}', '2: Invalid regular expression'],
  ['outputs:\n  A: {contains: ""}', '2: Any text contains the empty one.'],
  ['outputs:\n  A: {matches: ""}', '2: Any text matches the empty pattern.'],
  ['outputs:\n  A: {contains: []}', '2: contains is an empty list'],
  ['http:', '1: http is empty.'],
  ['http:\n  - path: /', '2: An item of http needs output'],
  ['http:\n  - {output: A, path: "@host/"}', '2: path must begin with a slash.'],
  ['http:\n  - {output: A, closed: true, status: 200}', '2: A closed URL has no status.'],
  ['http:\n  - {output: A, closed: yes}', '2: closed must be true or false.'],
  ['commands:\n  - {run: ls, timeout: 1m}', '2: timeout must be a whole number from 1 to 86400.'],
  ['commands:\n  run: ls', '1: commands must be a list.'],
  ['failure: {}', '1: failure needs resource, cause or message.'],
  ['allow: [early-mont]', '1: No leniency is named early-mont. Did you mean early-mount?'],
  ['needs:', '1: needs is empty.'],
  ['needs: [{name: network}]', '1: An item of needs needs template.'],
  ['needs:\n  - absent.yaml', '2: There is no file absent.yaml.'],
  ['updates:', '1: updates is empty.'],
  ['updates:\n  - needs: []', '2: Unknown key needs.'],
  ['cases: {a: {}}\nupdates: [{}]', '2: In a file with cases, updates belongs inside a case.'],
  ['matrix: {regions: []}', '1: regions is an empty list.'],
  ['matrix: {regions: [us east]}', '1: "us east" is no region name.'],
  ['parameters: {A: 1}\nmatrix: {parameters: {A: [2]}}', '2: A is also set in parameters.'],
  [
    `matrix: {parameters: {${Array.from({ length: 10 }, (_, n) => `P${n}: [1, 2]`).join()}}}`,
    '1: A matrix may have at most 1000',
  ],
  ['cases: {}', '1: There are no cases.'],
  ['cases: {a: {}}\noutputs: {A: b}', '2: In a file with cases, outputs belongs inside a case.'],
  ['given: {vpcs: {main: {}}}', '1: main is not an id such as vpc-0a1b2c3d.'],
  ['given: {buckets: {abc: {objects: {a: {file: absent}}}}}', '1: Cannot read absent'],
  ['outputs: {}\n---\nhttp: []', '2: The file must hold one YAML document.'],
  [`k0: &a0 x\n${BOMB}`, '1: Excessive alias count'],
])('%j is refused with its line', async (text, message) => {
  const error = await read(text).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  expect(error.message).toContain(`a.test.yaml:${message}`);
});

test('values stay as they were typed, whatever saved the file', async () => {
  const text = 'parameters:\n  A: 0123\n  B: 1.10\n  C: [x, é]\n  D: null\n  __proto__: |\n    a\n    b\n';
  for (const saved of [text, `\uFEFF${text.replaceAll('\n', '\r\n')}`]) {
    const [{ parameters }] = await read(saved);
    expect(Object.entries(parameters).join(' ')).toBe('A,0123 B,1.10 C,x,é D,null __proto__,a\nb\n');
  }
});

test("cases share their file's parameters and givens, and may replace them", async () => {
  writeFileSync(join(folder, 'account.yaml'), 'exports: {X: 1, Y: 2}');
  const cases = await read(`
parameters: {A: 1, B: 2}
given: account.yaml
cases:
  usual:
  other: {parameters: {B: 3}, given: {exports: {Y: 4}}}`);
  expect(cases).toMatchObject([
    { name: 'usual', parameters: { A: '1', B: '2' }, given: { exports: [{ value: '1' }, { value: '2' }] } },
    { name: 'other', parameters: { A: '1', B: '3' }, given: { exports: [{ value: '1' }, { value: '4' }] } },
  ]);
});

test("the manual's checks files can be read", async () => {
  const manual = readFileSync(installedPath('docs/testing.md'), 'utf8');
  const samples = [...manual.matchAll(/```yaml\n(# (\S+)\n.*?)```/gs)];
  expect(samples).toHaveLength(3);
  for (const [, sample, name] of samples) {
    const text = name.endsWith('.test.yaml') ? sample : `given:\n${sample.replace(/^/gm, '  ')}`;
    expect(await read(text)).not.toEqual([]);
  }
});
