import { PassThrough, Readable } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { iamService } from '../../../src/aws/iam/index.ts';
import { standingOf } from '../../../src/aws/ssm/commands/managed.ts';
import { hasEnded } from '../../../src/aws/ssm/commands/model.ts';
import { findAwsDocument } from '../../../src/bootstrap/aws-documents.ts';
import { drivenResource } from '../../support/handler-driver.ts';
import { CORE } from '../../support/managed-templates.ts';
import { until } from '../../support/stackyard.ts';
import { REGION, STACK_ID, startWorld } from '../ec2/world.ts';

/** Instances whose agent runs and finds every host at `address`, and whose steps all end with `status`. */
async function fleet(count) {
  const world = startWorld();
  const { services, compute } = world;
  onTestFinished(() => services.runCommand.close());
  await world.ec2.start();
  const guests = { address: '192.0.2.1', status: 0, running: 0, mostAtOnce: 0 };
  const stepResult = async function* () {
    guests.mostAtOnce = Math.max(guests.mostAtOnce, ++guests.running);
    await new Promise((resolve) => setTimeout(resolve, 20));
    guests.running--;
    yield `${guests.status}\n\n\n\n\n`;
  };
  compute.networks.drops = async () => [];
  compute.machines.exec = async (_id, { command }) => {
    const args = command.slice(4);
    const rows = args.map((hosts) => `${hosts.split(',')[0]} ${guests.address} open`);
    const answer = args[0].startsWith('/') ? stepResult() : [['running', 'Linux', '1', ...rows].join('\n')];
    const [stdin, stderr] = [new PassThrough(), new PassThrough()];
    return { stdin, stderr, stdout: Readable.from(answer), exitCode: Promise.resolve(0), detach() {} };
  };
  const create = async (logicalId, properties) => {
    const members = { stack: { id: STACK_ID, name: 'site', region: REGION }, logicalId, properties, stackTags: [] };
    const run = async (operation, finish) => finish(await operation(services));
    return (await drivenResource(iamService.types[`AWS::IAM::${logicalId}`], members, run).create()).physicalId;
  };
  const Statement = [{ Effect: 'Allow', Principal: { Service: 'ec2.amazonaws.com' }, Action: 'sts:AssumeRole' }];
  const role = await create('Role', { AssumeRolePolicyDocument: { Statement }, ManagedPolicyArns: [CORE] });
  const IamInstanceProfile = await create('InstanceProfile', { Roles: [role] });
  const { VpcId, SubnetId } = await world.network();
  const ids = [];
  while (ids.length < count) ids.push((await world.launch({ SubnetId, IamInstanceProfile })).physicalId);
  for (const id of ids)
    services.guestReports.add(world.ec2.instances.find(id), { kind: 'cloud-init', state: 'finished' });
  return { world, services, guests, ids, VpcId, SubnetId };
}

test.each([
  ['2', '0', 0, ['Success', 'Success', 'Success', 'Success']],
  ['1', '0', 1, ['Failed', 'Terminated', 'Terminated', 'Terminated']],
  ['25%', '50%', 1, ['Failed', 'Failed', 'Failed', 'Terminated']],
])('a command keeps to MaxConcurrency %s and MaxErrors %s', async (maxConcurrency, maxErrors, status, endings) => {
  const { services, guests, ids } = await fleet(4);
  guests.status = status;
  const command = {
    id: 'command',
    region: REGION,
    content: findAwsDocument('AWS-RunShellScript'),
    parameters: { commands: ['date'] },
    output: {},
    requestedAt: Date.now(),
    timeoutSeconds: 600,
    maxConcurrency,
    maxErrors,
  };
  (await services.runCommand.dispatcher()).send(command, ids);
  const runs = () => services.runCommand.invocationsOf(command.id);
  await until(() => expect(runs().every(hasEnded)).toBe(true));
  expect(runs().map((run) => run.details ?? run.status)).toEqual(endings);
  expect(guests.mostAtOnce).toBeLessThanOrEqual(maxConcurrency === '2' ? 2 : 1);
});

test("an endpoint's policy can keep an instance from being managed", async () => {
  const { world, services, guests, ids, VpcId, SubnetId } = await fleet(1);
  const through = async (Action) => {
    const { physicalId } = await world.create('VPCEndpoint', {
      VpcId,
      SubnetIds: [SubnetId],
      VpcEndpointType: 'Interface',
      ServiceName: `com.amazonaws.${REGION}.ssm`,
      PolicyDocument: { Statement: [{ Effect: 'Allow', Principal: '*', Action, Resource: '*' }] },
    });
    guests.address = world.ec2.region(REGION).endpoints.find(physicalId).interfaces[0].privateAddress;
    return standingOf(services, world.ec2.instances.find(ids[0]));
  };
  expect(await through('*')).toMatchObject({ state: 'managed' });
  expect(await through('ssm:GetParameter')).toMatchObject({
    state: 'unmanaged',
    message: expect.stringMatching(/VPC endpoint .* does not allow ssm:UpdateInstanceInformation/),
  });
});
