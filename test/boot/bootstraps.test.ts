import { spawn } from 'node:child_process';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { installedPath } from '../../src/lib/installed-path.ts';
import { lineOf } from '../support/examples.ts';
import { AWAITS_SIGNAL, BOX, DEBIAN, GET_HELPERS, oneInstance, serving } from '../support/guest-templates.ts';
import { filesHolding } from '../support/home-search.ts';
import { scratchStackyard } from '../support/stackyard.ts';

const yard = scratchStackyard();
beforeAll(() =>
  yard.serve('--mirror', `https://downloads.example.com/motd=${yard.write('motd', 'mirrored\n')}`).then(() => {}),
);
afterAll(() => yard.dispose());

test('multipart user data runs its #cloud-config and its script, on Debian, and a wait handle passes data back', async () => {
  const part = (type, body) => `--edge\nContent-Type: ${type}\n\n${body}\n`;
  const userData = [
    'Content-Type: multipart/mixed; boundary="edge"\nMIME-Version: 1.0\n\n',
    part(
      'text/cloud-config',
      '#cloud-config\nwrite_files:\n  - { path: /etc/note, content: noted }\nusers: [default, { name: deploy }]',
    ),
    part(
      'text/x-shellscript',
      `#!/bin/sh\n${GET_HELPERS}\n` +
        'cfn-signal -i only -d "$(cat /etc/note) $(id -un deploy) $(curl -s https://downloads.example.com/motd)" \'${Handle}\'',
    ),
    '--edge--\n',
  ].join('');
  const template = oneInstance(userData, { image: DEBIAN });
  template.Resources.Handle = { Type: 'AWS::CloudFormation::WaitConditionHandle' };
  template.Resources.Wait = {
    Type: 'AWS::CloudFormation::WaitCondition',
    DependsOn: 'Box',
    Properties: { Handle: { Ref: 'Handle' }, Timeout: 300 },
  };
  template.Outputs.Data = { Value: { 'Fn::GetAtt': 'Wait.Data' } };

  const result = await yard.up(yard.write('multipart.json', template));
  expect(result.code, result.stderr).toBe(0);
  expect(JSON.parse(result.outputs.Data)).toEqual({ only: 'noted deploy mirrored' });
  expect(result.urls).toEqual({});
  expect(result.warnings).toEqual([expect.stringContaining('Output URL does not open')]);
});

test('with no signal to wait for, up waits for #cloud-config user data to finish', async () => {
  const userData = `#cloud-config\nruncmd:\n  - ${JSON.stringify(serving('configured', 80))}\n`;
  const result = await yard.up(yard.write('unsignalled.json', oneInstance(userData, { ports: [80] })));
  expect(await (await fetch(result.urls.URL)).text()).toBe('configured\n');
});

test('a failing command rolls the stack back, is pointed at, and leaves its logs with secrets masked', async () => {
  const commands = { migrate: { command: { 'Fn::Sub': 'echo "no database for ${Password}"; exit 7' } } };
  const template = oneInstance(`#!/bin/bash -x\ncfn-init -v ${BOX}\ncfn-signal -e $? ${BOX}\n`, {
    ...AWAITS_SIGNAL,
    Metadata: { 'AWS::CloudFormation::Init': { config: { commands } } },
  });
  const file = yard.write('failing.json', { Parameters: { Password: { Type: 'String', NoEcho: true } }, ...template });

  const result = await yard.up(file, '-p', 'Password=correct-horse');
  expect(result).toMatchObject({ code: 1, status: 'ROLLBACK_COMPLETE' });
  expect(result.diagnosis).toMatchObject([
    { resource: 'Box', file, line: lineOf(file, '"migrate"'), cause: 'command-failed', output: 'no database for ****' },
  ]);
  expect(result.diagnosis[0].reason).toMatch(/^Received FAILURE signal with UniqueId i-/);
  const logs = await yard.cli(['logs', 'failing/Box']);
  expect(logs.stdout).toContain('Command migrate failed');
  expect(logs.stdout + result.stderr).not.toContain('correct-horse');

  // The guest's saved logs and reports hold the password for only as long as the stack does.
  expect(filesHolding(yard.home, 'correct-horse')).toContainEqual(expect.stringMatching(/^i-\w+\.json$/));
  await yard.cli(['down', 'failing']);
  expect(filesHolding(yard.home, 'correct-horse')).toEqual([]);
});

