import { existsSync, rmSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { HELPER_OPTIONS } from '../../src/bootstrap/helper-call.ts';
import { installedPath } from '../../src/lib/installed-path.ts';
import { run, scratchStackyard } from '../support/stackyard.ts';
import { INIT, instance, SIGNAL } from './support.ts';

const yard = scratchStackyard();
const broken = instance({
  init: 'config:\n  packagees: {}',
  script: ['#!/bin/bash', INIT.replace('--stack', '-stack'), SIGNAL],
});
yard.write('my café.yaml', broken);
yard.write('good.yaml', instance({}));
const check = (...args) => yard.cli(['check', ...args]);
afterAll(() => rmSync(yard.folder, { recursive: true }));

test('text has code frames, and no server starts', async () => {
  const { code, stdout } = await check('good.yaml', 'my café.yaml');
  expect(code).toBe(1);
  expect(stdout).toContain('my café.yaml:9:11: warning: cfn-init ignores packagees. Did you mean packages? [init-key]');
  expect(stdout).toMatch(/^ {2}> +15 \| +\/opt\/aws\/bin\/cfn-init -v -stack/m);
  expect(stdout).toMatch(/1 error and 1 warning in 2 templates\.\n$/);
  expect(existsSync(yard.home)).toBe(false);
});

test('JSON is the same for a file saved on Windows', async () => {
  yard.write('windows.yaml', `\uFEFF${broken.replaceAll('\n', '\r\n')}`);
  for (const file of ['my café.yaml', 'windows.yaml']) {
    expect(JSON.parse((await check(file, '--format', 'json')).stdout)).toEqual([
      { file, line: 9, column: 11, severity: 'warning', rule: 'init-key', message: expect.any(String) },
      {
        file,
        line: 15,
        column: 11,
        severity: 'error',
        rule: 'helper-usage',
        message: expect.stringContaining('Write --stack.'),
      },
    ]);
  }
});

test('a code frame hides the default of a NoEcho parameter, even in a template that cannot be read', async () => {
  const declare = (rest) => `Parameters:\r\n  Pw:\r\n    NoEcho: true\r\n    Default: open-barley\r\n${rest}\r\n`;
  yard.write('type.yaml', declare('    Type: Strin'));
  yard.write('indent.yaml', declare('   Type: String'));
  yard.write(
    'type.json',
    '{"Parameters": {"Pw": {"Default": "open-barley", "NoEcho": "true"}, "B": {"Default": "b"}}}',
  );
  const { stdout } = await check('type.yaml', 'indent.yaml', 'type.json');
  expect(stdout).not.toContain('barley');
  expect(stdout).toContain('4 |     Default: ****');
  expect(stdout).toContain('{"Default": ****, "NoEcho": "true"}, "B": {"Default": "b"}');
});

test('SARIF', async () => {
  const { version, runs } = JSON.parse((await check('my café.yaml', '--format', 'sarif')).stdout);
  const [{ tool, results }] = runs;
  expect(version).toBe('2.1.0');
  expect(results[1]).toMatchObject({
    ruleId: tool.driver.rules[results[1].ruleIndex].id,
    level: 'error',
    locations: [
      {
        physicalLocation: {
          artifactLocation: { uri: 'my%20caf%C3%A9.yaml' },
          region: { startLine: 15, startColumn: 11 },
        },
      },
    ],
  });
});

test('warnings alone pass, and a mistake in the command line is 2', async () => {
  expect(await check('my café.yaml', '--ignore', 'helper-usage')).toMatchObject({ code: 0 });
  expect(await check('good.yaml', '--ignore', 'no-signals')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean no-signal?'),
  });
  expect(await check('absent.yaml')).toMatchObject({ code: 2, stdout: '' });
});

test('a file that cannot be read is a finding, and the others are still checked', async () => {
  yard.write('wide.yaml', Buffer.from(`\uFEFF${broken}`, 'utf16le'));
  const { code, stdout } = await check('wide.yaml', 'my café.yaml', '--format', 'json');
  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject([{ rule: 'syntax', message: expect.stringContaining('UTF-8') }, {}, {}]);
});

test('a checks file is passed over only beside its template', async () => {
  yard.write('good.test.yaml', 'outputs: { URL: {} }');
  expect(await check('good.test.yaml', 'good.yaml')).toMatchObject({ code: 0 });
  expect(await check('good.test.yaml')).toMatchObject({ code: 1 });
});

test.each([...HELPER_OPTIONS])('the options of %s are those that it has', async (helper, options) => {
  const { stdout } = await run('unshare', ['--net', '--mount', installedPath(`bin/${helper}`), '--help']);
  const listed = [...stdout.matchAll(/^ {2}(?:-(\w),| {3}) --([\w-]+)(=)?/gm)].map(([, short, name, value]) => [
    name,
    short,
    !!value,
  ]);
  const restated = Object.entries(options).map(([name, { short, value }]) => [name, short, !!value]);
  expect(new Set(listed)).toEqual(new Set(restated));
});
