import { expect, test } from 'vitest';
import { readAuthentication } from '../../src/init/authentication.ts';
import { readConfig } from '../../src/init/init.ts';
import { parseValue } from '../../src/init/parse-value.ts';
import { valueOf } from '../../src/init/value.ts';

const stepsOf = (value) => [...readConfig('c', value).sections.values()].flat();
const file = (attributes) => ({ files: { '/f': attributes } });

test('sections and managers have a fixed order; packages and services follow the document', () => {
  const config = parseValue(`{
    "services": {"sysvinit": {"z": {}, "1": {}}, "systemd": {"a": {}}},
    "commands": {"c": {"command": "x"}}, "files": {"/f": {"content": "x"}}, "sources": {"/s": "x"},
    "users": {"u": {}}, "groups": {"g": {}},
    "packages": {"rubygems": {"g": []}, "python": {"p": []}, "yum": {"z": [], "7": []}, "rpm": {"r": "x"}, "apt": {}}
  }`);
  expect(
    stepsOf(config)
      .map(({ title }) => title)
      .join(', '),
  ).toBe(
    'rpm install r, yum install z 7, python install p, rubygems install g, group g, user u, source /s, file /f, ' +
      'command c, service z, service 1, service a',
  );
});

test('commands are sorted by code point', () => {
  const sorted = ['1', '10', '2', 'B', '_a', 'a', '\uff21', '😀'];
  const commands = Object.fromEntries(sorted.toReversed().map((name) => [name, { command: 'x' }]));
  expect(stepsOf(valueOf({ commands })).map(({ path }) => path.at(-1))).toEqual(sorted);
});

test.each([
  [{ files: { f: { content: 'x' } } }, 'File specified with non-absolute path: f', 'files.f'],
  [file({ content: '' }), 'File specified without source or content', 'files./f'],
  [file({ content: 'aGk', encoding: 'base64' }), 'Malformed base64', 'files./f.content'],
  [file({ content: 'x', mode: 'rwx' }), 'Invalid mode: rwx', 'files./f.mode'],
  [file({ source: { Ref: 'Url' } }), 'source must be a string', 'files./f.source'],
  [{ commands: { a: {} } }, "a does not specify the 'command' attribute, which is required", 'commands.a'],
  [{ commands: [{ command: 'x' }] }, 'commands must be a mapping', 'commands'],
  [{ packages: { yum: ['httpd'] } }, 'yum must map package names to versions', 'packages.yum'],
  [{ packages: { msi: { a: 'x' } } }, 'only supported on Windows', 'packages.msi'],
  [{ services: { windows: { a: {} } } }, 'only supported on Windows', 'services.windows'],
  [{ groups: { g: { gid: 'x' } } }, 'gid must be a whole number', 'groups.g.gid'],
])('a bad entry is a step that fails: %j', (config, message, place) => {
  const [{ action }] = stepsOf(valueOf(config));
  expect(action.error.message).toContain(message);
  expect(action.error.path.slice(2).join('.')).toBe(place);
});

test.each([
  [file({ content: 'x', mode: 644 }), true, 'files./f.mode'],
  [file({ content: '', source: 'http://x' }), true, 'files./f.content'],
  [{ groups: { g: null } }, true, 'groups.g'],
  [{ commands: { a: { command: 'x', env: { N: 1 } } } }, true, 'commands.a.env.N'],
  [{ Files: {} }, false, 'Files'],
  [file({ content: 'x', permissions: '644' }), false, 'files./f.permissions'],
  [file({ content: 'x', mode: '004755', owner: 'root' }), false, 'files./f.mode'],
  [{ packages: { dnf: { a: [] } } }, false, 'packages.dnf'],
  [{ services: { upstart: {} } }, false, 'services.upstart'],
  [{ services: { systemd: { a: { files: '/f' } } } }, false, 'services.systemd.a.files'],
  [{ commands: { a: { command: 'echo hi', runas: 'u' } } }, false, 'commands.a.runas'],
])('what AWS crashes on or ignores gets a warning: %j', (config, lenient, place) => {
  const { warnings } = readConfig('c', valueOf(config));
  expect(warnings.map((warning) => [warning.lenient, warning.path.slice(2).join('.')])).toEqual([[lenient, place]]);
  expect(stepsOf(valueOf(config)).map(({ action }) => action.kind)).not.toContain('invalid');
});

test.each(['644', '000644', '100644', 644])('mode %j is rw-r--r--', (mode) => {
  expect(stepsOf(valueOf(file({ content: 'x', mode })))[0].action.mode).toBe(0o644);
});

test('unusable authentication entries only warn', () => {
  const warnings = [];
  const entries = {
    a: { type: 'oauth' },
    b: { type: 'S3', accessKeyId: 'k' },
    c: { type: 'S3', roleName: 'r', buckets: 'x,y' },
  };
  expect([...readAuthentication(valueOf({ 'AWS::CloudFormation::Authentication': entries }), warnings)]).toEqual([
    ['c', { type: 's3', keys: { role: 'r' }, buckets: ['x,y'] }],
  ]);
  expect(warnings).toMatchObject([{ lenient: false }, { lenient: false }]);
});

test('a list as roleName is read, and names no role', () => {
  const warnings = [];
  const entries = { a: { type: 'S3', roleName: ['r'] } };
  const read = readAuthentication(valueOf({ 'AWS::CloudFormation::Authentication': entries }), warnings);
  expect(read.get('a').keys).toEqual({ role: '["r"]' });
  expect(warnings).toMatchObject([{ lenient: false, message: expect.stringContaining('uses this entry fails') }]);
});
