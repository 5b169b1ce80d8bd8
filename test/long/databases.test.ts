import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { EC2 } from '@aws-sdk/client-ec2';
import { RDS } from '@aws-sdk/client-rds';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { admitting, attribute, database, instance, outputs, ref } from '../support/data-templates.ts';
import { engineHolds, killContainer } from '../support/engine.ts';
import { startStackyard } from '../support/stackyard.ts';

const AWKWARD = "it's\\a;$pass`--";
let yard, first;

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
  inBox(
    'mysql',
    '--connect-timeout=3',
    '-Nh',
    first.outputs.my,
    '-P3307',
    '-umaster',
    `-p${password}`,
    'shop',
    '-e',
    sql,
  );
const psql = (password, sql) =>
  inBox(
    'env',
    `PGPASSWORD=${password}`,
    'psql',
    '-qAt',
    `host=${first.outputs.pg} user=postgres dbname=Shop sslmode=require`,
    '-c',
    sql,
  );

beforeAll(async () => {
  yard = await startStackyard();
  first = await up();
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
  const sql = "CREATE TABLE t (n INT); SELECT current_setting('timezone'), current_setting('is_superuser')";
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

test('a database outlives a killed server and its own container ending', async () => {
  await yard.killAndServe();
  expect(await mysql('second-password', 'SELECT n FROM t')).toBe('7');
  await killContainer(yard, first.outputs.resourceId);
  const answers = async () => expect(await mysql('second-password', 'SELECT n FROM t')).toBe('7');
  await vi.waitFor(answers, { timeout: 120_000, interval: 1000 });
});

test('down leaves nothing', async () => {
  expect(await engineHolds(yard, first.outputs.resourceId)).toEqual(['container']);
  expect(await yard.cli(['down', 'data'])).toMatchObject({ code: 0 });
  expect(await engineHolds(yard, first.outputs.resourceId)).toEqual([]);
  expect((await new SecretsManager(yard.settings()).listSecrets({})).SecretList).toEqual([]);
});
