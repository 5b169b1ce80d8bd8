import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { afterAll, expect, test } from 'vitest';
import { scratchStackyard } from '../support/stackyard.ts';

const yard = scratchStackyard();
afterAll(() => yard.dispose());

const signalling = (status) => ({
  Resources: {
    Handle: { Type: 'AWS::CloudFormation::WaitConditionHandle' },
    Box: {
      Type: 'AWS::EC2::Instance',
      Properties: {
        ImageId: 'ami-12345678',
        UserData: { 'Fn::Base64': { 'Fn::Sub': `#!/bin/sh\n/opt/aws/bin/cfn-signal -e ${status} '\${Handle}'\n` } },
      },
    },
    Wait: {
      Type: 'AWS::CloudFormation::WaitCondition',
      DependsOn: 'Box',
      Properties: { Handle: { Ref: 'Handle' }, Timeout: '300' },
    },
  },
});
const refusal = (words) => ({ code: 1, diagnosis: [{ cause: 'refused', message: expect.stringContaining(words) }] });

async function serveAgain(...flags) {
  await yard.cli(['stop']);
  await yard.serve('--egress', 'packages', ...flags);
}

// The tests follow on from one another.
test('a stack that was only recorded does not pass on a server that boots', async () => {
  const file = yard.write('box.json', signalling(1));
  await serveAgain('--no-boot');
  expect(await yard.up(file)).toMatchObject({ code: 0 });

  await serveAgain();
  expect(await yard.up(file)).toMatchObject(refusal('nothing in it has booted'));
  const update = { StackName: 'box', UsePreviousTemplate: true, Tags: [{ Key: 'a', Value: 'b' }] };
  await expect(new CloudFormation(yard.settings()).updateStack(update)).rejects.toThrow('nothing in it has booted');
  expect((await yard.cli(['why', 'box'])).stdout).toContain('Run `stackyard down box`');
  expect(await yard.cli(['down', 'box'])).toMatchObject({ code: 0 });
});

test('booted, it fails, and a retry runs the mended user data', async () => {
  expect(await yard.up('box.json', '--keep')).toMatchObject({ code: 1, status: 'CREATE_FAILED' });
  expect(await yard.up(yard.write('box.json', signalling(0)))).toMatchObject({ code: 0, status: 'UPDATE_COMPLETE' });
});

test('a booted stack is left alone by a server that does not boot', async ({ onTestFinished }) => {
  await serveAgain('--no-boot');
  onTestFinished(() => serveAgain());
  expect(await yard.up('box.json')).toMatchObject(refusal('has booted guests'));
  expect(await yard.cli(['down', 'box'])).toMatchObject({ code: 1, stderr: expect.stringContaining('has booted') });
});
