import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { S3 } from '@aws-sdk/client-s3';
import { SQS } from '@aws-sdk/client-sqs';
import { SSM } from '@aws-sdk/client-ssm';
import { extract } from 'tar';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { FORMAT_VERSION } from '../../src/store/migrations.ts';
import { scratchStackyard } from '../support/stackyard.ts';
import { answers } from './released/answers.mjs';

const FOLDER = join(import.meta.dirname, 'released');
const HOMES = readdirSync(FOLDER).filter((name) => name.endsWith('.tar.gz'));

test('each earlier format has a stored home', () => {
  const formats = Array.from({ length: Math.max(1, FORMAT_VERSION - 1) }, (_, index) => `format-${index + 1}.tar.gz`);
  expect(HOMES).toEqual(expect.arrayContaining(formats));
});

// The tests follow on from one another.
describe.each(HOMES)('the home in %s', (archive) => {
  let yard, stored, clock, settings;

  beforeAll(async () => {
    yard = scratchStackyard();
    mkdirSync(yard.home);
    await extract({ file: join(FOLDER, archive), cwd: yard.home });
    stored = JSON.parse(readFileSync(join(yard.home, 'answers.json'), 'utf8'));
    clock = { systemClockOffset: stored.at - Date.now() };
    yard.env.NODE_OPTIONS = `--require "${join(FOLDER, 'clock.cjs')}"`;
    yard.env.CLOCK_SHIFT_MS = String(clock.systemClockOffset);
    await yard.serve('--no-boot');
    settings = yard.settings(clock);
  });
  afterAll(() => yard.dispose());

  test('gives the answers that its own release gave', async () => {
    const said = await answers(settings, async (...args) => (await yard.cli(args)).stdout);
    expect(said).toMatchObject(stored.said);
    expect(said.why).toMatchObject([{ cause: 'command-failed', output: expect.stringContaining('no such table') }]);
  });

  test('knows which file a stack came from', async () => {
    const other = yard.write('account.yaml', { Resources: { Topic: { Type: 'AWS::SNS::Topic' } } });
    const { errors } = JSON.parse((await yard.cli(['plan', other, '--json'])).stdout);
    expect(errors).toMatchObject([{ message: expect.stringMatching(/came from \/.*\/templates\/account\.yaml/) }]);
  });

  test('has its objects and messages', async () => {
    const { Body } = await new S3(settings).getObject({ Bucket: 'kept', Key: 'naïve.txt' });
    expect(await Body.transformToString()).toBe('newer');
    const sqs = new SQS(settings);
    const { Messages } = await sqs.receiveMessage(await sqs.getQueueUrl({ QueueName: 'kept' }));
    expect(Messages).toMatchObject([{ Body: 'unread' }]);
  });

  test('finishes the operation that was under way', async () => {
    const handle = { StackName: 'waiting', LogicalResourceId: 'Handle' };
    const { StackResourceDetail } = await new CloudFormation(settings).describeStackResource(handle);
    const { pathname, search } = new URL(StackResourceDetail.PhysicalResourceId);
    const body = JSON.stringify({ Status: 'SUCCESS', UniqueId: 'later' });
    await fetch(settings.endpoint + pathname + search, { method: 'PUT', body: Buffer.from(body) });
    expect(await yard.settled('waiting', clock)).toMatchObject({ StackStatus: 'CREATE_COMPLETE' });
  });

  test('executes its change set, and deletes its stacks', async () => {
    await new CloudFormation(settings).executeChangeSet({ StackName: 'account', ChangeSetName: 'pending' });
    expect(await yard.settled('account', clock)).toMatchObject({ StackStatus: 'UPDATE_COMPLETE' });
    const { Parameter } = await new SSM(settings).getParameter({ Name: '/kept/release' });
    expect(Parameter).toMatchObject({ Value: 'three', Version: 3 });

    for (const name of ['waiting', 'account', 'failing']) {
      const { code, stderr } = await yard.cli(['down', name]);
      expect(code, stderr).toBe(0);
    }
  });
});
