// Run Command on a running guest, from SendCommand until its result can be read.
import { setTimeout } from 'node:timers/promises';
import { IMAGE, POLL_MS } from './support/guest-stacks.mjs';
import { inTurns, timed } from './support/measure.mjs';
import { openClients } from './support/sdk.mjs';
import { createStack, scratchHome } from './support/server.mjs';

/** The server remembers for two seconds that an instance is managed. Each round outwaits that, and so pays for the probe. */
const PAUSE_MS = 2500;

const trust = { Effect: 'Allow', Principal: { Service: 'ec2.amazonaws.com' }, Action: 'sts:AssumeRole' };
const TEMPLATE = JSON.stringify({
  Resources: {
    Role: {
      Type: 'AWS::IAM::Role',
      Properties: {
        AssumeRolePolicyDocument: { Statement: [trust] },
        ManagedPolicyArns: ['arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore'],
      },
    },
    Profile: { Type: 'AWS::IAM::InstanceProfile', Properties: { Roles: [{ Ref: 'Role' }] } },
    Box: { Type: 'AWS::EC2::Instance', Properties: { ImageId: IMAGE, IamInstanceProfile: { Ref: 'Profile' } } },
  },
});

async function echo(ssm, InstanceId) {
  const request = {
    DocumentName: 'AWS-RunShellScript',
    InstanceIds: [InstanceId],
    Parameters: { commands: ['echo hello'] },
  };
  const { CommandId } = (await ssm.sendCommand(request)).Command;
  for (; ; await setTimeout(POLL_MS)) {
    const { Status, StandardOutputContent } = await ssm.getCommandInvocation({ CommandId, InstanceId });
    if (StandardOutputContent === 'hello\n' && Status === 'Success') return;
    if (Status !== 'Pending' && Status !== 'InProgress') throw new Error(`The command ended in ${Status}.`);
  }
}

export default async function benchCommands() {
  const home = scratchHome();
  const port = await home.serve();
  const { ssm, ec2, close } = openClients(`http://127.0.0.1:${port}`);
  try {
    await createStack(port, 'managed', TEMPLATE, POLL_MS);
    const [{ InstanceId }] = (await ec2.describeInstances({})).Reservations[0].Instances;
    const { ours } = await inTurns(5, {
      ours: () => setTimeout(PAUSE_MS).then(() => timed(() => echo(ssm, InstanceId))),
    });
    return [{ name: 'From SendCommand to its result, against a second', ours, baseline: 1000, target: 1, unit: 'ms' }];
  } finally {
    close();
    await home.cli('down', 'managed');
    await home.dispose();
  }
}
