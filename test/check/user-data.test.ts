import { describe, expect, test } from 'vitest';
import { findingsIn, found, HERE, INIT, instance, SIGNAL } from './support.ts';

const rulesIn = (template, options?) =>
  findingsIn(template, options).map(({ severity, rule }) => `${severity} ${rule}`);
const rules = (...script) =>
  rulesIn(instance({ script, init: script.join().includes('cfn-init') ? 'config: {}' : '' }));
const bash = (...lines) => rules('#!/bin/bash', ...lines);

describe('helper calls', () => {
  test.each([
    [INIT.replace('--stack', '-stack'), ['error helper-usage']],
    [`${INIT} --configSets default`, ['error helper-usage']],
    ['cfn-init --stack ${AWS::StackName}', ['error helper-usage']],
    [INIT.replace('Web', 'Wed'), ['error helper-resource']],
    [INIT.replace('--stack', '--st').replace('--resource Web', '-rWeb'), []],
    [`sudo -E ${INIT.replaceAll(' --', ' \\\n  --')}`, []],
    [`name=Wed\n${INIT.replace('Web', '"$name"')}`, ['error helper-resource']],
    [`flags="${HERE}"\ncfn-init $flags`, []],
    [`flags=(${HERE})\ncfn-init "\${!flags[@]}"`, []],
    [`run="python3 /usr/local/bin/cfn-init"\n$run ${HERE.replace('Web', 'Wed')}`, ['error helper-resource']],
    [`extra=\n${INIT} $extra`, []],
    [`name=Wed\nname=Web\n${INIT.replace('Web', '$name')}`, []],
    [`name=Wed\n. /etc/names\n${INIT.replace('Web', '$name')}`, []],
    [`function cfn-init { /opt/aws/bin/cfn-init ${HERE} "$@"; }\ncfn-init -c default`, []],
    ['cfn-init --stack other --resource Elsewhere', []],
    [INIT.replace('${AWS::StackName}', 'production'), ['warning helper-stack']],
    [INIT.replace('${AWS::StackName}', '$stack'), []],
    [`${INIT} -v$(cat /etc/flags)`, []],
    [INIT.replace('cfn-init', 'cfn-inti'), ['warning helper-usage']],
    ['cfn-lint /tmp/stack.yaml', []],
    [INIT.replace(/--region.*/, ''), ['warning helper-region']],
    [INIT.replace('${AWS::StackName}', '${!AWS::StackName}'), ['error unsubstituted']],
  ])('%s', (line, expected) => expect(bash(line, SIGNAL)).toEqual(expected));

  test.each([
    [INIT.replace('--stack', '\u2013stack'), 'typographic dash'],
    [INIT.replace(' --resource', '\u00A0--resource'), 'no-break space'],
    [INIT.replace(' --resource', ' \\ --resource'), 'backslash is followed by a space'],
  ])('a character that the eye misses is named: %s', (line, hint) => {
    const [finding] = findingsIn(instance({ init: 'config: {}', script: ['#!/bin/bash', line, SIGNAL] }));
    expect(finding).toMatchObject({ severity: 'error', message: expect.stringContaining(hint) });
  });

  test('a fixed region is judged against the given one', () => {
    const template = instance({ script: ['#!/bin/bash', SIGNAL.replace(/--region.*/, '')] });
    expect(rulesIn(template, { region: 'us-east-1' })).toEqual([]);
    expect(rulesIn(template, { region: 'eu-west-1' })).toEqual(['error helper-region']);
  });

  test('a bad signal that a good one follows fails nothing', () => {
    expect(bash(SIGNAL.replace('-e', '-v -e'), SIGNAL.replace('$?', '0'))).toEqual(['warning helper-usage']);
    expect(bash(SIGNAL.replace('-e', '-v -e'), 'echo done')).toEqual(['error helper-usage']);
  });
});

test('a parameter outside Fn::Sub is found, unless the shell has a variable of that name', () => {
  const top = 'Parameters: {Name: {Type: String}}';
  const withLine = (line) => found(instance({ top, script: ['#!/bin/bash', line, SIGNAL] }));
  expect(withLine('echo ${!Name}')).toEqual(['warning unsubstituted: ${!Name}']);
  expect(withLine('Name=a; echo ${!Name}')).toEqual([]);
});

