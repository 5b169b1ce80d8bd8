import { setTimeout as sleep } from 'node:timers/promises';
import { ElasticLoadBalancing } from '@aws-sdk/client-elastic-load-balancing';
import { RDS } from '@aws-sdk/client-rds';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { attribute, database, outputs } from '../support/data-templates.ts';
import { removeContainer } from '../support/engine.ts';
import { eventually, faultWorld, PAUSE, page, SERVICE, signalling } from '../support/faults/world.ts';
import { GroupStack } from '../support/group-stack.ts';
import { awaitsSignals, classicBalancer, oneGroup, SIGNAL } from '../support/group-templates.ts';
import { BOX, oneInstance } from '../support/guest-templates.ts';

let world;
beforeAll(async () => {
  world = await faultWorld({ flags: ['--time-scale', '50'] });
});
afterAll(() => world.dispose());

async function deployed(name, template) {
  const result = await world.up(name, template);
  expect(result, result.stderr).toMatchObject({ code: 0 });
  return result;
}

async function kill(id) {
  const since = await world.startOf(id);
  await world.engine.kill(id);
  await eventually(async () => expect(await world.startOf(id)).not.toBe(since));
}

const stopped = (name, Code, words) =>
  eventually(async () =>
    expect(await world.instance(name)).toMatchObject({
      State: { Name: 'stopped' },
      StateReason: { Code, Message: expect.stringContaining(words) },
    }),
  );

test('a killed guest comes back, even one that a shutdown would terminate, until it has died too often', async () => {
  const template = signalling(SERVICE);
  template.Resources.Box.Properties.InstanceInitiatedShutdownBehavior = 'terminate';
  const { urls } = await deployed('killed', template);
  const { InstanceId } = await world.instance('killed');
  const killedAt = Date.now();
  await kill(InstanceId);
  // A removal that had ended it would need this pause. Files' times, by which Podman dates an end, lag a little.
  expect(Date.parse(await world.startOf(InstanceId)) - killedAt).toBeGreaterThan(950);
  await eventually(async () => expect(await page(urls.URL)).toBe('ran\n'));
  expect(await world.why('killed')).toMatchObject({ status: 'CREATE_COMPLETE', diagnosis: [] });

  await eventually(async () => {
    await world.engine.kill(InstanceId).catch(() => {});
    expect((await world.instance('killed')).State.Name).toBe('stopped');
  });
  await stopped('killed', 'Server.InternalError', 'died');
  await world.ec2.startInstances({ InstanceIds: [InstanceId] });
  await eventually(async () => expect((await world.yard.sh(InstanceId, 'curl -s localhost')).stdout).toBe('ran\n'));
  expect((await world.why('killed')).diagnosis).toEqual([]);
});

test("for another client, a stack whose guest was killed waits as on AWS, and why knows it won't end well", async () => {
  await world.formation.createStack({ StackName: 'waiting', TemplateBody: JSON.stringify(signalling(PAUSE)) });
  await kill((await world.paused('waiting')).InstanceId);
  await eventually(async () =>
    expect(await world.why('waiting')).toMatchObject({
      status: 'CREATE_IN_PROGRESS',
      diagnosis: [{ cause: 'guest-interrupted' }],
    }),
  );
});

test('up does not pass user data that was cut short, although nothing waits for it', async () => {
  const deploying = world.up('unawaited', oneInstance(`#!/bin/bash\n${PAUSE}\n`));
  const container = world.engine.container((await world.paused('unawaited')).InstanceId);
  // Podman's own `stop` fails if the server has started the container again before Podman clears up.
  await container.kill({ signal: 'SIGPWR' });
  expect(await deploying).toMatchObject({
    code: 1,
    status: 'CREATE_COMPLETE',
    diagnosis: [{ cause: 'guest-interrupted' }],
  });
});

test("a server that stalls while a step fails still gets the step's report", async () => {
  const commands = { a: { command: PAUSE }, b: { command: 'sleep 0.3; false' } };
  const Metadata = { 'AWS::CloudFormation::Init': { config: { commands } } };
  const deploying = world.up('stalled', oneInstance(`#!/bin/bash -e\n/opt/aws/bin/cfn-init ${BOX}\n`, { Metadata }));
  const { InstanceId } = await world.paused('stalled');
  process.kill(world.yard.pid(), 'SIGSTOP');
  await world.engine
    .run(InstanceId, ['touch', '/released'])
    .then(() => sleep(2000))
    .finally(() => process.kill(world.yard.pid(), 'SIGCONT'));
  expect(await deploying).toMatchObject({ code: 1, diagnosis: [{ cause: 'command-failed' }] });
});

