import { readFileSync } from 'node:fs';
import { EC2 } from '@aws-sdk/client-ec2';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { installedPath } from '../../src/lib/installed-path.ts';
import { GroupStack } from '../support/group-stack.ts';
import { awaitsSignals, oneGroup, rolling, SIGNAL } from '../support/group-templates.ts';
import { startStackyard, until } from '../support/stackyard.ts';

let yard;
beforeAll(async () => {
  yard = await startStackyard();
});
afterAll(() => yard.dispose());

const INIT = 'cfn-init --stack ${AWS::StackName} --resource Launch --region ${AWS::Region}';
const why = async (stack) => JSON.parse((await yard.cli(['why', stack, '--json'])).stdout);
const lineOf = ({ file, line }) => readFileSync(file, 'utf8').split('\n')[line - 1];

test.concurrent('two groups share one bootstrap, and a replacement configures itself', async () => {
  const result = await yard.up(installedPath('examples/shared-bootstrap.yaml'));
  expect(result, result.stderr).toMatchObject({ code: 0, warnings: [] });
  const [web, worker] = ['Web', 'Worker'].map((name) => new GroupStack(yard, 'shared-bootstrap', name));
  const ids = [...(await web.steady(1)).ids, ...(await worker.steady(1)).ids];
  expect(new Set(Object.keys(JSON.parse(result.outputs.Servers)))).toEqual(new Set(ids));

  const ec2 = new EC2(yard.settings());
  await ec2.terminateInstances({ InstanceIds: [ids[0]] });
  const [replacement] = (await web.steady(1, ids)).ids;
  const { stdout } = await yard.sh(
    'shared-bootstrap/Web',
    'cloud-init status --wait >/dev/null; cat /etc/site-release',
  );
  expect(stdout).toBe('shared-bootstrap 1.0\n');
  const { Tags } = await ec2.describeTags({
    Filters: [
      { Name: 'key', Values: ['Role'] },
      { Name: 'resource-id', Values: [replacement, ids[1]] },
    ],
  });
  expect(Object.fromEntries(Tags.map((tag) => [tag.ResourceId, tag.Value]))).toEqual({
    [replacement]: 'web',
    [ids[1]]: 'worker',
  });
});

test.concurrent('a signal that comes too late is no fault, and new Metadata reaches every instance through cfn-hup', async () => {
  const template = (text) => {
    const hook = `[site]\ntriggers=post.update\npath=Resources.Launch.Metadata\naction=/opt/aws/bin/${INIT}\n`;
    const files = {
      '/srv/text': { content: text },
      '/etc/cfn/cfn-hup.conf': { content: { 'Fn::Sub': '[main]\nstack=${AWS::StackId}\nregion=${AWS::Region}\n' } },
      '/etc/cfn/hooks.d/site.conf': { content: { 'Fn::Sub': hook } },
    };
    const services = { systemd: { 'cfn-hup': { ensureRunning: true } } };
    const secondWaits = `grep -q us-east-1a /run/cloud-init/instance-data.json || until [ -e /run/go ]; do sleep 0.1; done`;
    const Metadata = { 'AWS::CloudFormation::Init': { config: { files, services } } };
    return yard.write('late.json', oneGroup(`${INIT}\n${secondWaits}\n${SIGNAL}`, { Metadata, ...awaitsSignals(1) }));
  };
  const stack = new GroupStack(yard, 'late');
  const deployed = yard.up(template('one'));
  const { ids } = await stack.steady(2);
  expect(await stack.settled()).toBe('CREATE_COMPLETE');
  await yard.sh(ids[1], 'touch /run/go');
  expect(await deployed).toMatchObject({ code: 0, diagnosis: [] });
  await until(async () => expect((await yard.cli(['logs', ids[1]])).stdout).toContain('cannot be signaled'));

  const updated = await yard.up(template('two'));
  expect(updated, updated.stderr).toMatchObject({ code: 0, status: 'UPDATE_COMPLETE' });
  for (const id of ids) expect((await yard.sh(id, 'cat /srv/text')).stdout).toBe('two');
});

test.concurrent('a batch whose user data dies is rolled back at once, and why names its instance and line', async () => {
  const template = (command) => {
    const properties = { MinSize: 1, DesiredCapacity: 1 };
    const { Resources } = oneGroup('', {
      properties,
      ...awaitsSignals(1),
      ...rolling({ MinInstancesInService: 1, PauseTime: 'PT1H' }),
    });
    Resources.Launch.Properties.LaunchTemplateData.UserData = {
      'Fn::Base64': { 'Fn::Join': ['\n', ['#!/bin/bash -e', command, { 'Fn::Sub': SIGNAL }]] },
    };
    return yard.write('batch.json', { Resources });
  };
  const stack = new GroupStack(yard, 'batch');
  expect(await yard.up(template('true'))).toMatchObject({ code: 0 });
  const { ids } = await stack.steady(1);

  const result = await yard.up(template('cat /srv/missing'));
  expect(result).toMatchObject({
    code: 1,
    status: 'UPDATE_ROLLBACK_COMPLETE',
    diagnosis: [{ resource: 'Group', cause: 'user-data-failed' }],
  });
  const [diagnosis] = result.diagnosis;
  expect(ids).not.toContain(diagnosis.instanceId);
  expect(diagnosis.message).toContain(`On ${diagnosis.instanceId}: `);
  expect(lineOf(diagnosis)).toContain('cat /srv/missing');
  expect((await why('batch')).diagnosis).toEqual(result.diagnosis);
  expect((await stack.steady(1)).ids).toEqual(ids);
});

test.concurrent('a group that is too small for its Count fails without the wait', async () => {
  const result = await yard.up(
    yard.write('few.json', oneGroup(SIGNAL, { properties: { MinSize: 1 }, ...awaitsSignals(2, 'PT1H') })),
  );
  expect(result).toMatchObject({ status: 'ROLLBACK_COMPLETE', diagnosis: [{ cause: 'too-few-instances' }] });
  expect(lineOf(result.diagnosis[0])).toContain('"Count"');
});