describe('signals after a failure', () => {
  const failure = `cfn-signal -e 1 ${HERE}`;
  const success = `cfn-signal -e 0 ${HERE}`;

  test.each([
    [['#!/bin/bash -xe', INIT, SIGNAL], ['warning skipped-signal']],
    [
      ['#!/usr/bin/env bash', 'set -euo pipefail', INIT, 'status=$?', SIGNAL.replace('$?', '$status')],
      ['warning skipped-signal'],
    ],
    [['#!/bin/bash', 'set -o errexit', INIT, success], ['warning skipped-signal']],
    [['#!/bin/bash', `${INIT} && ${success}`], ['warning skipped-signal']],
    [['#!/bin/bash', `${INIT} && ${success} || ${failure}`], []],
    [['#!/bin/bash -e', 'set +e', INIT, SIGNAL], []],
    [['#!/bin/bash -e', `trap '${SIGNAL}' EXIT`, INIT], []],
    [['#!/bin/bash -e', `finish() { ${SIGNAL}; }`, 'trap finish EXIT', INIT], []],
    [['#!/bin/bash -e', `trap '${failure}' ERR`, INIT, success], []],
    [['#!/bin/bash -e', `function error_exit {\n${failure}\nexit 1\n}`, `${INIT} || error_exit 'no'`, success], []],
    [['#!/bin/bash -e', `if ${INIT}; then ${success}; else ${failure}; fi`], []],
    [['#!/bin/bash -e', `${INIT} || code=$?`, SIGNAL.replace('$?', '${!code:-0}')], []],
    [['#!/bin/bash', '(', 'set -e', INIT, ')', SIGNAL], []],
    [['#!/bin/bash', `main() {\n${INIT}\n}`, 'main', SIGNAL], []],
    [['#!/bin/bash', 'set -o pipefail', `${INIT} | tee /tmp/log`, SIGNAL], []],
    [['#!/bin/bash', `${INIT} | tee /tmp/log`, SIGNAL.replace('$?', '${!PIPESTATUS[0]}')], []],
    [['#!/bin/bash', `${INIT} | tee /tmp/log`, SIGNAL], ['warning masked-failure']],
    [['#!/bin/bash', INIT, 'echo done', SIGNAL], ['warning masked-failure']],
    [['#!/bin/bash', INIT, success], ['warning masked-failure']],
    [['#!/bin/bash', INIT, 'curl -f localhost', SIGNAL], ['warning masked-failure']],
  ])('%j', (script, expected) => expect(rules(...script)).toEqual(expected));
});