test('a container that is removed during its bootstrap fails up', async () => {
  const deploying = world.up('removed', signalling(PAUSE));
  await world.engine.remove((await world.paused('removed')).InstanceId);
  expect(await deploying).toMatchObject({
    code: 1,
    status: 'ROLLBACK_COMPLETE',
    diagnosis: [{ cause: 'guest-interrupted' }],
  });
});

test('a guest that powers off while the server is down stays off', async () => {
  await deployed(
    'off',
    signalling(`systemd-run sh -c 'until [ -e /released ]; do sleep 0.1; done; sleep 2; poweroff'`),
  );
  const instance = await world.instance('off');
  await world.release(instance);
  await world.withoutServer(() => world.engine.container(instance.InstanceId).wait());
  await stopped('off', 'Client.InstanceInitiatedShutdown', 'shutdown');
});

test('a group replaces a member that is killed in its bootstrap or removed, and its balancer serves again', async () => {
  const Open = {
    Type: 'AWS::EC2::SecurityGroup',
    Properties: {
      GroupDescription: 'Test',
      SecurityGroupIngress: [{ IpProtocol: 'tcp', FromPort: 80, ToPort: 80, CidrIp: '0.0.0.0/0' }],
    },
  };
  const Balancer = classicBalancer('front');
  Balancer.Properties.SecurityGroups = [attribute('Open.GroupId')];
  const template = oneGroup(`${SERVICE}\n${PAUSE}\n${SIGNAL}`, {
    properties: { MinSize: 1, LoadBalancerNames: [{ Ref: 'Balancer' }] },
    others: { Open, Balancer },
    ...awaitsSignals(1),
  });
  template.Resources.Launch.Properties.LaunchTemplateData.SecurityGroupIds = [attribute('Open.GroupId')];
  template.Outputs = outputs({ URL: { 'Fn::Sub': 'http://${Balancer.DNSName}/' } });
  const group = new GroupStack(world.yard, 'group');
  async function replacementOf({ InstanceId }) {
    await group.steady(1, [InstanceId]);
    const next = await world.paused('group');
    await world.release(next);
    return next;
  }

  const deploying = deployed('group', template);
  const first = await world.paused('group');
  await world.engine.kill(first.InstanceId);
  const second = await replacementOf(first);
  const { urls } = await deploying;
  const serves = ({ InstanceId }) =>
    eventually(async () => {
      const elb = new ElasticLoadBalancing(world.yard.settings());
      const { InstanceStates } = await elb.describeInstanceHealth({ LoadBalancerName: 'front' });
      expect(InstanceStates).toMatchObject([{ InstanceId, State: 'InService' }]);
      expect(await page(urls.URL)).toBe('ran\n');
    });

  await kill(second.InstanceId);
  await serves(second);
  await world.engine.remove(second.InstanceId);
  await serves(await replacementOf(second));
  await eventually(async () => expect((await world.why('group')).diagnosis).toEqual([]));
});

test('a database keeps its rows when its container is killed or removed, and has failed without its volume', async () => {
  const template = { Resources: { Db: database() }, Outputs: outputs({ id: attribute('Db.DbiResourceId') }) };
  const { id } = (await deployed('data', template)).outputs;
  const status = async () => (await new RDS(world.yard.settings()).describeDBInstances({})).DBInstances[0];
  const sql = (statements) =>
    world.engine.run(id, ['mariadb', '--socket=/tmp/mysql.sock', '--skip-column-names', '--execute', statements]);
  expect(await sql('CREATE DATABASE kept; CREATE TABLE kept.t (n INT); INSERT INTO kept.t VALUES (7)')).toBe('');
  const locking = ['flock', '--nonblock', '--verbose', '/srv/data', 'true'];
  expect(await world.engine.run(id, locking)).toContain('failed to get lock');
  await kill(id);
  await eventually(async () => expect(await sql('SELECT n FROM kept.t')).toBe('7\n'));
  expect(await status()).toMatchObject({ DBInstanceStatus: 'available' });

  await world.withoutServer(() => world.engine.remove(id));
  await eventually(async () => expect(await sql('SELECT n FROM kept.t')).toBe('7\n'));

  await world.withoutServer(() => removeContainer(world.yard, id, { volume: true }));
  await eventually(async () => expect(await status()).toMatchObject({ DBInstanceStatus: 'failed' }));
  expect((await world.why('data')).diagnosis).toMatchObject([{ resource: 'Db', cause: 'container-lost' }]);
  expect(await world.yard.cli(['down', 'data'])).toMatchObject({ code: 0 });
});
