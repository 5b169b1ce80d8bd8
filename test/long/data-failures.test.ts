import { join } from 'node:path';
import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { EC2 } from '@aws-sdk/client-ec2';
import { RDS } from '@aws-sdk/client-rds';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { admitting, attribute, database, FILE_SYSTEM, instance, mountTarget } from '../support/data-templates.ts';
import { engineHolds } from '../support/engine.ts';
import { AWAITS_SIGNAL } from '../support/guest-templates.ts';
import { until } from '../support/stacks.ts';
import { run, startStackyard } from '../support/stackyard.ts';

const MOUNT = 'mount -t nfs4 ${Files}.efs.${AWS::Region}.amazonaws.com:/ /mnt';
let yard, subnets;

beforeAll(async () => {
  yard = await startStackyard();
  subnets = (await new EC2(yard.settings()).describeSubnets({})).Subnets.map(({ SubnetId }) => SubnetId);
});
afterAll(() => yard.dispose(), 120_000);

async function why(name, resources) {
  await yard.up(yard.write(`${name}.json`, { Resources: { Clients: admitting(), ...resources } }));
  return (await yard.cli(['why', name])).stdout;
}

const mounting = (port, SubnetId) => ({
  Guard: admitting(port),
  Files: FILE_SYSTEM,
  Target: mountTarget('Files', subnets[0], 'Guard'),
  Box: instance(MOUNT, { SubnetId }, { ...AWAITS_SIGNAL, DependsOn: 'Target' }),
});

test.concurrent("why names the database's security group", async () => {
  const said = await why('database', {
    Guard: admitting(22),
    Db: database({ VPCSecurityGroups: [attribute('Guard.GroupId')] }),
    Box: instance('timeout 10 bash -c "echo > /dev/tcp/${Db.Endpoint.Address}/3306"', {}, AWAITS_SIGNAL),
  });
  expect(said).toMatch(/Db \([\d.]+\) admits nothing .*3306.*rule to Guard/s);
});

test.concurrent("why names the mount target's security group", async () => {
  expect(await why('shut', mounting(22, subnets[0]))).toMatch(
    /Target \([\d.]+\) admits nothing .*2049.*rule to Guard/s,
  );
});

test.concurrent('why says that the zone has no mount target', async () => {
  expect(await why('far', mounting(2049, subnets[1]))).toContain("a mount target in the instance's zone");
});

test('a server that is killed while it makes a database finishes it', async () => {
  const Db = { ...database({ DBInstanceIdentifier: 'killed' }), DeletionPolicy: 'Delete' };
  const TemplateBody = JSON.stringify({ Resources: { Db } });
  await new CloudFormation(yard.settings()).createStack({ StackName: 'killed', TemplateBody });
  const { DBInstances } = await until(() =>
    new RDS(yard.settings()).describeDBInstances({ DBInstanceIdentifier: 'killed' }),
  );
  const [{ DbiResourceId }] = DBInstances;
  await until(async () => expect(await engineHolds(yard, DbiResourceId)).toContain('container'));
  await yard.killAndServe();
  expect(await yard.settled('killed')).toMatchObject({ StackStatus: 'CREATE_COMPLETE' });
  await yard.cli(['down', 'killed']);
  expect(await engineHolds(yard, DbiResourceId)).toEqual([]);
});

test('test removes even a retained database, a retained file system and a snapshot', async () => {
  const retained = (resource) => ({ ...resource, DeletionPolicy: 'Retain' });
  const SubnetId = { Ref: 'Subnet' };
  const Resources = {
    Clients: admitting(),
    Guard: admitting(2049),
    Files: retained(FILE_SYSTEM),
    Target: retained(mountTarget('Files', SubnetId, 'Guard')),
    Db: retained(database()),
    Snapshotted: database(),
    Box: instance(
      `${MOUNT}\necho made \${Files} \${Db.DbiResourceId} \${Snapshotted.DbiResourceId}`,
      { SubnetId },
      { DependsOn: 'Target' },
    ),
  };
  const Parameters = { Subnet: { Type: 'AWS::EC2::Subnet::Id' } };
  const tested = await yard.cli(['test', yard.write('kept.json', { Parameters, Resources }), '--output', 'results']);
  expect(tested, tested.stdout + tested.stderr).toMatchObject({ code: 0 });
  const { stdout: ids } = await run('grep', [
    '-rhoP',
    String.raw`made \Kfs-\w+ db-\w+ db-\w+`,
    join(yard.folder, 'results'),
  ]);
  expect(ids).toMatch(/^fs-\w+ db-\w+ db-\w+/);
  for (const id of ids.trim().split(/\s+/)) expect(await engineHolds(yard, id)).toEqual([]);
});