describe('a CreationPolicy', () => {
  const cli = 'aws cloudformation signal-resource --stack-name ${AWS::StackName} --status SUCCESS --unique-id $id';

  test.each([
    ['yum install -y httpd', ['error no-signal']],
    [`# ${SIGNAL}`, ['error no-signal']],
    ['ln -s /usr/local/bin/cfn-signal /opt/aws/bin/', ['error no-signal']],
    [`${cli} --logical-resource-id Web`, []],
    [`${cli} --logical-resource-id=Wed`, ['error no-signal']],
    ['curl -s https://example.com/setup.sh | bash', ['warning no-signal']],
    ['curl -s https://example.com/setup.sh | bash -s ${AWS::StackName}', []],
    ['export STACK=${AWS::StackName}\n/opt/app/setup', []],
    [`cat > /etc/systemd/system/ready.service <<EOF\n[Service]\nExecStart=${SIGNAL}\nEOF`, []],
    [`echo '${SIGNAL}' >> /etc/rc.local`, []],
    [`su - web -c '${SIGNAL}'`, []],
    [`SIGNAL=$(which cfn-signal)\n$SIGNAL ${HERE}`, []],
    [`retry() { "$@" || "$@"; }\nretry ${SIGNAL}`, []],
    [`${SIGNAL} --id web`, ['error signal-target']],
    [`${SIGNAL} --id web\n${SIGNAL}`, ['warning signal-target']],
    [`date || ${SIGNAL.replace('$?', '1')}`, ['error no-signal']],
    [SIGNAL.replace('-e $?', '--success false'), ['error no-signal']],
    [`code=1\ntrap '${SIGNAL.replace('$?', '$code')}' EXIT\ndate\ncode=0`, []],
    [`exit 0\n${SIGNAL}`, ['error no-signal']],
    [`trap '${SIGNAL}' EXIT\nexit 0`, []],
    [`ready() { test -d /opt && return; exit 1; }\nready\n${SIGNAL}`, []],
    [`finish() { ${SIGNAL}; }`, ['warning no-signal']],
    [`trap '${SIGNAL}' ERR`, ['warning no-signal']],
    [`finish() { ${SIGNAL}; }\ntrap finish ERR\ntrap finish EXIT`, []],
  ])('with %s', (line, expected) => expect(bash(line)).toEqual(expected));

  test('may be met from Init, or from a script in another language', () => {
    const init = `config: {commands: {a: {command: !Sub "${SIGNAL}"}}}`;
    expect(rulesIn(instance({ init, script: ['#!/bin/bash', INIT] }))).toEqual([]);
    expect(rules('#!/usr/bin/env python3', 'boto3.client("cloudformation").signal_resource(**mine)')).toEqual([]);
  });

  test('may be met by commands that a parameter holds', () => {
    const template = instance({ top: 'Parameters: {More: {Type: String}}', script: ['#!/bin/bash', '${More}'] });
    expect(rulesIn(template)).toEqual([]);
    expect(rulesIn(template, { parameters: { More: 'date' } })).toEqual(['error no-signal']);
  });

  test('must be well formed, and is not met by one instance twice', () => {
    const withPolicy = (policy) => found(instance({}).replace('{Timeout: PT5M}', policy));
    expect(withPolicy('{Timeout: 300}')).toEqual(['error wait-policy: Timeout: 300}']);
    expect(withPolicy('{TimeOut: PT5M}')).toEqual(['warning wait-policy: TimeOut: PT5M}']);
    expect(withPolicy('{Count: 2}')).toEqual(['error signal-count: Count: 2}']);
  });

  test.each(['LaunchConfiguration', 'LaunchTemplate'])('on a group is met through its %s', (kind) => {
    const group = (resource, Count) => {
      const words = [
        '#!/bin/bash\n',
        'cfn-signal -e $? ',
        ' --stack ',
        { Ref: 'AWS::StackId' },
        ` --resource ${resource} --region `,
        { Ref: 'AWS::Region' },
      ];
      const data = {
        ImageId: 'ami-1',
        InstanceType: 't3.micro',
        UserData: { 'Fn::Base64': { 'Fn::Join': ['', words] } },
      };
      const isTemplate = kind === 'LaunchTemplate';
      const link = isTemplate
        ? { LaunchTemplate: { LaunchTemplateId: { Ref: 'Launch' }, Version: '1' } }
        : { LaunchConfigurationName: { Ref: 'Launch' } };
      return rulesIn({
        Resources: {
          Launch: {
            Type: `AWS::${isTemplate ? 'EC2' : 'AutoScaling'}::${kind}`,
            Properties: isTemplate ? { LaunchTemplateData: data } : data,
          },
          Group: {
            Type: 'AWS::AutoScaling::AutoScalingGroup',
            CreationPolicy: { ResourceSignal: { Count } },
            Properties: { MinSize: 2, MaxSize: 4, ...link },
          },
        },
      }).filter((finding) => finding !== 'warning launch-configuration');
    };
    expect(group('Group', 2)).toEqual([]);
    expect(group('Group', 3)).toEqual(['error signal-count']);
    expect(group('Launch', 2)).toEqual(['warning signal-target', 'error no-signal']);
  });
});

describe('a wait condition', () => {
  const more = `
    Handle: {Type: AWS::CloudFormation::WaitConditionHandle}
    Wait: {Type: AWS::CloudFormation::WaitCondition, Properties: {Handle: !Ref Handle, Timeout: 300}}`;

  test.each([
    ["cfn-signal -e $? '${Handle}'", []],
    ['url="${Handle}"\ncfn-signal -e 0 "$url"', []],
    ['curl -X PUT -H "Content-Type:" --data-binary @/tmp/ok "${Handle}"', []],
    ['cfn-signal -e $? ${Handle}', ['error helper-usage']],
    ['echo "${Handle}"', ['warning no-signal']],
    ['date', ['error no-signal']],
  ])('with %s', (line, expected) => {
    expect(rulesIn(instance({ more, waits: false, script: ['#!/bin/bash', line] }))).toEqual(expected);
  });
});

