import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DeleteObjectCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { awsJson } from '../support/clients.ts';
import { example, lineOf } from '../support/examples.ts';
import { run, scratchStackyard } from '../support/stackyard.ts';

const yard = scratchStackyard();
beforeAll(async () => {
  await yard.serve('--service-domain', 'cloud.example');
});
afterAll(() => yard.dispose());

async function deploy(template, name, ...flags) {
  const result = await yard.up(template, '--name', name, ...flags);
  expect(result, result.stderr).toMatchObject({ code: 0, diagnosis: [] });
  return result;
}

test.concurrent("a private cloud's instance reads and signals its metadata", async () => {
  const { outputs } = await deploy(example('private-cloud/template.yaml'), 'private', '--region', 'eucalyptus');
  expect(JSON.parse(outputs.Data)).toEqual({ greeting: 'Hello from eucalyptus' });

  const command = 'cfn-get-metadata --stack private --resource WebServer --region eucalyptus --role web-server';
  for (const host of ['cloudformation.eucalyptus.amazonaws.com', 'cloudformation.cloud.example']) {
    const { stdout, stderr } = await yard.sh('private/WebServer', `${command} --url https://${host}`);
    expect(stdout, stderr).toBe('{\n    "Site": {\n        "Greeting": "Hello from eucalyptus"\n    }\n}\n');
  }
});

test.concurrent("instances with different tags share one resource's Init", async () => {
  await deploy(example('shared-init/template.yaml'), 'shared');
  expect((await yard.sh('shared/Web', 'cat /etc/job')).stdout).toBe('web\n');
  expect((await yard.sh('shared/Worker', 'cat /etc/job')).stdout).toBe('worker\n');
});

test.concurrent('one child template, used twice, boots two instances with tags of their own', async () => {
  const deployed = await yard.up(example('shared-child/root.yaml'), '--name', 'shared-child');
  expect(deployed, deployed.stderr).toMatchObject({ code: 0, status: 'CREATE_COMPLETE' });

  const ofStack = '--filters=Name=tag:aws:cloudformation:stack-name,Values=shared-child*';
  const instances = await awsJson(yard, 'ec2', 'describe-instances', ofStack, '--query=Reservations[].Instances[]');
  expect(instances).toHaveLength(2);
  for (const [id, Name, Team] of [
    [deployed.outputs.FrontendId, 'frontend', 'web'],
    [deployed.outputs.BackendId, 'backend', 'data'],
  ]) {
    const { State, Tags } = instances.find(({ InstanceId }) => InstanceId === id);
    expect(State.Name).toBe('running');
    expect(Object.fromEntries(Tags.map(({ Key, Value }) => [Key, Value]))).toMatchObject({ Name, Team });
    expect((await yard.sh(id, 'cat /etc/motd')).stdout).toBe(`This is ${Name}, of the ${Team} team.\n`);
  }
});

test.concurrent('cfn-hup changes a page in place, and a replacement keeps its address', async () => {
  const template = example('live-update/template.yaml');
  const first = await deploy(template, 'live');
  const page = async () => (await fetch(first.urls.WebsiteURL)).text();
  expect(await page()).toBe('First edition');

  const second = await deploy(template, 'live', '-p', 'Message=Second edition');
  expect(second.outputs).toEqual(first.outputs);
  expect(await page()).toBe('Second edition');

  const third = await deploy(template, 'live', '-p', 'Message=Third edition', '-p', 'Zone=1');
  expect(third.outputs.InstanceId).not.toBe(first.outputs.InstanceId);
  expect(third.outputs.WebsiteURL).toBe(first.outputs.WebsiteURL);
  expect(await page()).toBe('Third edition');
});

describe.concurrent('private downloads', () => {
  const CLIENT = example('private-downloads/client.yaml');
  const PASSWORD = ['-p', 'Password=open-sesame'];

  beforeAll(async () => {
    const { outputs } = await deploy(example('private-downloads/origin.yaml'), 'origin', ...PASSWORD);
    yard.write('app.txt', 'The application\n');
    await run('tar', ['-czf', 'app.tar.gz', 'app.txt'], { cwd: yard.folder });
    const s3 = new S3Client(yard.settings({ forcePathStyle: true }));
    const object = { Bucket: outputs.Bucket, Key: 'app.tar.gz' };
    await s3.send(new PutObjectCommand({ ...object, Body: readFileSync(join(yard.folder, 'app.tar.gz')) }));
    return async () => {
      await s3.send(new DeleteObjectCommand(object));
      // It imports from the origin, so it has to go first.
      await yard.cli(['down', 'client']);
    };
  });

  test('a role opens the bucket, and a password the server', async () => {
    await deploy(CLIENT, 'client', ...PASSWORD);
    const files = await yard.sh('client/Client', 'cat /opt/app/app.txt /opt/app/licence.txt');
    expect(files.stdout).toBe('The application\nLicensed to deploy\n');
  });

  test('a role without the permission fails at the source, which the diagnosis names', async () => {
    const result = await yard.up(CLIENT, '--name', 'no-permission', ...PASSWORD, '-p', 'Permission=s3:PutObject');
    await yard.cli(['down', 'no-permission']);
    expect(result.diagnosis).toMatchObject([
      {
        line: lineOf(CLIENT, '/opt/app:'),
        cause: 'permission-denied',
        message: expect.stringContaining('s3:GetObject'),
      },
    ]);
    expect(result.diagnosis[0].message.match(/AccessDenied/g)).toHaveLength(1);
  });

  test('a wrong password fails at the file, and is not printed', async () => {
    const result = await yard.up(CLIENT, '--name', 'wrong-password', '-p', 'Password=open-barley');
    await yard.cli(['down', 'wrong-password']);
    expect(result.diagnosis).toMatchObject([
      {
        line: lineOf(CLIENT, '/opt/app/licence.txt:'),
        message: expect.stringContaining('refused the username and password'),
      },
    ]);
    expect(JSON.stringify(result)).not.toContain('open-barley');
  });
});
