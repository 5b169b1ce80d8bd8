import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { EC2 } from '@aws-sdk/client-ec2';
import { RDS } from '@aws-sdk/client-rds';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { admitting, attribute, database, instance, outputs, ref } from '../support/data-templates.ts';
import {
  engineHolds,
  killContainer,
  moveDataIntoContainer,
  removeContainer,
  volumesBeside,
} from '../support/engine.ts';
import { startStackyard } from '../support/stackyard.ts';

const AWKWARD = "it's\\a;$pass`--";
let yard, first, hosts, managed;

const parameters = (Family, Parameters) => ({
  Type: 'AWS::RDS::DBParameterGroup',
  Properties: { Description: 'Test', Family, Parameters },
});

const template = ({ password = AWKWARD, group = 'Open', connections = 77 } = {}) => ({
  Resources: {
    Clients: admitting(),
    Open: admitting(3307, 5432),
    Shut: admitting(22),
    MyParameters: parameters('mysql8.0', { max_connections: connections }),
    PgParameters: parameters('postgres15', { timezone: 'Asia/Tokyo' }),
    My: database({
      Engine: 'MySQL',
      DBName: 'shop',
      Port: '3307',
      MasterUserPassword: password,
      DBParameterGroupName: ref('MyParameters'),
      VPCSecurityGroups: [attribute(`${group}.GroupId`)],
    }),
    Pg: database({
      Engine: 'postgres',
      EngineVersion: '15.4',
      DBName: 'Shop',
      MasterUsername: 'postgres',
      MasterUserPassword: undefined,
      ManageMasterUserPassword: true,
      DBParameterGroupName: ref('PgParameters'),
      VPCSecurityGroups: [attribute('Open.GroupId')],
    }),
    Box: instance('yum install -y mysql postgresql'),
  },
  Outputs: outputs({
    my: attribute('My.Endpoint.Address'),
    pg: attribute('Pg.Endpoint.Address'),
    secret: attribute('Pg.MasterUserSecret.SecretArn'),
    resourceId: attribute('My.DbiResourceId'),
    pgResourceId: attribute('Pg.DbiResourceId'),
  }),
});

async function up(options) {
  const result = await yard.up(yard.write('data.json', template(options)));
  expect(result, result.stderr).toMatchObject({ code: 0 });
  return result;
}

async function inBox(...command) {
  const { stdout, stderr } = await yard.cli(['exec', 'data/Box', '--', ...command]);
  return (stdout + stderr).trim();
}
const mysql = (password, sql) =>
  inBox('mysql', '--connect-timeout=3', '-Nh', hosts.my, '-P3307', '-umaster', `-p${password}`, 'shop', '-e', sql);
const psql = (password, sql) =>
  inBox(
    'env',
    `PGPASSWORD=${password}`,
    'psql',
    '-qAt',
    `host=${hosts.pg} user=postgres dbname=Shop sslmode=require`,
    '-c',
    sql,
  );

beforeAll(async () => {
  yard = await startStackyard();
  first = await up();
  hosts = first.outputs;
}, 1_200_000);
afterAll(() => yard.dispose(), 120_000);

test('MySQL is MariaDB, with the user, database, port and parameters asked for', async () => {
  expect(String(first.warnings)).toContain("RDS's default version of MySQL is played by MariaDB 10.11.");
  expect(String(first.warnings)).not.toContain('PostgreSQL');
  const sql = 'CREATE TABLE t (n INT); INSERT INTO t VALUES (7); SELECT n, @@max_connections, @@version FROM t';
  expect(await mysql(AWKWARD, sql)).toMatch(/^7\t77\t10\.11\./);
  expect(await mysql('another-password', 'SELECT 1')).toContain('Access denied');
  expect(await mysql(AWKWARD, 'SET GLOBAL read_only = 1')).toContain('Access denied');
  expect(await mysql(AWKWARD, 'CREATE DATABASE more; CREATE USER app; GRANT ALL ON more.* TO app')).toBe('');
});

test('PostgreSQL takes the password that RDS manages', async () => {
  const secret = await new SecretsManager(yard.settings()).getSecretValue({ SecretId: first.outputs.secret });
  const { password } = JSON.parse(secret.SecretString);
  managed = password;
  const sql =
    "CREATE TABLE t (n INT); INSERT INTO t VALUES (8); SELECT current_setting('timezone'), current_setting('is_superuser')";
  expect(await psql(password, sql)).toBe('Asia/Tokyo|off');
  expect(await psql('another-password', 'SELECT 1')).toContain('password authentication failed');
});

test('databases are described by RDS and not by EC2, and the log has no password', async () => {
  const { DBInstances } = await new RDS(yard.settings()).describeDBInstances({});
  expect(DBInstances.map(({ Endpoint }) => Endpoint)).toEqual([
    { Address: first.outputs.my, Port: 3307 },
    { Address: first.outputs.pg, Port: 5432 },
  ]);
  const { Reservations } = await new EC2(yard.settings()).describeInstances({});
  expect(Reservations.flatMap(({ Instances }) => Instances)).toHaveLength(1);
  expect(first.stderr + readFileSync(join(yard.home, 'server.log'), 'utf8')).not.toContain('$pass');
});