describe('formats', () => {
  const multipart = (...parts) => [
    'Content-Type: multipart/mixed; boundary="cut"\nMIME-Version: 1.0\n',
    ...parts.map(([type, body]) => `--cut\nContent-Type: text/${type}; charset="us-ascii"\n\n${body}`),
    '--cut--',
  ];

  test.each([
    [[SIGNAL], ['error no-signal', 'warning user-data-format']],
    [['#!/bin/bash -e -x', `trap '${SIGNAL}' EXIT`], ['error shebang']],
    [['#!/bin/bash-x', SIGNAL], ['error shebang']],
    [['#!/bin/bashyum update', SIGNAL], ['error shebang']],
    [['#!/usr/bash', SIGNAL], ['error shebang']],
    [['#!/bin/bash', 'for i in 1 2; do', SIGNAL], ['error shell-syntax']],
    [['#!/bin/bash', 'cat > /a <<EOF', 'x', '  EOF', SIGNAL], ['warning shell-syntax']],
    [['#!/bin/bash', `# ${'x'.repeat(16_400)}`, SIGNAL], ['error user-data-encoding']],
    [['#cloud-config', 'runcmd:', `- ${INIT}`, `- ${SIGNAL}`], []],
    [['#cloud-config', 'runcmd:', '- [cfn-signal, -stack, x]'], ['error helper-usage']],
    [['#cloud-config', 'runcmd:', '- echo a: b', `- ${SIGNAL}`], ['error cloud-config']],
    [
      ['#cloud-config', 'runcmds:', `- ${SIGNAL}`],
      ['error no-signal', 'warning cloud-config'],
    ],
    [['#cloud-config', 'write_files:', '- path: /a.sh', `  content: ${SIGNAL}`, 'runcmd: [sh /a.sh]'], []],
    [multipart(['cloud-config', 'packages: [git]'], ['x-shellscript', `#!/bin/bash\n${SIGNAL}`]), []],
    [multipart(['x-shellscript', `#!/bin/bash -e\n${INIT}\n${SIGNAL}`]), ['warning skipped-signal']],
  ])('%#', (script, expected) => expect(rules(...script)).toEqual(expected));

  const withUserData = (UserData) =>
    rulesIn({ Resources: { Web: { Type: 'AWS::EC2::Instance', Properties: { ImageId: 'ami-1', UserData } } } });

  test.each([
    ['#!/bin/bash\ndate', ['error user-data-encoding']],
    [btoa('#!/bin/bash\ncfn-init -stack x'), ['error helper-usage']],
    [{ 'Fn::Base64': '\n#!/bin/bash\ndate' }, ['warning user-data-format']],
    [{ 'Fn::Base64': '\uFEFF#!/bin/bash\ndate' }, ['warning user-data-format']],
    [{ 'Fn::Base64': '#!/bin/bash\r\nif true; then\r\ndate\r\nfi\r\n' }, []],
    [{ 'Fn::Base64': '#!/bin/bash\ndate\r\n' }, ['warning line-ends']],
    [{ 'Fn::Base64': { 'Fn::Join': ['', ['#!/bin/bash -xe', 'yum install -y git\n']] } }, ['error shebang']],
  ])('%j', (userData, expected) => expect(withUserData(userData)).toEqual(expected));
});

test.each([
  ['nests too deep for the parser', `${'{ '.repeat(1000)}a${'; }'.repeat(1000)}`],
  ['runs itself without end', `a='sh -c "$a"; sh -c "$a"; sh -c "$a"; sh -c "$a"'\n${'sh -c "$a"\n'.repeat(500)}`],
])('a script that %s is said not to be checked', (_, script) => {
  expect(found(instance({ script: ['#!/bin/bash', script] }))).toEqual(['warning not-checked: Resources:']);
});
