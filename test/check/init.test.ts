import { describe, expect, test } from 'vitest';
import { findingsIn, found, INIT, instance, SIGNAL } from './support.ts';

const inConfig = (config) => instance({ init: `config: ${config}` });
const withSets = (sets, flags = '') =>
  instance({ init: `configSets: ${sets}\na: {}\nb: {}`, script: ['#!/bin/bash', `${INIT} ${flags}`, SIGNAL] });
const rules = (template) => findingsIn(template).map(({ severity, rule }) => `${severity} ${rule}`);

describe('keys and values', () => {
  test.each([
    ['{packagees: {yum: {httpd: []}}}', 'packages'],
    ['{packages: {yumm: {httpd: []}}}', 'yum'],
    ['{files: {/a: {content: x, onwer: root}}}', 'owner'],
    ['{commands: {a: {command: date, ignoreerrors: true}}}', 'ignoreErrors'],
    ['{services: {sysvinit: {crond: {ensurerunning: true}}}}', 'ensureRunning'],
  ])('%s is misspelt', (config, meant) => {
    expect(findingsIn(inConfig(config))).toMatchObject([
      { severity: 'warning', rule: 'init-key', message: expect.stringContaining(`Did you mean ${meant}?`) },
    ]);
  });

  test('so may be the Init key, configSets, or the level of a section', () => {
    expect(rules(inConfig('{}').replace('CloudFormation::Init', 'Cloudformation::Init'))).toContain('warning init-key');
    expect(found(instance({ init: 'configsets: {default: [a]}\na: {}' }))).toEqual([
      'warning init-key: configsets: {default: [a]}',
      'warning unused-config: a: {}',
    ]);
    expect(findingsIn(instance({ init: 'packages: {yum: {git: []}}' }))[0].message).toMatch(/inside a config/);
  });

  test('a refused step is an error only where its failure counts', () => {
    const init = 'config: {files: {etc/a: {content: x}}}';
    expect(found(instance({ init }))).toEqual(['error init-value: etc/a: {content: x}}}']);
    const shrugged = instance({ init, script: ['#!/bin/bash', `${INIT} || true`], waits: false });
    expect(rules(shrugged)).toEqual(['warning init-value']);
  });

  test('a value that is not known yet is not refused', () => {
    const top = 'Parameters: {Mode: {Type: String}}';
    const template = instance({ top, init: 'config: {files: {/a: {content: x, mode: !Ref Mode}}}' });
    expect(rules(template)).toEqual([]);
    expect(found(template, { parameters: { Mode: 'rwx' } })).toEqual(['error init-value: mode: !Ref Mode}}}']);
  });

  test.each([
    ['000644', ['warning unquoted-mode']],
    ['000755', ['error unquoted-mode']],
    ['644', []],
    ['"000644"', []],
  ])('mode: %s', (mode, expected) => {
    expect(rules(inConfig(`{files: {/a: {content: x, mode: ${mode}}}}`))).toEqual(expected);
  });

  test.each([
    ['{files: {/a: {content: x, encoding: utf8}}}', 'init-ignored'],
    ['{users: {web: {groups: wheel}}}', 'fails-on-aws'],
    ['{services: {systemd: {crond: {files: [/etc/crontab]}}}}', 'service-trigger'],
  ])('%s', (config, rule) => expect(rules(inConfig(config))).toEqual([`warning ${rule}`]));

  test('an Init for Windows is left alone', () => {
    const init = String.raw`config: {files: {'c:\a.txt': {content: x}}, packages: {msi: {a: 'https://example.com/a.msi'}}}`;
    expect(
      rules(instance({ init, script: ['<script>', 'cfn-init.exe -v', 'cfn-signal.exe -e 0', '</script>'] })),
    ).toEqual([]);
  });
});

describe('configSets', () => {
  test.each([
    ['{default: [a, b, c]}', '', ['error config-set']],
    ['{default: [a, b], x: [{ConfigSet: y}], y: [{ConfigSet: x}]}', '', ['error config-set']],
    ['{default: [a, {ConfigSet: nope}]}', '', ['error config-set']],
    ['{default: [a]}', '', ['warning unused-config']],
    ['{default: [a], other: [b]}', '', ['warning unused-config']],
    ['{one: [a], two: [b]}', '-c one,two', []],
    ['{one: [a], two: [b]}', '--configsets one,$(cat /etc/role)', []],
    ['{one: [a], two: [b]}', '-c "one, two"', ['error helper-config-set']],
    ['{one: [a, b]}', '', ['error helper-config-set']],
  ])('%s with "%s"', (sets, flags, expected) => expect(rules(withSets(sets, flags))).toEqual(expected));

  test('a config that one branch of an Fn::If names is used', () => {
    const top = 'Parameters: {B: {Type: String, Default: "no"}}\nConditions: {HasB: !Equals [!Ref B, "yes"]}';
    const init = 'configSets: {default: [a, !If [HasB, b, !Ref AWS::NoValue]]}\na: {}\nb: {}';
    expect(rules(instance({ top, init }))).toEqual([]);
  });

  test('an Init that nothing runs', () => {
    expect(rules(instance({ init: 'config: {}', script: ['#!/bin/bash', SIGNAL] }))).toEqual(['warning init-not-run']);
  });
});