test('logs that are being followed mask a secret that an update brings', async () => {
  const Parameters = { Password: { Type: 'String', NoEcho: true } };
  const file = yard.write('followed.json', { Parameters, ...oneInstance('#!/bin/bash\necho booted\n') });
  await yard.up(file, '-p', 'Password=first-password');
  const follower = spawn(installedPath('bin/stackyard'), ['logs', '--follow', 'followed'], { env: yard.env });
  onTestFinished(() => follower.kill());
  let printed = '';
  follower.stdout.on('data', (chunk) => (printed += chunk));
  await vi.waitFor(() => expect(printed).toContain('booted'), 60_000);

  await yard.up(file, '-p', 'Password=second-password');
  await yard.sh('followed', 'echo it is second-password now >> /var/log/cloud-init-output.log');
  await vi.waitFor(() => expect(printed).toMatch(/it is .* now/), 60_000);
  expect(printed).toContain('it is **** now');
});

test('user data that dies before its signal fails at once, with the mirror that would have served it', async () => {
  const userData = `#!/bin/bash -xe\ncurl -fsS https://absent.example.com/app.tgz\ncfn-signal -e $? ${BOX}\n`;
  const file = yard.write(
    'blocked.json',
    oneInstance(userData, { CreationPolicy: { ResourceSignal: { Timeout: 'PT12H' } } }),
  );
  const result = await yard.up(file, '--keep');
  expect(result).toMatchObject({ code: 1, status: 'CREATE_FAILED' });
  expect(result.diagnosis).toMatchObject([
    {
      line: lineOf(file, 'curl -fsS'),
      cause: 'download-blocked',
      message: expect.stringContaining('--mirror https://absent.example.com/app.tgz=PATH'),
    },
  ]);
  // AWS would not have blocked it, so the time-out is the stack's reason and is not given as AWS's.
  expect(result.stderr).toContain('Failed to receive 1 resource signal(s) within the specified duration');
  expect(result.diagnosis[0].reason).toBeUndefined();

  // The kept guest's identity opens its own stack and no other.
  await yard.up(yard.write('neighbour.json', { Resources: { Box: { Type: 'AWS::SQS::Queue' } } }));
  const read = (stack) => yard.sh('blocked/Box', `cfn-get-metadata --stack ${stack} --resource Box`);
  expect((await read('blocked')).stderr).toContain('does not specify any metadata');
  expect((await read('neighbour')).stderr).toMatch(/^AccessDenied: /);
});

test('failed user data that no signal depends on completes the stack, as on AWS, and fails up', async () => {
  const result = await yard.up(
    yard.write('silent.json', oneInstance('#!/bin/bash -e\nyum install -y no-such-package\n')),
  );
  expect(result).toMatchObject({ code: 1, status: 'CREATE_COMPLETE' });
  expect(result.diagnosis).toMatchObject([
    { cause: 'user-data-failed', output: expect.stringContaining('no-such-package') },
  ]);
});

test('user data may reboot before it signals', async () => {
  const userData = `#!/bin/bash -e
printf '#!/bin/sh\\n/opt/aws/bin/cfn-signal ${BOX}\\n' > /var/lib/cloud/scripts/per-boot/signal
chmod +x /var/lib/cloud/scripts/per-boot/signal
reboot
sleep 60
`;
  const result = await yard.up(yard.write('rebooting.json', oneInstance(userData, AWAITS_SIGNAL)));
  expect(result, result.stderr).toMatchObject({ code: 0, status: 'CREATE_COMPLETE' });
});

test('doctor boots a probe and opens its page', async () => {
  const { code, stdout } = await yard.cli(['doctor']);
  expect(stdout).toMatch(/^ok +A guest boots, runs its user data and signals\n(ok|note) /m);
  expect(stdout).toMatch(/^note +Virtual machines are emulated.*STACKYARD_KVM/m);
  expect(code).toBe(0);
});
