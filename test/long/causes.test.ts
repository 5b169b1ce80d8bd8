import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { BOX, DEBIAN, STAND_IN } from '../support/guest-templates.ts';
import { startStackyard } from '../support/stackyard.ts';

// One real guest for each kind of fault: the cause, the template line and what the message must say.

let yard;
beforeAll(async () => {
  yard = await startStackyard('--guests', 'container');
});
afterAll(() => yard.dispose());

const SIGNAL = `/opt/aws/bin/cfn-signal -e $? ${BOX}`;
const RUNS_INIT = `#!/bin/bash\n/opt/aws/bin/cfn-init -v ${BOX}\n${SIGNAL}`;
const indent = (text, by) => text.replace(/^/gm, ' '.repeat(by));

function template({ userData = RUNS_INIT, config, signal = '{ Timeout: PT10M }', image = STAND_IN, more = '' }) {
  return `Resources:
  Box:
    Type: AWS::EC2::Instance
${signal ? `    CreationPolicy: { ResourceSignal: ${signal} }` : ''}
${config ? `    Metadata:\n      AWS::CloudFormation::Init:\n        config:\n${indent(config, 10)}` : ''}
    Properties:
      ImageId: '${image}'
      UserData:
        Fn::Base64: !Sub ${userData.startsWith('"') ? userData : `|\n${indent(userData, 10)}`}
${more}`;
}

const WAIT = (count) => `  Handle: { Type: AWS::CloudFormation::WaitConditionHandle }
  Wait:
    Type: AWS::CloudFormation::WaitCondition
    DependsOn: Box
    Properties: { Handle: !Ref Handle, Timeout: 90, Count: ${count} }
`;
const SOON = '{ Timeout: PT90S }';
const A_FILE = 'files:\n  /etc/motd: { content: Hello }';

