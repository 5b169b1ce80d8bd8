import { RDS } from '@aws-sdk/client-rds';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { expect, test } from 'vitest';
import { admitting, attribute, database, outputs, ref, subnet } from '../../support/data-templates.ts';
import { broken, HANDLE, refusal, useStacks } from '../../support/stacks.ts';

const aws = useStacks();
const describe = async (DBInstanceIdentifier) =>
  (await new RDS(aws.yard.settings()).describeDBInstances({ DBInstanceIdentifier })).DBInstances[0];

const network = (...zones) => ({
  Vpc: { Type: 'AWS::EC2::VPC', Properties: { CidrBlock: '10.0.0.0/16' } },
  One: subnet(zones[0], '10.0.1.0/24', ref('Vpc')),
  Two: subnet(zones[1], '10.0.2.0/24', ref('Vpc')),
  Subnets: {
    Type: 'AWS::RDS::DBSubnetGroup',
    Properties: { DBSubnetGroupDescription: 'Test', SubnetIds: [ref('One'), ref('Two')] },
  },
});
const IN_NETWORK = { DBSubnetGroupName: ref('Subnets') };
const PARAMETERS = { Type: 'AWS::RDS::DBParameterGroup', Properties: { Description: 'Test', Family: 'postgres14' } };

test.concurrent.for([
  [{ Engine: 'mongodb' }, 'Invalid DB engine'],
  [{ MasterUserPassword: 'short' }, 'shorter than 8 characters'],
  [{ MasterUserPassword: 'x'.repeat(42) }, 'longer than 41 characters'],
  [{ MasterUserPassword: 'with@a-sign' }, 'Only printable ASCII'],
  [{ MasterUserPassword: undefined }, 'MasterUserPassword must be provided'],
  [{ ManageMasterUserPassword: true }, 'mutually exclusive'],
  [{ MasterUsername: "a'@'%" }, '#/MasterUsername: failed validation constraint for keyword [pattern]'],
  [{ MasterUsername: 'u'.repeat(33) }, 'Invalid master user name'],
  [{ Engine: 'postgres', MasterUsername: 'admin' }, 'reserved word'],
  [{ DBName: 'my-shop' }, 'DBName must begin with a letter'],
  [{ Engine: 'postgres', MasterUsername: 'shop', DBName: 'a'.repeat(64) }, 'DBName must begin with a letter'],
  [{ DBInstanceIdentifier: 'a--b' }, '#/DBInstanceIdentifier: failed validation constraint for keyword [pattern]'],
  [{ DBInstanceClass: 't3.micro' }, 'Invalid DB Instance class'],
  [{ AllocatedStorage: '5', StorageType: 'gp3' }, 'Invalid storage size'],
  [{ Port: '80' }, 'Invalid endpoint port'],
  [{ MultiAZ: true, AvailabilityZone: 'us-east-1a' }, 'not valid for Multi-AZ'],
  [{ DBSubnetGroupName: 'absent' }, "DBSubnetGroup 'absent' not found"],
  [{ VPCSecurityGroups: [ref('Clients')] }, 'Invalid security group', { Clients: admitting() }],
  [IN_NETWORK, 'at least 2 AZs', network('a', 'a')],
  [{ ...IN_NETWORK, PubliclyAccessible: true }, 'no internet gateway', network('a', 'b')],
  [
    { ...IN_NETWORK, VPCSecurityGroups: [attribute('Clients.GroupId')] },
    'in different VPCs',
    { ...network('a', 'b'), Clients: admitting() },
  ],
  [{ DBParameterGroupName: ref('Parameters') }, "can't be used for this instance", { Parameters: PARAMETERS }],
])('%j is refused: %s', async ([properties, reason, others]) => {
  const stack = aws.stack();
  expect(await stack.create({ Resources: { ...others, Db: database(properties) } })).toBe('ROLLBACK_COMPLETE');
  expect(String(await stack.events())).toContain(reason);
});

test('a database is described, holds its subnet, and goes with its stack', async () => {
  const Db = database({
    ...IN_NETWORK,
    Engine: 'postgres',
    DBInstanceIdentifier: 'Orders',
    AvailabilityZone: 'us-east-1b',
  });
  const Outputs = outputs({
    id: ref('Db'),
    host: attribute('Db.Endpoint.Address'),
    port: attribute('Db.Endpoint.Port'),
  });
  const stack = await aws.created({ Resources: { ...network('a', 'b'), Db }, Outputs });
  const { id, host, port } = await stack.outputs();
  expect([id, host, port]).toEqual([
    'orders',
    expect.stringMatching(/^orders\.\w+\.us-east-1\.rds\.amazonaws\.com$/),
    '5432',
  ]);
  expect(await describe('ORDERS')).toMatchObject({
    DBInstanceStatus: 'available',
    Endpoint: { Address: host, Port: 5432 },
    AvailabilityZone: 'us-east-1b',
    DBSubnetGroup: { VpcId: await stack.physicalId('Vpc') },
  });
  expect(
    (await aws.yard.aws('rds', 'describe-db-instances', '--filters', 'Name=engine,Values=postgres')).stdout,
  ).toContain(host);
  expect(await stack.delete()).toBe('DELETE_COMPLETE');
  expect(await refusal(describe('orders'))).toBe('DBInstanceNotFoundFault: DBInstance orders not found.');
});

