import { RDS } from '@aws-sdk/client-rds';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { beforeAll, expect, test } from 'vitest';
import { database, ref, subnet } from '../../support/data-templates.ts';
import { broken, HANDLE, refusal, useStacks } from '../../support/stacks.ts';

const aws = useStacks();
let rds;

const restored = (properties) => ({
  Type: 'AWS::RDS::DBInstance',
  Properties: { DBSnapshotIdentifier: 'Nightly', ...properties },
});
const describe = async (DBInstanceIdentifier) =>
  (await rds.describeDBInstances({ DBInstanceIdentifier })).DBInstances[0];
const snapshotsOf = async (DBInstanceIdentifier) =>
  (await rds.describeDBSnapshots({ DBInstanceIdentifier })).DBSnapshots;

beforeAll(async () => {
  rds = new RDS(aws.yard.settings());
  const properties = { DBInstanceIdentifier: 'shop', DBName: 'orders', Port: '3307', AllocatedStorage: '30' };
  await aws.created({ Resources: { Db: database(properties) } });
  await rds.createDBSnapshot({ DBInstanceIdentifier: 'shop', DBSnapshotIdentifier: 'Nightly' });
});

test.concurrent.for([
  ['no policy', {}, 1],
  ['DeletionPolicy: Snapshot', { DeletionPolicy: 'Snapshot' }, 1],
  ['DeletionPolicy: Delete', { DeletionPolicy: 'Delete' }, 0],
])('deleting a database with %s leaves as many snapshots as on AWS', async ([, policy, count]) => {
  const stack = await aws.created({ Resources: { Db: { ...database(), ...policy } } });
  const id = await stack.physicalId('Db');
  expect(await stack.delete()).toBe('DELETE_COMPLETE');
  const name = expect.stringMatching(new RegExp(`^${stack.name}-snapshot-db-[a-z0-9]{12}$`));
  const snapshot = { DBSnapshotIdentifier: name, Status: 'available', SnapshotType: 'manual', Engine: 'mariadb' };
  expect(await snapshotsOf(id)).toMatchObject(Array(count).fill(snapshot));
});

test.concurrent.for([
  [undefined, 0],
  ['Snapshot', 1],
])('a replacement under the UpdateReplacePolicy %s leaves %i', async ([UpdateReplacePolicy, count]) => {
  const named = (DBName) => ({ Resources: { Db: { ...database({ DBName }), UpdateReplacePolicy } } });
  const stack = await aws.created(named('one'));
  const id = await stack.physicalId('Db');
  expect(await stack.update(named('two'))).toBe('UPDATE_COMPLETE');
  expect(await snapshotsOf(id)).toHaveLength(count);
});

test.concurrent('a rollback of the creation takes a snapshot too', async () => {
  const Resources = { Db: database({ DBInstanceIdentifier: 'undone' }), Broken: broken('Db') };
  expect(await aws.stack().create({ Resources })).toBe('ROLLBACK_COMPLETE');
  expect(await snapshotsOf('undone')).toHaveLength(1);
});

test.concurrent.for([
  [{ DBSnapshotIdentifier: 'absent' }, 'DBSnapshot not found: absent'],
  [{ DBName: 'orders' }, 'DBName must be null when Restoring for this Engine.'],
  [{ Engine: 'postgres' }, 'is not compatible with the engine name'],
  [{ AllocatedStorage: '20' }, 'Invalid storage size'],
  [{ MasterUserPassword: 'short' }, 'shorter than 8 characters'],
])('a restore with %j is refused: %s', async ([properties, reason]) => {
  const stack = aws.stack();
  expect(await stack.create({ Resources: { Db: restored(properties) } })).toBe('ROLLBACK_COMPLETE');
  expect(String(await stack.events())).toContain(reason);
});

test.concurrent('a restored database inherits from its snapshot, and outlives it and its name in the template', async () => {
  const { DBSnapshot } = await rds.createDBSnapshot({ DBInstanceIdentifier: 'shop', DBSnapshotIdentifier: 'brief' });
  const Db = restored({ DBSnapshotIdentifier: DBSnapshot.DBSnapshotArn, MasterUsername: 'ignored' });
  const stack = await aws.created({ Resources: { Db } });
  const id = await stack.physicalId('Db');
  const inherited = { Engine: 'mariadb', DBName: 'orders', MasterUsername: 'master', Endpoint: { Port: 3307 } };
  expect(await describe(id)).toMatchObject({ ...inherited, AllocatedStorage: 30, DBInstanceClass: 'db.t3.micro' });

  await rds.deleteDBSnapshot({ DBSnapshotIdentifier: 'brief' });
  const grown = restored({
    DBSnapshotIdentifier: undefined,
    MasterUsername: 'ignored',
    DBInstanceClass: 'db.t3.large',
  });
  expect(await stack.update({ Resources: { Db: grown } })).toBe('UPDATE_COMPLETE');
  expect(await describe(id)).toMatchObject({ ...inherited, DBInstanceClass: 'db.t3.large' });
});