const FAULTS = {
  'an unknown package': [
    { config: 'packages:\n  yum:\n    tree: []\n    no-such-thing: []' },
    ['package-failed', /no-such-thing/, /no-such-thing/],
  ],
  'a file whose owner does not exist': [
    { config: 'files:\n  /etc/app.conf: { content: x, owner: nobody-at-all }' },
    ['file-failed', /app\.conf/, /nobody-at-all/],
  ],
  'a source that egress blocks': [
    { config: 'sources:\n  /srv: https://downloads.example.com/app.tgz' },
    ['download-blocked', /\/srv:/, /--mirror https:\/\/downloads\.example\.com\/app\.tgz=PATH/],
  ],
  'a service that dies': [
    {
      config: `files:
  /etc/systemd/system/app.service: { content: "[Service]\\nType=oneshot\\nExecStart=/bin/sh -c 'echo port is taken; exit 3'" }
services:
  systemd:
    app: { ensureRunning: true }`,
    },
    ['service-failed', /app: \{ ensure/, /port is taken/],
  ],
  'a failure that a later command hides from the signal': [
    {
      config: 'commands:\n  build: { command: exit 4 }',
      userData: RUNS_INIT.replace(SIGNAL, () => `echo done\n${SIGNAL}`),
    },
    ['command-failed', /build:/, /build/],
  ],
  'a cd that the next command does not see': [
    { config: 'commands:\n  1_enter: { command: cd /etc }\n  2_read: { command: cat passwd }' },
    ['command-failed', /2_read/, /may follow from line \d+: .*\bcd\b/],
  ],
  'an unknown configSet': [
    { config: A_FILE, userData: RUNS_INIT.replace('-v', '-c Install') },
    ['step-failed', /cfn-init -c Install/, /Install/],
  ],
  'cfn-init for the wrong resource': [
    { config: A_FILE, userData: RUNS_INIT.replace('--resource Box', '--resource Bocks') },
    ['call-refused', /Bocks/, /Bocks/],
  ],
  'a flag with one dash': [
    { config: A_FILE, userData: RUNS_INIT.replace('--stack', '-stack') },
    ['user-data-failed', /cfn-init -v -stack/, /-stack/],
  ],
  'user data that is no script': [{ userData: `echo hello\n${SIGNAL}` }, ['not-a-script', /echo hello/, /#!/]],
  'CRLF after the first line': [
    { userData: `"#!/bin/bash -e\\ncd /tmp\\r\\n${SIGNAL}\\r\\n"` },
    ['crlf', /cd \/tmp/, /CRLF/],
  ],
  'user data that never calls cfn-init': [
    { config: A_FILE, userData: '#!/bin/bash\necho hello', signal: SOON },
    ['no-signal', /UserData/, /cfn-init/],
  ],
  'a signal for another stack': [
    { userData: '#!/bin/bash\ncfn-signal --stack other --resource Box --region ${AWS::Region}' },
    ['wrong-signal', /--stack other/, /other.*Pass --stack/],
  ],
  'a signal for another resource': [
    { userData: `#!/bin/bash\ncfn-signal ${BOX.replace('Box', 'Server')}` },
    ['wrong-signal', /--resource Server/, /Server/],
  ],
  'a signal with another id': [
    { userData: `#!/bin/bash\ncfn-signal --id mine ${BOX}` },
    ['wrong-signal', /--id mine/, /mine/],
  ],
  'too few signals': [
    { userData: "#!/bin/bash\ncfn-signal '${Handle}'\ncfn-signal '${Handle}'", signal: '', more: WAIT(2) },
    ['signal-timeout', /Wait:/, /1 of 2 signals.*own --id/],
  ],
  'a failure that a function signals': [
    {
      userData: `#!/bin/bash\nfail() { cfn-signal -e 1 -r "$1" '\${Handle}'; exit 1; }\nls /missing || fail 'no folder'\ncfn-signal '\${Handle}'`,
      signal: '',
      more: WAIT(1),
    },
    ['user-data-failed', /ls \/missing/, /ls \/missing|no folder/],
  ],
  'a blocked download that later commands stumble over': [
    {
      userData: `#!/bin/bash\nrm /tmp/stale\ncd /tmp\ncurl -fO https://example.com/app.tgz\ncd /srv\ntar xf /tmp/app.tgz\n${SIGNAL}`,
    },
    ['download-blocked', /curl -fO/, /--mirror https:\/\/example.com\/app.tgz=PATH/],
  ],
  'a syntax error': [
    { userData: `#!/bin/bash\necho start\nif true; then\n  echo "unfinished\n${SIGNAL}` },
    ['user-data-failed', /unfinished/, /unexpected EOF/],
  ],
  'a runcmd that fails': [
    { userData: '#cloud-config\nruncmd:\n  - echo fine\n  - ls /missing', signal: '', image: DEBIAN },
    ['user-data-failed', /UserData/, /missing/],
  ],
  'a call with no role': [
    { userData: `#!/bin/bash -e\naws s3 ls\n${SIGNAL}` },
    ['no-role', /aws s3 ls/, /IamInstanceProfile/],
  ],
  'a mount, which a container cannot make': [
    { userData: `#!/bin/bash -e\nmount -t tmpfs none /mnt\n${SIGNAL}` },
    ['guest-limit', /mount -t/, /Stackyard/],
  ],
  'user data that hangs': [
    { userData: `#!/bin/bash\necho start\nsleep 3600\n${SIGNAL}`, signal: SOON },
    ['still-running', /sleep 3600/, /sleep 3600/],
  ],
};

test.concurrent.for(Object.entries(FAULTS))('%s', async ([name, [fault, [cause, line, said]]]) => {
  const file = yard.write(`${name.replace(/\W+/g, '-')}.yaml`, template(fault));
  const { code, diagnosis, stderr } = await yard.up(file);
  expect(diagnosis, stderr).toMatchObject([{ file, cause: expect.stringMatching(cause) }]);
  expect(readFileSync(file, 'utf8').split('\n')[diagnosis[0].line - 1]).toMatch(line);
  expect(`${diagnosis[0].message}\n${diagnosis[0].output}`).toMatch(said);
  expect(code).toBe(1);
});

test('a failure that the script goes on from, and an Init that nothing runs, pass with a warning', async () => {
  const file = yard.write(
    'careless.yaml',
    template({ config: A_FILE, userData: `#!/bin/bash\nls /missing\ntrue\n${SIGNAL}` }),
  );
  expect(await yard.up(file)).toMatchObject({
    code: 0,
    warnings: expect.arrayContaining([
      'Box: The user data failed at its line 2, `ls /missing`, with status 2, and went on.',
      'Box: Its Init has not run: nothing called cfn-init.',
    ]),
  });
});

test('a signal that nothing waits for passes with a warning', async () => {
  const file = yard.write('unasked.yaml', template({ userData: `#!/bin/bash -e\ntrue\n${SIGNAL}`, signal: '' }));
  expect(await yard.up(file)).toMatchObject({
    code: 0,
    warnings: expect.arrayContaining([
      'Box: Its signal was refused, as on AWS, because no CreationPolicy waits for it.',
    ]),
  });
});

test('a guest that signalled its success is not blamed for the failure of another', async () => {
  const more = `  Other:
    Type: AWS::EC2::Instance
    DependsOn: Box
    CreationPolicy: { ResourceSignal: { Timeout: PT10M } }
    Properties:
      ImageId: '${STAND_IN}'
      UserData: { Fn::Base64: !Sub "#!/bin/bash\\ncfn-signal -e 1 ${BOX.replace('Box', 'Other')}" }
`;
  const { diagnosis } = await yard.up(yard.write('two.yaml', template({ userData: `#!/bin/bash\n${SIGNAL}`, more })));
  expect(diagnosis).toMatchObject([{ resource: 'Other', cause: 'user-data-failed' }]);
});
