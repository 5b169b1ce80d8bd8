import { expect } from 'vitest';
import { bootstrapFindings, userDataPosition } from '../../src/check/for-diagnosis.ts';
import { diagnoseBootstrap } from '../../src/diagnose/causes/bootstrap.ts';
import { oversightsOf } from '../../src/diagnose/causes/oversights.ts';
import { render } from '../../src/helpers/apply/mustache.ts';
import { Failure } from '../../src/helpers/common/failure.ts';
import { parseCommandLine, UsageError } from '../../src/helpers/common/options.ts';
import { Ini } from '../../src/helpers/hup/ini.ts';
import { Output } from '../../src/helpers/process/output.ts';
import { SIGNAL_OPTIONS } from '../../src/helpers/signal/options.ts';
import { formatValue } from '../../src/init/format-value.ts';
import { parseValue } from '../../src/init/parse-value.ts';
import { valueOf } from '../../src/init/value.ts';
import { findingsIn, INIT, SIGNAL } from '../check/support.ts';
import { fuzz, INHERITED, ODD_TEXTS, unlessRefused } from './fuzz.ts';

const WORDS = [
  ...INHERITED,
  INIT,
  SIGNAL,
  ...'set -e cd exit sudo env sh -c trap ERR cat tee chmod /run.sh f $a "$a" $? a=1 $(f) `f` <(f) ${!a:-b} $((1+)) >/run.sh 2>&1 \\ \' é -c --resource yum install'.split(
    ' ',
  ),
];
const HOOKS =
  '[DEFAULT]\nname = Web\n[hook]\ntriggers=post.update\npath=Resources.%(name)s.Metadata\naction=cfn-init\n  -v\n';
const INI_SYNTAX = [...'[]=:%#;\n '.split(''), '%(name)s', '%(path)s', '[hook]\n', ...INHERITED];
const CONFIGS = {
  configSets: { default: ['a', { ConfigSet: 'rest' }], rest: ['b'] },
  a: {
    packages: { yum: { httpd: [] } },
    users: { web: { uid: '1', groups: ['web'] } },
    sources: { '/opt': 'https://example.test/a.zip' },
    files: { '/run.sh': { content: '#!/bin/sh\nexit', mode: '000755' }, '/etc/cfn/hooks.conf': { content: HOOKS } },
  },
  b: {
    commands: { one: { command: '/run.sh', test: ['test', '-e'], env: { A: 'b' }, cwd: '/opt' } },
    services: { sysvinit: { httpd: { ensureRunning: true, files: ['/run.sh'], packages: { yum: ['httpd'] } } } },
  },
};

function shell(dice, depth = 0) {
  const inner = () => shell(dice, depth + 1);
  if (depth > 2 || dice.oneIn(3)) return [dice.pick(WORDS), ...dice.some(3, () => dice.pick(WORDS))].join(' ');
  return dice.pick([
    () => `${inner()}${dice.pick(['\n', '; ', ' | ', ' && ', ' || ', ' & '])}${inner()}`,
    () => `if ${inner()}; then ${inner()}; fi`,
    () => `for a in b; do ${inner()}; done`,
    () => `case $a in b) ${inner()};; esac`,
    () => `f() { ${inner()}; }`,
    () => `(${inner()})`,
    () => `${dice.pick(['sh -c', 'trap', 'su web -c'])} '${inner()}' EXIT`,
    () => `cat >/run.sh <<'END'\n${inner()}\nEND\n`,
  ])();
}

function userData(dice, depth = 0) {
  const script = () => `#!/bin/bash${dice.pick(['', ' -e', '\r'])}\n${shell(dice)}\n${INIT}\n${shell(dice)}\n`;
  const settings = () => ({
    runcmd: [shell(dice), ['sh', '-c', INIT]],
    write_files: [{ path: '/run.sh', content: script() }],
    packages: ['a'],
  });
  const part = () =>
    `--b${depth}\nContent-Type: ${dice.pick(['text/x-shellscript', 'text/cloud-config', 'text/plain'])}\n\n${userData(dice, depth + 1)}\n`;
  const config = () => `#cloud-config\n${JSON.stringify(dice.mutate(settings()), null, 1)}`;
  const multipart = () =>
    `Content-Type: multipart/mixed; boundary="b${depth}"\n\n${dice.some(2, part).join('')}--b${depth}--\n`;
  const text = dice.pick(depth > 0 ? [script, config] : [script, script, config, multipart])();
  return dice.oneIn(3) ? dice.garble(text, [...'"\'`(){}<>\\\n\r:-'.split(''), '\uE000', '{{']) : text;
}