test('its DeletionPolicy is Snapshot by default, and protection refuses the deletion', async () => {
  const stack = await aws.created({ Resources: { Handle: HANDLE, Db: database({ DeletionProtection: true }) } });
  const { Changes } = await (await stack.propose({ Resources: { Handle: HANDLE } })).describe();
  expect(Changes.map(({ ResourceChange }) => ResourceChange.PolicyAction)).toEqual(['Snapshot']);
  expect(await stack.delete()).toBe('DELETE_FAILED');
  expect(String(await stack.events())).toContain('Cannot delete protected DB Instance');
});

test('storage only grows, by a tenth or more, and stays grown after a rollback', async () => {
  const sized = (AllocatedStorage, more = {}) => ({ Resources: { Db: database({ AllocatedStorage, ...more }) } });
  const stack = await aws.created(sized('30'));
  const size = async () => (await describe(await stack.physicalId('Db'))).AllocatedStorage;
  for (const refused of ['20', '32']) {
    expect(await stack.update(sized(refused))).toBe('UPDATE_ROLLBACK_COMPLETE');
    expect(String(await stack.events())).toContain(`storage type gp2: ${refused}`);
  }
  expect([await stack.update(sized('33')), await size()]).toEqual(['UPDATE_COMPLETE', 33]);

  const failing = { Resources: { ...sized('50').Resources, Broken: broken('Db') } };
  expect([await stack.update(failing), await size()]).toEqual(['UPDATE_ROLLBACK_COMPLETE', 50]);
  expect([await stack.update(sized('33', { MultiAZ: true })), await size()]).toEqual(['UPDATE_COMPLETE', 50]);
});

test('a managed password has a secret for as long as it is managed', async () => {
  const managed = database({ MasterUserPassword: undefined, ManageMasterUserPassword: true });
  const stack = await aws.created({ Resources: { Db: managed } });
  const { SecretArn } = (await describe(await stack.physicalId('Db'))).MasterUserSecret;
  const read = () => new SecretsManager(aws.yard.settings()).getSecretValue({ SecretId: SecretArn });
  expect(JSON.parse((await read()).SecretString)).toEqual({
    username: 'master',
    password: expect.stringMatching(/^.{28}$/),
  });
  expect(await stack.update({ Resources: { Db: database() } })).toBe('UPDATE_COMPLETE');
  expect(await refusal(read())).toContain('ResourceNotFoundException');
});

test('a DB security group stands in the default VPC, with a warning', async () => {
  const Resources = {
    Clients: admitting(),
    Old: {
      Type: 'AWS::RDS::DBSecurityGroup',
      Properties: { GroupDescription: 'Test', DBSecurityGroupIngress: { EC2SecurityGroupName: ref('Clients') } },
    },
    More: {
      Type: 'AWS::RDS::DBSecurityGroupIngress',
      Properties: { DBSecurityGroupName: ref('Old'), CIDRIP: '10.9.0.0/16' },
    },
    Db: database({ DBInstanceIdentifier: 'classic', DBSecurityGroups: [ref('Old')] }),
  };
  const { code, stderr } = await aws.yard.up(aws.yard.write('classic.json', { Resources }));
  expect([code, stderr]).toEqual([0, expect.stringContaining('EC2-Classic')]);
  const [{ VpcSecurityGroupId }] = (await describe('classic')).VpcSecurityGroups;
  const { stdout } = await aws.yard.aws('ec2', 'describe-security-groups', '--group-ids', VpcSecurityGroupId);
  expect(JSON.parse(stdout).SecurityGroups[0].IpPermissions).toMatchObject([
    { IpRanges: [{ CidrIp: '10.9.0.0/16' }], UserIdGroupPairs: [{}] },
  ]);
  expect(await aws.yard.cli(['down', 'classic'])).toMatchObject({ code: 0 });
});

test('an engine that cannot be played gives a warning, and fails a strict stack', async () => {
  const file = aws.yard.write('oracle.json', { Resources: { Db: database({ Engine: 'oracle-se2' }) } });
  expect(await aws.yard.up(file)).toMatchObject({ code: 0, stderr: expect.stringContaining('cannot run oracle-se2') });
  expect(await aws.yard.up(file, '--strict', '--name', 'strict')).toMatchObject({ code: 1 });
});
