import { copyFileSync, mkdirSync, realpathSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { S3 } from '@aws-sdk/client-s3';
import { SSM } from '@aws-sdk/client-ssm';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { findServer } from '../../src/cli/connection/connect.ts';
import { Home } from '../../src/lib/home.ts';
import { startStackyard } from '../support/stackyard.ts';

let yard, s3;
beforeAll(async () => {
  yard = await startStackyard('--no-boot');
  s3 = new S3(yard.settings({ forcePathStyle: true }));
});
afterAll(() => yard.dispose());

const bucket = (BucketName) => ({ Type: 'AWS::S3::Bucket', Properties: { BucketName } });
const setting = (Value, DependsOn) => ({
  Type: 'AWS::SSM::Parameter',
  DependsOn,
  Properties: { Type: 'String', Value },
});
const fill = (Bucket) => s3.putObject({ Bucket, Key: 'order', Body: 'one' });
const keysIn = async (Bucket) => (await s3.listObjectsV2({ Bucket })).Contents.map(({ Key }) => Key);
/** Runs the last command that a message suggests. */
const obey = (advice) => yard.cli([...advice.matchAll(/`stackyard ([^`]+)`/g)].at(-1)[1].split(' '));

describe("a stack's file", () => {
  test('keeps another of the same name away, by whichever path it is reached, until --name says otherwise', async () => {
    const first = yard.write('north/app.json', { Resources: { Data: bucket('north') } });
    const second = yard.write('south/app.json', { Resources: { Data: bucket('south') } });
    await yard.up(first);
    const message = expect.stringContaining(`came from ${realpathSync(first)}`);
    expect(await yard.up(second)).toMatchObject({ code: 1, diagnosis: [{ cause: 'refused', message }] });
    const planned = JSON.parse((await yard.cli(['plan', second, '--json'])).stdout);
    expect(planned).toMatchObject({ changes: [], errors: [{ rule: 'refused', message }] });
    expect(await yard.cli(['down', second])).toMatchObject({ code: 1 });
    await s3.headBucket({ Bucket: 'north' });

    symlinkSync('north', join(yard.folder, 'current'));
    expect(await yard.up('south/../current/app.json')).toMatchObject({ code: 0 });

    renameSync(join(yard.folder, 'north'), join(yard.folder, 'moved'));
    expect(await yard.up('moved/app.json')).toMatchObject({ code: 1, stderr: expect.stringContaining('--name app') });
    expect(await yard.up('moved/app.json', '--name', 'app')).toMatchObject({ code: 0 });
    expect(await yard.up('moved/app.json')).toMatchObject({ code: 0 });
    expect(await yard.cli(['down', 'moved/app.json'])).toMatchObject({ code: 0 });
  });

  test("is the first that it is given, and outlasts another client's update", async () => {
    const stacks = new CloudFormation(yard.settings());
    const saying = (text) => ({ Resources: { Said: setting(text) } });
    await stacks.createStack({ StackName: 'adopted', TemplateBody: JSON.stringify(saying('api')) });
    expect(await yard.up(yard.write('one/adopted.json', saying('one')))).toMatchObject({ code: 0 });
    await stacks.updateStack({ StackName: 'adopted', TemplateBody: JSON.stringify(saying('api')) });
    expect(await yard.up(yard.write('two/adopted.json', saying('two')))).toMatchObject({ code: 1 });
  });
});

describe('a kept failure', () => {
  test('is retried with the values that were chosen, and the defaults that the file now has', async () => {
    const write = (Default) =>
      yard.write('kept.json', {
        Parameters: { Name: { Type: 'String', Default: 'unchosen' }, Text: { Type: 'String', Default } },
        Resources: { Data: bucket({ Ref: 'Name' }), Last: setting({ Ref: 'Text' }, 'Data') },
      });
    const failed = { code: 1, diagnosis: [{ resource: 'Last' }], advice: expect.stringContaining('retries') };
    expect(await yard.up(write(''), '--keep', '-p', 'Name=kept')).toMatchObject({ ...failed, status: 'CREATE_FAILED' });
    await fill('kept');
    expect(await yard.up(write(''))).toMatchObject({ ...failed, status: 'UPDATE_FAILED' });
    expect(await yard.up(write('mended'))).toMatchObject({ code: 0, status: 'UPDATE_COMPLETE' });
    expect(await keysIn('kept')).toEqual(['order']);
  });

  test('whose mending replaces a resource comes with commands that lead on, and that cannot reach AWS', async () => {
    const write = (name, text) =>
      yard.write('renamed.json', { Resources: { Data: bucket(name), Last: setting(text, 'Data') } });
    await yard.up(write('old-name', ''), '--keep');
    await fill('old-name');
    const { advice } = await yard.up(write('new-name', 'mended'));
    expect(advice).toContain('no retry can replace a resource');
    expect(await keysIn('old-name')).toEqual(['order']);
    const { stdout, stderr } = await obey(advice);
    expect(stdout + stderr).toContain('s3://old-name --region us-east-1 --endpoint-url "$AWS_ENDPOINT_URL"');
    await s3.deleteObject({ Bucket: 'old-name', Key: 'order' });
    await obey(advice);
    expect(await yard.up('renamed.json')).toMatchObject({ code: 0, status: 'CREATE_COMPLETE' });
  });

  test('of a nested stack keeps what that has made', async () => {
    const Child = { Type: 'AWS::CloudFormation::Stack', Properties: { TemplateURL: 'inner.json' } };
    const outer = yard.write('outer.json', { Resources: { Child } });
    const upWith = (text) => {
      yard.write('inner.json', { Resources: { Data: bucket('inner'), Last: setting(text, 'Data') } });
      return yard.up(outer, '--keep');
    };
    expect(await upWith('')).toMatchObject({ status: 'CREATE_FAILED' });
    await fill('inner');
    expect(await upWith('')).toMatchObject({ status: 'UPDATE_FAILED', diagnosis: [{ resource: 'Child/Last' }] });
    expect(await upWith('mended')).toMatchObject({ code: 0, status: 'UPDATE_COMPLETE' });
    expect(await keysIn('inner')).toEqual(['order']);
  });

  test('of a wait condition makes its sender again, and does not repeat the old signal', async () => {
    const write = (script, Timeout) =>
      yard.write('handled.json', {
        Resources: {
          Handle: { Type: 'AWS::CloudFormation::WaitConditionHandle' },
          Box: {
            Type: 'AWS::EC2::Instance',
            Properties: { ImageId: 'ami-12345678', UserData: { 'Fn::Base64': { 'Fn::Sub': `#!/bin/sh\n${script}` } } },
          },
          Address: { Type: 'AWS::EC2::EIP' },
          Link: {
            Type: 'AWS::EC2::EIPAssociation',
            Properties: { InstanceId: { Ref: 'Box' }, AllocationId: { 'Fn::GetAtt': ['Address', 'AllocationId'] } },
          },
          Wait: {
            Type: 'AWS::CloudFormation::WaitCondition',
            DependsOn: 'Link',
            Properties: { Handle: { Ref: 'Handle' }, Timeout },
          },
        },
      });
    const script = "cfn-signal -e 0 '${Handle}'";
    expect(await yard.up(write(script, '0'), '--keep')).toMatchObject({ status: 'CREATE_FAILED' });
    const stacks = new CloudFormation(yard.settings());
    const idOf = async (LogicalResourceId) =>
      (await stacks.describeStackResource({ StackName: 'handled', LogicalResourceId })).StackResourceDetail
        .PhysicalResourceId;
    const { pathname, search } = new URL(await idOf('Handle'));
    const body = Buffer.from(JSON.stringify({ Status: 'FAILURE', UniqueId: await idOf('Box'), Reason: 'old' }));
    expect(await fetch(yard.env.AWS_ENDPOINT_URL + pathname + search, { method: 'PUT', body })).toMatchObject({
      ok: true,
    });

    const before = await idOf('Box');
    expect(await yard.up(write(script, '60'))).toMatchObject({ code: 0, status: 'UPDATE_COMPLETE' });
    expect(await idOf('Box')).not.toBe(before);
  });

  test('that needs a replacement is cured by the command that it names', async () => {
    await yard.up(yard.write('renamed.json', { Resources: { Data: bucket('old-name') } }));
    const file = yard.write('renamed.json', { Resources: { Data: bucket('new-name') } });
    const { status, advice } = await yard.up(file, '--keep');
    expect(status).toBe('UPDATE_FAILED');
    expect(await obey(advice)).toMatchObject({ code: 0 });
    expect(await yard.up(file)).toMatchObject({ code: 0, status: 'UPDATE_COMPLETE' });
  });
});