fuzz('any bootstrap is checked, and each of its lines is traced to the template', 300, (dice, note) => {
  const text = userData(dice).replace(/\$\{(?!AWS::\w+\}|!)/g, '${!');
  const init = dice.oneIn(2)
    ? CONFIGS
    : dice.mutate(CONFIGS, () =>
        dice.pick([shell(dice), dice.garble(HOOKS, INI_SYNTAX), { Ref: 'AWS::Region' }, 1, [], {}]),
      );
  const Properties = { ImageId: 'ami-12345678', UserData: { 'Fn::Base64': { 'Fn::Sub': text } } };
  const Web = {
    Type: 'AWS::EC2::Instance',
    CreationPolicy: { ResourceSignal: {} },
    Metadata: { 'AWS::CloudFormation::Init': init },
    Properties,
  };
  const template = JSON.stringify({ Resources: { Web } }, null, 2);
  note({ text, init });
  for (const { at, message } of findingsIn(template)) {
    expect(at).not.toBe('');
    if (!text.includes('\uE000')) expect(message).not.toMatch(/[\uE000\uE001]|undefined|\[object/);
  }
  bootstrapFindings(template, 'Web', { parameters: {} });
  const position = userDataPosition(template, 'Web', 1 + dice.below(4), { parameters: {} });
  if (position) expect(template.split('\n')[position.line - 1]).toContain('"Fn::Sub"');
});

fuzz('any reports of a guest are diagnosed', 300, (dice, note) => {
  const text = () => dice.pick([dice.pick(ODD_TEXTS), shell(dice), 'a: line 99: syntax error']);
  const event = () =>
    dice.pick([
      { kind: 'step', state: dice.pick(['started', 'succeeded', 'failed']), path: dice.some(4, text), title: text() },
      { kind: 'script-error', line: dice.pick([-1, 0, 1, 2, 1.5, 1e9]), status: 1 },
      { kind: 'cloud-init', state: dice.pick(['started', 'finished']), errors: dice.some(1, text) },
      { kind: 'signal', failed: dice.oneIn(2), reason: text() },
      { kind: 'blocked', host: text() },
    ]);
  const wait = dice.pick([undefined, 'failed', 'timed-out', 'going-on']);
  const facts = note({
    logicalId: 'Web',
    userData: userData(dice),
    userDataOutput: text(),
    events: dice.some(5, event),
    wait,
  });
  expect([diagnoseBootstrap(facts)?.message, ...oversightsOf(facts)].join(' ')).not.toMatch(/undefined|\[object/);
});

fuzz("cfn-hup's files read the same with CRLF, or fail with a line", 500, (dice, note) => {
  const text = note(dice.garble(HOOKS, INI_SYNTAX));
  const read = (source) =>
    unlessRefused(Failure, () => {
      const ini = new Ini(() => {});
      ini.add(source, 'hooks.conf');
      return ini.sections.map((section) => [
        section,
        ...['path', 'action', ...INHERITED].map((key) => ini.get(section, key)),
      ]);
    });
  expect(read(text.replaceAll('\n', '\r\n'))).toEqual(read(text));
});

fuzz("a helper's command line means the same when it is written out in full", 500, (dice, note) => {
  const words = [
    ...INHERITED.map((name) => `--${name}`),
    ...'- -- -e -e0 -s true --re --res --reason=a=b --st -stack -i -r é = --='.split(' '),
    '',
  ];
  const args = note(dice.some(5, () => dice.pick(words)));
  const parsed = unlessRefused(UsageError, () => parseCommandLine(SIGNAL_OPTIONS, args));
  if (!parsed) return;
  const options = Object.entries(parsed.options).map(([name, value]) => `--${name}=${String(value)}`);
  expect(parseCommandLine(SIGNAL_OPTIONS, [...options, '--', ...parsed.positionals])).toEqual(parsed);
});

fuzz("the helpers' JSON reader agrees with JSON.parse", 500, (dice, note) => {
  const text = note(
    dice.garble(JSON.stringify(dice.mutate(CONFIGS.b)), [
      ...'{}[]",:\\-.e0 \t\n'.split(''),
      '\\u12',
      '/**/',
      '\u00A0',
      '\f',
    ]),
  );
  const ours = unlessRefused(SyntaxError, () => formatValue(parseValue(text)));
  expect(ours && JSON.parse(ours)).toEqual(unlessRefused(SyntaxError, () => JSON.parse(text)));
});

fuzz('a Mustache template renders what its context holds and no more, or fails', 300, (dice, note) => {
  const names = [
    'a',
    'list',
    'list.length',
    'map.b',
    '.',
    ...INHERITED,
    ...INHERITED.map((name) => `list.${name}`),
    'a.constructor',
  ];
  const tags = dice.some(4, () => `{{${dice.pick(['', '', '#', '^', '/', '&', '>', '='])}${dice.pick(names)}}}`);
  const context = valueOf({ a: '<', list: [1, null, { b: [] }, []], map: { b: true } });
  const text = unlessRefused(Failure, () => render(note(tags.join('')), context));
  expect(text ?? '').not.toMatch(/function|\[object/);
});

fuzz("a command's output is the same however it is cut into chunks", 200, (dice, note) => {
  const text = note(dice.some(8, () => dice.pick(ODD_TEXTS)).join(''));
  const output = new Output();
  for (let bytes = Buffer.from(text), size; bytes.length > 0; bytes = bytes.subarray(size))
    output.add(bytes.subarray(0, (size = 1 + dice.below(40))));
  expect([output.finish(), output.isUtf8]).toEqual([text, true]);
});