test('updates change the groups, the password and the parameters, and keep the data', async () => {
  await up({ group: 'Shut' });
  expect(await mysql(AWKWARD, 'SELECT 1')).toContain("Can't connect");
  await up({ password: 'second-password', connections: 88 });
  expect(await mysql(AWKWARD, 'SELECT 1')).toContain('Access denied');
  expect(await mysql('second-password', 'SELECT n, @@max_connections FROM t')).toBe('7\t88');
});

test('a value that the server refuses fails the update, and the server goes on', async () => {
  const result = await yard.up(yard.write('data.json', template({ password: 'second-password', connections: 'lots' })));
  expect(result.status).toBe('UPDATE_ROLLBACK_COMPLETE');
  expect(result.stderr).toContain('max_connections');
  expect(await mysql('second-password', 'SELECT @@max_connections')).toBe('88');
});

/** Waits until both databases give these rows. */
const haveRows = (my, pg, password = 'second-password') =>
  vi.waitFor(
    async () => {
      const sql = 'SELECT n FROM t ORDER BY n';
      expect(await Promise.all([mysql(password, sql), psql(managed, sql)])).toEqual([my, pg]);
    },
    { timeout: 180_000, interval: 1000 },
  );

test('a database outlives a killed server, and its container being killed or removed', async () => {
  const { resourceId, pgResourceId } = first.outputs;
  await yard.killAndServe();
  expect(await mysql('second-password', 'SELECT n FROM t')).toBe('7');
  await Promise.all([killContainer(yard, resourceId), removeContainer(yard, pgResourceId)]);
  await haveRows('7', '8');
  expect(await psql(managed, 'SHOW timezone')).toBe('Asia/Tokyo');
});

test('databases that have their data in the container, as in store format 1, are carried over', async () => {
  const ids = [first.outputs.resourceId, first.outputs.pgResourceId];
  await yard.cli(['stop']);
  for (const id of ids) await moveDataIntoContainer(yard, id);
  expect(await engineHolds(yard, ids[0])).toEqual(['container']);
  await yard.serve();
  await haveRows('7', '8');
  for (const id of ids) expect(await engineHolds(yard, id)).toEqual(['container', 'volume']);
});

test('snapshots restore the rows of their moment, and deleting everything leaves nothing', async () => {
  const rds = new RDS(yard.settings());
  const volumes = await volumesBeside(yard, first.outputs.resourceId);
  const [{ DBInstanceIdentifier }] = (await rds.describeDBInstances({})).DBInstances;
  await rds.createDBSnapshot({ DBInstanceIdentifier, DBSnapshotIdentifier: 'early' });
  await expect.poll(async () => (await rds.describeDBSnapshots({})).DBSnapshots[0].Status).toBe('available');
  await Promise.all([
    mysql('second-password', 'INSERT INTO t VALUES (70)'),
    psql(managed, 'INSERT INTO t VALUES (80)'),
  ]);
  await haveRows('7\n70', '8\n80');

  const { Clients, Open, Box } = template().Resources;
  const file = yard.write('data.json', { Resources: { Clients, Open, Box } });
  expect((await yard.cli(['plan', file])).stdout).toContain('It is deleted after a snapshot.');
  expect(await yard.up(file)).toMatchObject({ code: 0 });
  expect(await engineHolds(yard, first.outputs.resourceId)).toEqual(['volume']);
  expect((await new SecretsManager(yard.settings()).listSecrets({})).SecretList).toEqual([]);

  const { DBSnapshots } = await rds.describeDBSnapshots({});
  const restored = (DBSnapshotIdentifier, more) => ({
    Type: 'AWS::RDS::DBInstance',
    DeletionPolicy: 'Delete',
    Properties: { DBSnapshotIdentifier, VPCSecurityGroups: [attribute('Open.GroupId')], ...more },
  });
  const My = restored('early', { MasterUserPassword: 'third-password' });
  const Pg = restored(DBSnapshots.find(({ Engine }) => Engine === 'postgres').DBSnapshotIdentifier);
  const Outputs = outputs({ my: attribute('My.Endpoint.Address'), pg: attribute('Pg.Endpoint.Address') });
  const result = await yard.up(yard.write('data.json', { Resources: { Clients, Open, Box, My, Pg }, Outputs }));
  expect(result, result.stderr).toMatchObject({ code: 0 });
  hosts = result.outputs;
  for (const { DBSnapshotIdentifier } of DBSnapshots) await rds.deleteDBSnapshot({ DBSnapshotIdentifier });
  await haveRows('7', '8\n80', 'third-password');

  expect(await volumes()).toHaveLength(2);
  expect(await yard.cli(['down', 'data'])).toMatchObject({ code: 0 });
  expect(await engineHolds(yard, first.outputs.resourceId)).toEqual([]);
  expect(await volumes()).toEqual([]);
});
