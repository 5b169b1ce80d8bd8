import { IAM } from '@aws-sdk/client-iam';
import { Route53 } from '@aws-sdk/client-route-53';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { SSM } from '@aws-sdk/client-ssm';
import { describe, expect, test } from 'vitest';
import { refusal, useStacks } from '../support/stacks.ts';
import { distribution } from './cloudfront/templates.ts';
import { balancer, classic, fixed, listener, network } from './load-balancing/templates.ts';

const aws = useStacks();
const resource = (type, Properties = {}) => ({ Type: `AWS::${type}`, Properties });
const allow = (Action, Principal?, more = {}) => ({ Effect: 'Allow', Action, Resource: '*', Principal, ...more });
const policy = (...Statement) => ({ Version: '2012-10-17', Statement });
const ROOT = { AWS: { 'Fn::Sub': 'arn:aws:iam::${AWS::AccountId}:root' } };
const KEY_ARN = { 'Fn::GetAtt': 'Key.Arn' };
const ABSENT_KEY = 'arn:aws:kms:us-east-1:111122223333:key/11111111-2222-3333-4444-555555555555';
const key = (...statements) => resource('KMS::Key', { KeyPolicy: policy(...statements) });
const adminKey = (...statements) => key(allow('kms:*', ROOT), ...statements);

let count = 0;
const up = (Resources, ...flags) => aws.yard.up(aws.yard.write(`keys${++count}.json`, { Resources }), ...flags);

async function expectFailure(Resources, ...texts) {
  const { code, stderr } = await up(Resources);
  expect(code, stderr).toBe(1);
  for (const text of texts) expect(stderr.replace(/\s+/g, ' ')).toContain(text);
}

async function user(...actions) {
  const [iam, UserName] = [new IAM(aws.yard.settings()), `user${++count}`];
  const { User } = await iam.createUser({ UserName });
  const PolicyDocument = JSON.stringify(policy(allow(['secretsmanager:*', 'ssm:*', ...actions])));
  await iam.putUserPolicy({ UserName, PolicyName: 'own', PolicyDocument });
  const { AccessKeyId, SecretAccessKey } = (await iam.createAccessKey({ UserName })).AccessKey;
  const settings = aws.yard.settings({ credentials: { accessKeyId: AccessKeyId, secretAccessKey: SecretAccessKey } });
  return { arn: User.Arn, secrets: new SecretsManager(settings), ssm: new SSM(settings) };
}

describe("a value under a customer's key", () => {
  const DENIED = 'AccessDeniedException: Access to KMS is not allowed';
  async function reading(who, Key) {
    const Secret = resource('SecretsManager::Secret', { SecretString: 'value', KmsKeyId: { Ref: 'Key' } });
    const stack = await aws.created({ Resources: { Key, Secret } });
    return refusal(who.secrets.getSecretValue({ SecretId: await stack.physicalId('Secret') }));
  }

  test("needs kms:Decrypt from IAM and the key's consent, or from the key alone", async () => {
    const [plain, allowed] = [await user(), await user('kms:Decrypt')];
    const via = (service) => ({
      Condition: { StringEquals: { 'kms:ViaService': `${service}.us-east-1.amazonaws.com` } },
    });
    expect(await reading(plain, resource('KMS::Key'))).toBe(DENIED);
    expect(await reading(allowed, resource('KMS::Key'))).toBe('accepted');
    expect(await reading(allowed, key(allow('kms:Put*', ROOT)))).toBe(DENIED);
    expect(await reading(plain, adminKey(allow('kms:Decrypt', { AWS: plain.arn })))).toBe('accepted');
    expect(await reading(plain, adminKey(allow('kms:Decrypt', '*', via('secretsmanager'))))).toBe('accepted');
    expect(await reading(plain, adminKey(allow('kms:Decrypt', '*', via('s3'))))).toBe(DENIED);
  });

  test('is decrypted and written by those who may, until the key is deleted', async () => {
    const Alias = resource('KMS::Alias', { AliasName: 'alias/app', TargetKeyId: KEY_ARN });
    const stack = await aws.created({ Resources: { Key: adminKey(), Alias } });
    const { ssm } = await user();
    const put = (client, Name, KeyId) =>
      refusal(client.putParameter({ Name, KeyId, Value: 'v', Type: 'SecureString' }));
    const get = (client, Name, WithDecryption = true) => refusal(client.getParameter({ Name, WithDecryption }));
    expect(await put(ssm, 'own', 'alias/app')).toContain('not authorized to perform: kms:Encrypt');
    expect(await put(aws.ssm, 'own', 'alias/other')).toMatch(/^InvalidKeyId/);
    expect([await put(aws.ssm, 'own', 'alias/app'), await put(ssm, 'usual', undefined)]).toEqual([
      'accepted',
      'accepted',
    ]);
    expect(await get(ssm, 'own')).toContain('not authorized to perform: kms:Decrypt');
    expect([await get(ssm, 'own', false), await get(ssm, 'usual')]).toEqual(['accepted', 'accepted']);
    await stack.delete();
    expect(await get(aws.ssm, 'own')).toMatch(/^InvalidKeyId/);
  });
});

