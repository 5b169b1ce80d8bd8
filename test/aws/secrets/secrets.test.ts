import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { afterAll, afterEach, expect, test, vi } from 'vitest';
import { secretsApi } from '../../../src/aws/secrets/api/api.ts';
import { resourcePolicy } from '../../../src/aws/secrets/resources/resource-policy.ts';
import { secret } from '../../../src/aws/secrets/resources/secret.ts';
import { startGateway } from '../../support/gateway.ts';
import { resourceOf } from '../../support/handler-driver.ts';
import { allow, deny, policyOf } from '../../support/policies.ts';

const gateway = await startGateway(secretsApi);
afterAll(gateway.dispose);
afterEach(() => vi.useRealTimers());
const { services } = gateway;
const client = new SecretsManager(gateway.settings());
const read = async (SecretId, more) => (await client.getSecretValue({ SecretId, ...more })).SecretString;

test('stages follow versions', async () => {
  const request = { Name: 'db', SecretString: 'one', ClientRequestToken: 'a'.repeat(32) };
  const { ARN, VersionId: first } = await client.createSecret(request);
  expect((await client.createSecret(request)).ARN).toBe(ARN);
  await expect(client.createSecret({ Name: 'db' })).rejects.toMatchObject({ name: 'ResourceExistsException' });
  const { VersionId: second } = await client.putSecretValue({
    SecretId: ARN,
    SecretString: 'two',
    VersionStages: ['AWSPENDING'],
  });
  expect(await read(ARN.slice(0, -7))).toBe('one');

  const promotion = { SecretId: 'db', VersionStage: 'AWSCURRENT', MoveToVersionId: second };
  await expect(client.updateSecretVersionStage(promotion)).rejects.toMatchObject({ name: 'InvalidParameterException' });
  await client.updateSecretVersionStage({ ...promotion, RemoveFromVersionId: first });
  expect((await client.describeSecret({ SecretId: 'db' })).VersionIdsToStages).toEqual({
    [first]: ['AWSPREVIOUS'],
    [second]: ['AWSPENDING', 'AWSCURRENT'],
  });
  expect(services.secrets.reveal('eu-west-1', { secretId: ARN, versionStage: 'AWSPREVIOUS' })).toBe('one');
  await expect(read('db', { VersionStage: 'other' })).rejects.toThrow(
    "can't find the specified secret value for staging label: other",
  );
});

test('bytes come back as they went in', async () => {
  const SecretBinary = new Uint8Array([0, 200, 255]);
  await client.createSecret({ Name: 'bytes', SecretBinary });
  expect((await client.getSecretValue({ SecretId: 'bytes' })).SecretBinary).toEqual(SecretBinary);
  expect((await client.listSecrets({ Filters: [{ Key: 'name', Values: ['by'] }] })).SecretList).toMatchObject([
    { Name: 'bytes' },
  ]);
});

test('a deleted secret keeps its name, and can be restored, until its window ends', async () => {
  const SecretId = 'old';
  await client.createSecret({ Name: SecretId, SecretString: 'x' });
  await expect(client.deleteSecret({ SecretId, RecoveryWindowInDays: 6 })).rejects.toThrow('between 7 and 30 days');
  await client.deleteSecret({ SecretId });
  await expect(read(SecretId)).rejects.toThrow('marked for deletion');
  await expect(client.createSecret({ Name: SecretId })).rejects.toThrow('already scheduled for deletion');
  await client.restoreSecret({ SecretId });
  expect(await read(SecretId)).toBe('x');
  vi.setSystemTime((await client.deleteSecret({ SecretId, RecoveryWindowInDays: 7 })).DeletionDate);
  await expect(new SecretsManager(gateway.settings()).restoreSecret({ SecretId })).rejects.toMatchObject({
    name: 'ResourceNotFoundException',
  });
});

test('a random password has each included type of character', async () => {
  const rules = { PasswordLength: 2, ExcludeUppercase: true, ExcludePunctuation: true, ExcludeCharacters: '012345678' };
  expect((await client.getRandomPassword(rules)).RandomPassword).toMatch(/^([a-z]9|9[a-z])$/);
  await expect(client.getRandomPassword({ PasswordLength: 3 })).rejects.toThrow('too short');
});

test('a generated secret changes only when its recipe does, and is deleted at once', async () => {
  const recipe = { SecretStringTemplate: '{"user": "admin"}', GenerateStringKey: 'password', PasswordLength: 12 };
  const resource = resourceOf(secret, services, { GenerateSecretString: recipe }).create();
  const first = await read(resource.ref);
  expect(JSON.parse(first)).toEqual({ user: 'admin', password: expect.stringMatching(/^.{12}$/) });
  resource.update({ Description: 'new' });
  expect(await read(resource.ref)).toBe(first);
  resource.update({ GenerateSecretString: { ...recipe, PasswordLength: 20 } });
  expect(JSON.parse(await read(resource.ref)).password).toHaveLength(20);
  expect(await read(resource.ref, { VersionStage: 'AWSPREVIOUS' })).toBe(first);
  resource.delete();
  await expect(read(resource.ref)).rejects.toMatchObject({ name: 'ResourceNotFoundException' });
});

test("a secret's policy grants a user access, and can deny even the account", async () => {
  const { ARN } = await client.createSecret({ Name: 'shared', SecretString: 'x' });
  const user = services.iam.createUser({ region: 'us-east-1', name: 'ada' });
  const key = services.iam.keys.create(user);
  const asUser = new SecretsManager(
    gateway.settings({ credentials: { accessKeyId: key.id, secretAccessKey: key.secret } }),
  );
  const denied = { name: 'AccessDeniedException' };
  await expect(asUser.getSecretValue({ SecretId: 'shared' })).rejects.toMatchObject(denied);

  const ResourcePolicy = policyOf(allow('secretsmanager:Get*', '*', { Principal: { AWS: user.arn } }));
  const policy = resourceOf(resourcePolicy, services, { SecretId: ARN, ResourcePolicy }).create();
  expect((await asUser.getSecretValue({ SecretId: 'shared' })).SecretString).toBe('x');
  policy.update({ ResourcePolicy: policyOf(deny('*', '*', { Principal: '*' })) });
  await expect(read('shared')).rejects.toMatchObject(denied);
  await client.deleteResourcePolicy({ SecretId: ARN });
  expect(await read('shared')).toBe('x');
});