describe('commands', () => {
  test.each([
    ['{a: {command: cd /srv}}', ['warning lost-state']],
    ['{a: {command: export A=1}}', ['warning lost-state']],
    ['{a: {command: A=1}}', ['warning lost-state']],
    ['{a: {command: source /srv/venv/bin/activate}}', ['warning lost-state']],
    ['{a: {command: cd /srv && make}}', []],
    ['{a: {command: export A=1; env}}', []],
    ['{2_a: {command: date}, 10_b: {command: date}}', ['warning command-order']],
    ['{step2: {command: date}, step10: {command: date}}', ['warning command-order']],
    ['{02_a: {command: date}, 10_b: {command: date}}', []],
    ['{a: {command: npm ci, env: {CI: "1"}}}', ['warning env-without-path']],
    ['{a: {command: npm ci, env: {PATH: /usr/bin}}}', []],
    ['{a: {command: "if true; then date"}}', ['error shell-syntax']],
    ['{a: {command: "if true; then date", ignoreErrors: true}}', ['warning shell-syntax']],
  ])('%s', (commands, expected) => expect(rules(inConfig(`{commands: ${commands}}`))).toEqual(expected));

  test.each([
    ['mode: "000644"', '/a.sh', ['error not-executable']],
    ['owner: root', '/a.sh', ['warning not-executable']],
    ['mode: "000644"', 'bash /a.sh', []],
    ['mode: "000644"', 'chmod +x /a.sh && /a.sh', []],
    ['mode: "000700"', '/a.sh', []],
  ])('a file with %s, run as %s', (mode, command, expected) => {
    const config = `{files: {/a.sh: {content: "#!/bin/sh\\ndate", ${mode}}}, commands: {a: {command: ${command}}}}`;
    expect(rules(inConfig(config))).toEqual(expected);
  });
});

describe('a step that needs a later one', () => {
  const ordered = (a, b, order = 'a, b') => instance({ init: `configSets: {default: [${order}]}\na: ${a}\nb: ${b}` });

  test.each([
    ['{commands: {x: {command: sh /opt/x.sh}}}', '{files: {/opt/x.sh: {content: date}}}'],
    ['{commands: {x: {command: make, cwd: /srv/app/src}}}', '{sources: {/srv/app: "https://example.com/a.zip"}}'],
    ['{commands: {x: {command: git --version}}}', '{packages: {yum: {git: []}}}'],
    ['{commands: {x: {command: git pull && date}}}', '{packages: {yum: {git: []}}}'],
    ['{commands: {x: {command: "chown web:web /srv"}}}', '{users: {web: {}}}'],
    ['{files: {/a: {content: x, owner: apache}}}', '{packages: {yum: {httpd: []}}}'],
    ['{services: {systemd: {nginx: {ensureRunning: true}}}}', '{commands: {x: {command: dnf install -y nginx}}}'],
    ['{commands: {x: {command: mysqladmin create shop}}}', '{services: {sysvinit: {mysqld: {ensureRunning: true}}}}'],
  ])('%s before %s', (a, b) => {
    expect(rules(ordered(a, b))).toEqual(['warning needs-later-step']);
    expect(rules(ordered(a, b, 'b, a'))).toEqual([]);
  });

  test.each([
    [
      '{commands: {x: {command: "systemctl start mariadb; mysql -e status"}}}',
      '{services: {systemd: {mariadb: {ensureRunning: true}}}}',
    ],
    ['{commands: {x: {command: mysql -h db -e status}}}', '{services: {systemd: {mariadb: {ensureRunning: true}}}}'],
    ['{commands: {x: {command: cp /etc/my.cnf /etc/my.cnf.old}}}', '{files: {/etc/my.cnf: {content: x}}}'],
    ['{commands: {x: {command: curl example.com}}}', '{packages: {yum: {curl: []}}}'],
    ['{commands: {x: {command: date, test: git --version}}}', '{packages: {yum: {git: []}}}'],
  ])('%s does not need %s', (a, b) => expect(rules(ordered(a, b))).toEqual([]));
});

describe('cfn-hup', () => {
  const hup = ({
    path = 'Resources.Web.Metadata.AWS::CloudFormation::Init',
    trigger = 'post.update',
    main = 'stack=x',
    starts = true,
  }) =>
    instance({
      init: `
        config:
          files:
            /etc/cfn/cfn-hup.conf: {content: "[main]\\n${main}"}
            /etc/cfn/hooks.d/again.conf:
              content: !Sub |
                [again]
                triggers=${trigger}
                path=${path}
                action=${INIT}
          services: {systemd: {${starts ? 'cfn-hup' : 'crond'}: {ensureRunning: true}}}`,
    });

  test.each([
    [{}, []],
    [{ path: 'Resources.Web' }, []],
    [{ path: 'Resources.Wed.Metadata' }, ['warning idle-hook: Resources.Wed.Metadata']],
    [{ path: 'Resources.Web.Metadata.Init' }, ['warning idle-hook: Resources.Web.Metadata.Init']],
    [{ path: 'Resources.Web.Properties' }, ['warning idle-hook: Resources.Web.Properties']],
    [{ trigger: 'post.updated' }, ['warning idle-hook: post.updated']],
    [{ starts: false }, ['warning cfn-hup-setup: [again]']],
    [{ main: 'region=x' }, [expect.stringContaining('warning cfn-hup-setup: [main]')]],
  ])('%o', (change, expected) => expect(found(hup(change))).toEqual(expected));
});

test('a NoEcho parameter in Metadata is found, and its value is never shown', () => {
  const top = 'Parameters: {Key: {Type: String, NoEcho: true, Default: hunter22}}';
  const template = instance({ top, init: 'config: {files: {/a: {content: !Sub "key=${Key}", mode: !Ref Key}}}' });
  const findings = findingsIn(template, { parameters: { Key: 'swordfish' } });
  expect(findings).toMatchObject([{ rule: 'exposed-secret', at: expect.stringMatching(/^\$\{Key\}/) }]);
  expect(JSON.stringify(findings)).not.toMatch(/hunter|swordfish/);
});