describe('a key', () => {
  const volume = (KmsKeyId) =>
    resource('EC2::Volume', { AvailabilityZone: 'us-east-1a', Size: 1, Encrypted: true, KmsKeyId });
  const database = (type, more) =>
    resource(`RDS::${type}`, {
      MasterUsername: 'owner',
      ManageMasterUserPassword: true,
      StorageEncrypted: true,
      KmsKeyId: 'alias/db',
      ...more,
    });
  const Logs = resource('Logs::LogGroup', { KmsKeyId: KEY_ARN });
  const data = (KmsKeyId) => ({
    ImageId: 'ami-12345678',
    InstanceType: 't3.micro',
    BlockDeviceMappings: [{ DeviceName: '/dev/sdf', Ebs: { VolumeSize: 1, Encrypted: true, KmsKeyId } }],
  });
  const scaled = {
    Launch: resource('EC2::LaunchTemplate', { LaunchTemplateData: data(KEY_ARN) }),
    Group: resource('AutoScaling::AutoScalingGroup', {
      MinSize: '1',
      MaxSize: '1',
      AvailabilityZones: ['us-east-1a'],
      LaunchTemplate: { LaunchTemplateId: { Ref: 'Launch' }, Version: '1' },
    }),
  };

  test.each([
    ['list it under keys', { Disk: volume(ABSENT_KEY) }],
    ['There is no key alias/none', { Box: resource('EC2::Instance', data('alias/none')) }],
    ['The key is in eu-west-1', { Disk: volume(ABSENT_KEY.replace('us-east-1', 'eu-west-1')) }],
    [
      'There is no key alias/files',
      { Files: resource('EFS::FileSystem', { Encrypted: true, KmsKeyId: 'alias/files' }) },
    ],
    [
      'There is no key alias/db',
      { Db: database('DBInstance', { Engine: 'mysql', DBInstanceClass: 'db.t3.micro', AllocatedStorage: '20' }) },
    ],
    ['There is no key alias/db', { Db: database('DBCluster', { Engine: 'aurora-mysql' }) }],
    ['is disabled', { Key: resource('KMS::Key', { Enabled: false }), Disk: volume(KEY_ARN) }],
    ['must let the service logs.us-east-1.amazonaws.com', { Key: adminKey(), Logs }],
    ['AWSServiceRoleForAutoScaling use the key', { Key: adminKey(), ...scaled }],
    ['No statement grants kms:PutKeyPolicy', { Key: key(allow('kms:Decrypt', ROOT)) }],
    ['needs a Principal', { Key: key(allow('kms:*')) }],
    ['There is no key', { Alias: resource('KMS::Alias', { AliasName: 'alias/a', TargetKeyId: ABSENT_KEY }) }],
  ])('fails a stack: %s', (text, Resources) => expectFailure(Resources, text));

  test("serves those that its policy admits, and AWS's own keys always exist", async () => {
    const scaling =
      'arn:aws:iam::${AWS::AccountId}:role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling';
    const Key = adminKey(
      allow('kms:Encrypt*', { Service: 'logs.us-east-1.amazonaws.com' }),
      allow('kms:*', { AWS: { 'Fn::Sub': scaling } }, { Condition: { Bool: { 'kms:GrantIsForAWSResource': true } } }),
    );
    await aws.created({ Resources: { Key, Logs, ...scaled, Disk: volume('alias/aws/ebs') } });
  });
});

