import { once } from 'node:events';
import { createServer } from 'node:http';
import { IAM } from '@aws-sdk/client-iam';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { SSM } from '@aws-sdk/client-ssm';
import { STS } from '@aws-sdk/client-sts';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { answerMetadata } from '../../src/aws/ec2/api/metadata-routes.ts';
import { iamApi } from '../../src/aws/iam/api/api.ts';
import { secretsApi } from '../../src/aws/secrets/api/api.ts';
import { ssmApi } from '../../src/aws/ssm/api/api.ts';
import { stsApi } from '../../src/aws/sts/api/api.ts';
import { requestListener } from '../../src/lib/node-http.ts';
import { startGateway } from '../support/gateway.ts';

const instance = { id: 'i-1', stackId: 'child' };
let gateway, router, host, guest;

const clientsOf = (settings) => ({
  iam: new IAM(settings),
  secrets: new SecretsManager(settings),
  ssm: new SSM(settings),
  sts: new STS(settings),
});
const isMasked = (text, stackId = 'root') => gateway.services.redactor.redact(stackId, text) === '****';

beforeAll(async () => {
  gateway = await startGateway(iamApi, secretsApi, ssmApi, stsApi);
  gateway.services.redactor.adopt('child', 'root');
  gateway.services.ec2.instances.find = (id) => (id === instance.id ? instance : undefined);
  // A router names the sender of each request that it passes on.
  router = createServer(requestListener((request) => gateway.handler({ ...request, instanceId: instance.id })));
  await once(router.listen(0, '127.0.0.1'), 'listening');
  host = clientsOf(gateway.settings());
  guest = clientsOf(gateway.settings({ endpoint: `http://127.0.0.1:${router.address().port}` }));
});
afterAll(async () => {
  router.close().closeAllConnections();
  await gateway.dispose();
});

test.each([
  ['getParameter', { Name: '/getParameter/pw' }],
  ['getParameters', { Names: ['/getParameters/pw'] }],
  ['getParametersByPath', { Path: '/getParametersByPath' }],
  ['getParameterHistory', { Name: '/getParameterHistory/pw' }],
])(
  "a SecureString is masked in a guest's family of stacks once %s has decrypted it for that guest",
  async (call, input) => {
    const Value = `hunter2-${call}-end`;
    await host.ssm.putParameter({ Name: `/${call}/pw`, Type: 'SecureString', Value });
    await host.ssm[call]({ ...input, WithDecryption: true });
    await guest.ssm[call](input);
    expect(isMasked(Value)).toBe(false);
    await guest.ssm[call]({ ...input, WithDecryption: true });
    expect([isMasked(Value), isMasked(Value, 'other')]).toEqual([true, false]);
  },
);

test('a plain parameter is not masked', async () => {
  await guest.ssm.putParameter({ Name: 'colour', Type: 'String', Value: 'turquoise' });
  await guest.ssm.getParameter({ Name: 'colour', WithDecryption: true });
  expect(isMasked('turquoise')).toBe(false);
});

test('text, fields and bytes from Secrets Manager are masked', async () => {
  const bytes = Buffer.from('ff00fe01fd02fc03', 'hex');
  await host.secrets.createSecret({ Name: 'db', SecretString: '{"username":"shop","password":"opensesame"}' });
  await host.secrets.createSecret({ Name: 'bytes', SecretBinary: bytes });
  for (const SecretId of ['db', 'bytes']) await guest.secrets.getSecretValue({ SecretId });
  expect(['opensesame', bytes.toString('base64'), 'shop'].map((text) => isMasked(text))).toEqual([true, true, false]);
});

test('what a guest generates or stores is masked', async () => {
  const { RandomPassword } = await guest.secrets.getRandomPassword({});
  await guest.ssm.putParameter({ Name: 'token', Type: 'SecureString', Value: 'first-token' });
  await guest.ssm.putParameter({ Name: 'token', Overwrite: true, Value: 'second-token' });
  await guest.secrets.createSecret({ Name: 'made', SecretString: 'third-token' });
  await guest.secrets.putSecretValue({ SecretId: 'made', SecretString: 'fourth-token' });
  const secrets = [RandomPassword, 'first-token', 'second-token', 'third-token', 'fourth-token'];
  expect(secrets.filter((text) => !isMasked(text))).toEqual([]);
});

test("a guest's keys are masked, and temporary ones until they expire", async () => {
  const Statement = { Effect: 'Allow', Principal: { Service: 'ec2.amazonaws.com' }, Action: 'sts:AssumeRole' };
  await host.iam.createRole({ RoleName: 'web', AssumeRolePolicyDocument: JSON.stringify({ Statement }) });
  const { InstanceProfile } = await host.iam.createInstanceProfile({ InstanceProfileName: 'web' });
  await host.iam.addRoleToInstanceProfile({ InstanceProfileName: 'web', RoleName: 'web' });
  await host.iam.createUser({ UserName: 'deployer' });
  instance.instanceProfileArn = InstanceProfile.Arn;
  const request = { instanceId: instance.id, url: '/latest/meta-data/iam/security-credentials/web' };

  const role = JSON.parse((await answerMetadata(gateway.services, request)).body);
  const { Credentials } = await guest.sts.getSessionToken({});
  const { AccessKey } = await guest.iam.createAccessKey({ UserName: 'deployer' });
  const keys = [AccessKey, Credentials, role]
    .map((key) => key.SecretAccessKey)
    .concat(Credentials.SessionToken, role.Token);
  expect(keys.filter((key) => isMasked(key))).toEqual(keys);

  vi.setSystemTime(Date.now() + 7 * 3600_000);
  gateway.services.redactor.forgetExpired('root');
  vi.useRealTimers();
  expect(keys.filter((key) => isMasked(key))).toEqual([AccessKey.SecretAccessKey]);
});