describe('a stuck stack', () => {
  test.each([
    ['ROLLBACK_FAILED', 'rollback'],
    ['DELETE_FAILED', 'down'],
  ])('in %s is left alone by up, and cured by the command that it names', async (status, command) => {
    const name = `stuck-${command}`;
    const file = yard.write(`${name}.json`, { Resources: { Data: bucket(name), Last: setting('', 'Data') } });
    await yard.up(file, '--keep');
    await fill(name);
    const { advice, ...stuck } = JSON.parse((await yard.cli([command, name, '--json'])).stdout);
    expect(stuck).toMatchObject({ status, diagnosis: [{ resource: 'Data' }] });
    expect(await yard.up(file)).toMatchObject({ code: 1, status, diagnosis: [{ message: advice }] });

    expect(await obey(advice)).toMatchObject({ code: 0, stderr: expect.stringContaining(`Data (${name}) could not`) });
    expect(await keysIn(name)).toEqual(['order']);
  });

  test('in UPDATE_ROLLBACK_FAILED is cured by the command that it names', async () => {
    const ssm = new SSM(yard.settings());
    await ssm.putParameter({ Name: 'source', Type: 'String', Value: 'old' });
    const write = (Resources) => yard.write('unrolled.json', { Resources });
    await yard.up(write({ Copy: setting('{{resolve:ssm:source}}') }));
    await ssm.deleteParameter({ Name: 'source' });
    const { status, advice } = await yard.up(write({ Copy: setting('new'), Last: setting('', 'Copy') }));
    expect(status).toBe('UPDATE_ROLLBACK_FAILED');

    expect(await yard.cli(['rollback', 'unrolled'])).toMatchObject({ code: 1 });
    expect(await obey(advice)).toMatchObject({ code: 0, stderr: expect.stringContaining('Copy was skipped') });
    expect(await yard.up(write({ Copy: setting('newer') }))).toMatchObject({ code: 0, status: 'UPDATE_COMPLETE' });
  });
});

test("a copy of a running home does not act through the original's server", async () => {
  const [copy, link] = ['copied-home', 'linked-home'].map((name) => join(yard.folder, name));
  mkdirSync(copy);
  copyFileSync(join(yard.home, 'server.json'), join(copy, 'server.json'));
  symlinkSync(yard.home, link);
  expect(await findServer(new Home(copy))).toBeUndefined();
  expect(await findServer(new Home(link))).toBeDefined();
});