describe('a certificate', () => {
  const secured = (CertificateArn) => ({
    ...network(),
    Web: balancer(),
    Https: listener('Web', 443, fixed(''), { Protocol: 'HTTPS', Certificates: [{ CertificateArn }] }),
  });
  const validated = (DomainName, HostedZoneId) =>
    resource('CertificateManager::Certificate', {
      DomainName,
      ValidationMethod: 'DNS',
      DomainValidationOptions: [{ DomainName, HostedZoneId }],
    });
  const waits = ({ warnings }) => warnings.filter((warning) => warning.includes('[certificate-validation]'));
  const ABSENT = 'arn:aws:acm:us-east-1:111122223333:certificate/11111111-2222-3333-4444-555555555555';

  test('must exist for a listener, in its region', async () => {
    await expectFailure(secured(ABSENT), 'list its ARN under certificates');
    await expectFailure(secured(ABSENT.replace('us-east-1', 'eu-west-1')), 'The certificate is in eu-west-1');
  });

  test('must exist for a classic load balancer, and in us-east-1 for a distribution', async () => {
    const Listeners = [{ Protocol: 'HTTPS', LoadBalancerPort: '443', InstancePort: '80', SSLCertificateId: ABSENT }];
    await expectFailure({ ...network(), Web: classic({ Listeners }) }, 'list its ARN under certificates');
    const ViewerCertificate = {
      AcmCertificateArn: ABSENT.replace('us-east-1', 'eu-west-1'),
      SslSupportMethod: 'sni-only',
    };
    await expectFailure({ Edge: distribution({ ViewerCertificate }) }, 'only one in us-east-1');
  });

  test('is validated by a record in a public zone that holds its domain', async () => {
    const route53 = new Route53(aws.yard.settings());
    const { Id } = (await route53.createHostedZone({ Name: 'shop.test', CallerReference: 'shop' })).HostedZone;
    const zone = Id.split('/').pop();
    const outcome = await up({ Certificate: validated('*.shop.test', zone), ...secured({ Ref: 'Certificate' }) });
    expect([outcome.code, waits(outcome)], outcome.stderr).toEqual([0, []]);
    expect((await route53.listResourceRecordSets({ HostedZoneId: Id })).ResourceRecordSets).toContainEqual(
      expect.objectContaining({ Type: 'CNAME', Name: expect.stringMatching(/^_\w{32}\.shop\.test/) }),
    );
    await expectFailure({ Certificate: validated('other.test', zone) }, 'is not permitted in zone shop.test');
    await expectFailure({ Certificate: validated('shop.test', 'Z0000') }, 'hostedZones');
  });

  test('is a leniency where AWS would wait for a person', async () => {
    const outcome = await up({
      Mailed: resource('CertificateManager::Certificate', { DomainName: 'a.test' }),
      Zone: resource('Route53::HostedZone', { Name: 'new.test' }),
      Undelegated: validated('new.test', { Ref: 'Zone' }),
    });
    expect(waits(outcome).sort()).toEqual([
      expect.stringContaining('an answer to an email'),
      expect.stringContaining('nothing delegates new.test'),
    ]);
  });
});

describe('what a template expects of the account', () => {
  const expecting = (KmsKeyId, id) => ({
    Logs: resource('Logs::LogGroup', { KmsKeyId }),
    More: resource('ElasticLoadBalancingV2::ListenerCertificate', {
      ListenerArn: 'listener',
      Certificates: [{ CertificateArn: `arn:aws:acm:us-east-1:444455556666:certificate/${id}` }],
    }),
  });
  const keyArn = (digit) => ABSENT_KEY.replace('11111111', digit.repeat(8));

  test('can be given, with the secrets and parameters that a key protects', async () => {
    const given = aws.yard.write('given.yaml', {
      keys: { [keyArn('a')]: { aliases: 'alias/given', secrets: 'guarded' } },
      certificates: { 'arn:aws:acm:us-east-1:444455556666:certificate/given': { domains: '*.given.test' } },
      secrets: { guarded: 'a long value' },
      ssmParameters: { guarded: { value: 'another value', key: 'alias/given' } },
    });
    for (const _ of ['made', 'found']) {
      const { code, stderr } = await up(expecting(keyArn('a'), 'given'), '--given', given);
      expect(code, stderr).toBe(0);
    }
    const read = ({ secrets, ssm }) =>
      Promise.all(
        [
          secrets.getSecretValue({ SecretId: 'guarded' }),
          ssm.getParameter({ Name: 'guarded', WithDecryption: true }),
        ].map(refusal),
      );
    expect(await read(await user())).toEqual([expect.stringContaining('KMS'), expect.stringContaining('kms:Decrypt')]);
    expect(await read(await user('kms:Decrypt'))).toEqual(['accepted', 'accepted']);
  });

  test("is assumed for the CloudWatch agent's configuration too", async () => {
    const UserData = { 'Fn::Base64': '#!/bin/sh\namazon-cloudwatch-agent-ctl -a fetch-config -c ssm:agent-settings' };
    await up({ Box: resource('EC2::Instance', { ImageId: 'ami-12345678', UserData }) }, '--assume');
    expect(await aws.stored('agent-settings')).toBe('{}');
  });

  test('can be assumed', async () => {
    const { code, stderr, assumptions } = await up(expecting(keyArn('b'), 'assumed'), '--assume');
    expect(code, stderr).toBe(0);
    expect(assumptions).toEqual([
      expect.stringContaining('a KMS key'),
      expect.stringContaining('an issued certificate'),
    ]);
  });
});