test.concurrent('the API restores a database, and deletes it by the rules of protection and final snapshots', async () => {
  const copy = { DBInstanceIdentifier: 'copy' };
  const restore = { ...copy, DBSnapshotIdentifier: 'nightly', DeletionProtection: true, Port: 3308 };
  await rds.restoreDBInstanceFromDBSnapshot(restore);
  expect(await describe('copy')).toMatchObject({ DBInstanceStatus: 'available', Endpoint: { Port: 3308 } });
  expect(await refusal(rds.restoreDBInstanceFromDBSnapshot(restore))).toContain('DBInstanceAlreadyExistsFault');

  const remove = (more) => refusal(rds.deleteDBInstance({ ...copy, ...more }));
  expect(await remove({ SkipFinalSnapshot: true })).toContain('Cannot delete protected DB Instance');
  expect(await refusal(rds.modifyDBInstance({ ...copy, DBPortNumber: 3309 }))).toContain(
    'not implemented by Stackyard',
  );
  await rds.modifyDBInstance({ ...copy, DeletionProtection: false, ApplyImmediately: true });
  expect(await remove({})).toContain('FinalDBSnapshotIdentifier is required');
  expect(await remove({ SkipFinalSnapshot: true, FinalDBSnapshotIdentifier: 'last' })).toContain(
    'can not be specified',
  );
  expect(await remove({ FinalDBSnapshotIdentifier: 'nightly' })).toContain('DBSnapshotAlreadyExistsFault');
  expect(await remove({ FinalDBSnapshotIdentifier: 'a--b' })).toContain('not a valid identifier');
  expect(await describe('copy')).toMatchObject({ DBInstanceStatus: 'available' });

  expect(await remove({ FinalDBSnapshotIdentifier: 'last' })).toBe('accepted');
  expect(await refusal(describe('copy'))).toContain('DBInstanceNotFoundFault');
  expect(await snapshotsOf('copy')).toMatchObject([{ DBSnapshotIdentifier: 'last', Port: 3308 }]);
  await rds.deleteDBSnapshot({ DBSnapshotIdentifier: 'last' });
  expect(await refusal(rds.deleteDBSnapshot({ DBSnapshotIdentifier: 'last' }))).toContain('DBSnapshotNotFoundFault');
});

test.concurrent('groups are described, and deleted only after their database, which takes its secret along', async () => {
  const [subnets, parameters] = [{ DBSubnetGroupName: 'subnets' }, { DBParameterGroupName: 'parameters' }];
  const stack = await aws.created({
    Resources: {
      Vpc: { Type: 'AWS::EC2::VPC', Properties: { CidrBlock: '10.0.0.0/16' } },
      One: subnet('a', '10.0.1.0/24', ref('Vpc')),
      Two: subnet('b', '10.0.2.0/24', ref('Vpc')),
      Subnets: {
        Type: 'AWS::RDS::DBSubnetGroup',
        Properties: { ...subnets, DBSubnetGroupDescription: 'Test', SubnetIds: [ref('One'), ref('Two')] },
      },
      Parameters: {
        Type: 'AWS::RDS::DBParameterGroup',
        Properties: { ...parameters, Description: 'Test', Family: 'mariadb10.11' },
      },
      Db: database({
        DBSubnetGroupName: ref('Subnets'),
        DBParameterGroupName: ref('Parameters'),
        MasterUserPassword: undefined,
        ManageMasterUserPassword: true,
      }),
    },
  });
  expect((await rds.describeDBSubnetGroups(subnets)).DBSubnetGroups).toMatchObject([{ Subnets: [{}, {}] }]);
  expect((await rds.describeDBParameterGroups(parameters)).DBParameterGroups).toMatchObject([
    { DBParameterGroupFamily: 'mariadb10.11', Description: 'Test' },
  ]);
  expect(await refusal(rds.deleteDBSubnetGroup(subnets))).toContain('InvalidDBSubnetGroupStateFault');
  expect(await refusal(rds.deleteDBParameterGroup(parameters))).toContain('InvalidDBParameterGroupStateFault');

  const { DBInstanceIdentifier, MasterUserSecret } = await describe(await stack.physicalId('Db'));
  await rds.deleteDBInstance({ DBInstanceIdentifier, SkipFinalSnapshot: true });
  const secret = new SecretsManager(aws.yard.settings()).describeSecret({ SecretId: MasterUserSecret.SecretArn });
  expect(await refusal(secret)).toContain('ResourceNotFoundException');
  await Promise.all([rds.deleteDBSubnetGroup(subnets), rds.deleteDBParameterGroup(parameters)]);
  expect(await refusal(rds.describeDBSubnetGroups(subnets))).toContain('DBSubnetGroupNotFoundFault');
  expect(await refusal(rds.describeDBParameterGroups(parameters))).toContain('DBParameterGroupNotFoundFault');
  expect(await stack.delete()).toBe('DELETE_COMPLETE');
});

test.concurrent('plan promises no snapshot of a database that is only a record', async () => {
  const stack = await aws.created({ Resources: { Handle: HANDLE, Db: database() } });
  const file = aws.yard.write('without.json', { Resources: { Handle: HANDLE } });
  const { stdout } = await aws.yard.cli(['plan', file, '--name', stack.name]);
  expect(stdout).toContain('AWS would keep a snapshot of its data, and Stackyard keeps none');
});
