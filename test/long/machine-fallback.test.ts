import { afterAll, beforeAll, expect, test } from 'vitest';
import { diskFiles, engineHolds } from '../support/engine.ts';
import { AWAITS_SIGNAL, BOX, oneInstance } from '../support/guest-templates.ts';
import { scratchStackyard } from '../support/stackyard.ts';

const yard = scratchStackyard();
const URL = 'https://example.org/setup.sh';
const DOWNLOAD = `curl -fsS ${URL} | bash`;

beforeAll(() => yard.serve('--mirror', `${URL}=${yard.write('setup.sh', 'mount -t tmpfs none /mnt\n')}`));
afterAll(() => yard.dispose());

let failedId;

test.concurrent('a stack that a download fails in a container is deployed again with a machine, where why names a later line', async () => {
  const userData = `#!/bin/bash -e\n${DOWNLOAD}\ncp /$(findmnt -no FSTYPE /mnt) /srv\ncfn-signal ${BOX}\n`;
  const { diagnosis, stderr } = await yard.up(yard.write('failing.json', oneInstance(userData, AWAITS_SIGNAL)));
  expect(stderr).toMatch(/Box needs a virtual machine, because .* cannot mount a file system\. Deploying again\./);
  expect(diagnosis, stderr).toMatchObject([
    {
      cause: 'user-data-failed',
      message: expect.stringContaining('line 3'),
      output: expect.stringContaining("cannot stat '/tmpfs'"),
    },
  ]);
  failedId = diagnosis[0].instanceId;
});

test.concurrent('a new guest that passed without what it was refused is swapped for a virtual machine', async () => {
  const { code, warnings, stderr } = await yard.up(
    yard.write('passing.json', oneInstance(`#!/bin/bash\n${DOWNLOAD}\ntrue\n`)),
  );
  expect(code, stderr).toBe(0);
  expect(warnings).toContainEqual(expect.stringContaining('It gets a virtual machine, because'));
  expect(await yard.sh('passing', 'findmnt -no FSTYPE /mnt')).toMatchObject({ code: 0, stdout: 'tmpfs\n' });
});

test.concurrent('a container that was there before keeps its data, and the user is told the option', async () => {
  const template = oneInstance('#!/bin/bash\necho precious >/srv/data\n');
  const Statement = [{ Effect: 'Allow', Principal: { Service: 'ec2.amazonaws.com' }, Action: 'sts:AssumeRole' }];
  const ManagedPolicyArns = ['arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore'];
  Object.assign(template.Resources, {
    Role: { Type: 'AWS::IAM::Role', Properties: { AssumeRolePolicyDocument: { Statement }, ManagedPolicyArns } },
    Profile: { Type: 'AWS::IAM::InstanceProfile', Properties: { Roles: [{ Ref: 'Role' }] } },
  });
  template.Resources.Box.Properties.IamInstanceProfile = { Ref: 'Profile' };
  expect((await yard.up(yard.write('old.json', template))).code).toBe(0);
  const Properties = {
    Name: 'AWS-RunShellScript',
    Targets: [{ Key: 'InstanceIds', Values: [{ Ref: 'Box' }] }],
    Parameters: { commands: [DOWNLOAD] },
    WaitForSuccessTimeoutSeconds: 300,
  };
  template.Resources.Setup = { Type: 'AWS::SSM::Association', Properties };
  const { diagnosis } = await yard.up(yard.write('old.json', template));
  expect(diagnosis).toMatchObject([{ cause: 'guest-limit', message: expect.stringContaining('--guests vm') }]);
  expect((await yard.sh('old', 'cat /srv/data')).stdout).toBe('precious\n');
});

test('nothing is left of the machine that was rolled back', async () => {
  const otherId = (await yard.sh('passing', 'cat /var/lib/cloud/data/instance-id')).stdout.trim();
  expect(await engineHolds(yard, failedId)).toEqual([]);
  expect(await diskFiles(yard, otherId)).toBe(`${otherId}.qcow2\n`);
});
