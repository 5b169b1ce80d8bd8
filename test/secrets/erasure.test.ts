import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { expect, test } from 'vitest';
import { Redactor } from '../../src/store/redactor.ts';
import { Store } from '../../src/store/store.ts';
import { filesHolding } from '../support/home-search.ts';
import { broken, parameter, useStacks, values } from '../support/stacks.ts';

const aws = useStacks();
const holding = (text) => filesHolding(aws.yard.home, text);

test('no version of a deleted secret or SecureString is left in the home of a running server', async () => {
  const secrets = new SecretsManager(aws.yard.settings());
  await secrets.createSecret({ Name: 'db', SecretString: 'correct-horse-one' });
  await secrets.putSecretValue({ SecretId: 'db', SecretString: 'correct-horse-two' });
  await aws.ssm.putParameter({ Name: 'pw', Type: 'SecureString', Value: 'battery-staple' });
  expect(holding('correct-horse')).not.toEqual([]);

  await secrets.deleteSecret({ SecretId: 'db', ForceDeleteWithoutRecovery: true });
  expect(holding('correct-horse')).toEqual([]);
  expect(holding('battery-staple')).not.toEqual([]);
  await aws.ssm.deleteParameter({ Name: 'pw' });
  expect(holding('battery-staple')).toEqual([]);
});

test('nor is any secret of a deleted stack, which can still be described', async () => {
  const Pw = { Ref: 'Pw' };
  const child = { Parameters: { Plain: { Type: 'String' } }, Resources: { P: parameter({ Ref: 'Plain' }) } };
  const template = {
    Parameters: { Pw: { Type: 'String', NoEcho: true }, Size: { Type: 'String', Default: 'small' } },
    Resources: {
      Secret: {
        Type: 'AWS::SecretsManager::Secret',
        Properties: { GenerateSecretString: { ExcludePunctuation: true } },
      },
      Copy: parameter({ 'Fn::Sub': '{{resolve:secretsmanager:${Secret}}}' }),
      User: { Type: 'AWS::IAM::User' },
      Key: { Type: 'AWS::IAM::AccessKey', Properties: { UserName: { Ref: 'User' } } },
      Box: {
        Type: 'AWS::EC2::Instance',
        Metadata: { Pw },
        Properties: { ImageId: 'ami-12345678', UserData: { 'Fn::Base64': { 'Fn::Sub': '#!/bin/sh\necho ${Pw}' } } },
      },
      Child: await aws.nested(child, { Plain: Pw }),
    },
    Outputs: { Pw: { Value: Pw }, Key: { Value: { 'Fn::GetAtt': ['Key', 'SecretAccessKey'] } } },
  };
  const given = (number) => ({
    Parameters: values({ Pw: `opensesame-now-${number}` }),
    Capabilities: ['CAPABILITY_IAM'],
  });
  const stack = await aws.created(template, given(1));
  const changeSet = await stack.propose(template, { ...given(2), IncludeNestedStacks: true });
  expect(await changeSet.execute()).toBe('UPDATE_COMPLETE');
  const failing = { ...template, Resources: { ...template.Resources, Broken: broken('Child') } };
  expect(await stack.update(failing, given(3))).toBe('UPDATE_ROLLBACK_COMPLETE');
  const secrets = ['opensesame-now', (await stack.outputs()).Key, await aws.stored(await stack.physicalId('Copy'))];
  for (const secret of secrets) expect(holding(secret)).not.toEqual([]);

  expect(await stack.delete()).toBe('DELETE_COMPLETE');
  expect(secrets.map(holding)).toEqual([[], [], []]);
  expect((await stack.describe()).Parameters).toEqual(values({ Pw: '****', Size: 'small' }));
  expect(await stack.events()).toContain('Box DELETE_COMPLETE');
});

test('the next server forgets what it masked for a deleted or refused stack, and not for a live one', async () => {
  const template = { Parameters: { Pw: { Type: 'String', NoEcho: true } }, Resources: { P: parameter('v') } };
  const request = { Parameters: values({ Pw: 'opensesame' }) };
  const live = await aws.created(template, request);
  await (await aws.created(template, request)).delete();
  const needsConsent = { ...template, Resources: { User: { Type: 'AWS::IAM::User' } } };
  await expect(aws.stack().create(needsConsent, request)).rejects.toThrow('CAPABILITY_IAM');
  await aws.yard.killAndServe('--no-boot');
  await aws.yard.cli(['stop']);

  const store = new Store(`${aws.yard.home}/store.db`);
  expect(new Redactor(store).rootIds()).toEqual([live.id]);
  await store.close();
});
