import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { installedPath } from '../../src/lib/installed-path.ts';
import { database, FILE_SYSTEM, mountTarget, ref, subnet } from '../support/data-templates.ts';
import { broken, HANDLE, parameter, useStacks } from '../support/stacks.ts';
import { AWS_CLI, run } from '../support/stackyard.ts';

const aws = useStacks();

const statement = (more) => ({ Statement: [{ Effect: 'Allow', Action: 'sts:AssumeRole', ...more }] });
const ROLE = {
  Type: 'AWS::IAM::Role',
  Properties: {
    AssumeRolePolicyDocument: statement({ Principal: { Service: 'ec2.amazonaws.com' } }),
    Policies: [{ PolicyName: 'own', PolicyDocument: statement({ Resource: '*' }) }],
  },
};

const retain = (resource) => ({ ...resource, DeletionPolicy: 'Retain' });
const retained = async () => JSON.parse((await aws.yard.cli(['ls', '--retained', '--json'])).stdout);

/** Runs a line that Stackyard printed, as its user would. */
async function paste(line) {
  const PATH = [dirname(process.execPath), installedPath('bin'), dirname(AWS_CLI), aws.yard.env.PATH].join(':');
  const result = await run('sh', ['-c', line], { env: { ...aws.yard.env, PATH } });
  expect(result, `${line}\n${result.stderr}`).toMatchObject({ code: 0 });
}

test('a retained database blocks its name, and the explanation has a command that frees it', async () => {
  const Db = retain(database({ DBInstanceIdentifier: 'ShopDb', DeletionProtection: true }));
  const up = (more) => aws.yard.up(aws.yard.write('shop.json', { Resources: { Db, ...more } }));
  expect(await up({ Broken: broken('Db') })).toMatchObject({ status: 'ROLLBACK_COMPLETE' });

  const { diagnosis } = await up();
  expect(diagnosis).toMatchObject([
    {
      resource: 'Db',
      message: expect.stringContaining('it was retained from shop/Db'),
      reason: expect.stringContaining('DB instance already exists'),
    },
  ]);
  await paste(/eval .*/.exec(diagnosis[0].message)[0]);
  expect(await up()).toMatchObject({ code: 0 });
  expect(await retained()).toEqual([]);
});

test('a name that a stack still has is not offered for deletion', async () => {
  const Db = database({ DBInstanceIdentifier: 'shopdb' });
  const { diagnosis } = await aws.yard.up(aws.yard.write('rival.json', { Resources: { Db } }));
  expect(diagnosis).toMatchObject([{ message: 'DB instance already exists' }]);
});

test('ls shows what a stack left, each with a command that deletes it', async () => {
  const Resources = {
    Handle: retain(HANDLE),
    Db: database(),
    Vpc: retain({ Type: 'AWS::EC2::VPC', Properties: { CidrBlock: '10.0.0.0/16' } }),
    One: retain(subnet('a', '10.0.1.0/24', ref('Vpc'))),
    Guard: retain({ Type: 'AWS::EC2::SecurityGroup', Properties: { GroupDescription: 'Test', VpcId: ref('Vpc') } }),
    Files: retain(FILE_SYSTEM),
    Target: retain(mountTarget('Files', ref('One'), 'Guard')),
    Bucket: retain({ Type: 'AWS::S3::Bucket' }),
    Role: retain(ROLE),
    Child: retain(await aws.nested({ Resources: { Handle: HANDLE } })),
    Dropped: retain(parameter('value')),
  };
  const options = { Capabilities: ['CAPABILITY_IAM'] };
  const stack = await aws.created({ Resources }, options);
  expect(await stack.update({ Resources: { ...Resources, Dropped: undefined } }, options)).toBe('UPDATE_COMPLETE');
  expect(await retained()).toMatchObject([{ type: 'AWS::SSM::Parameter', from: `${stack.name}/Dropped` }]);

  const { stderr } = await aws.yard.cli(['down', stack.name]);
  const left = Object.fromEntries((await retained()).map((each) => [each.from.split('/')[1], each]));
  expect(Object.keys(left).sort().join(' ')).toBe('Bucket Child Db Dropped Files Guard One Role Target Vpc');
  expect(left.Db.type).toBe('AWS::RDS::DBSnapshot');
  expect(stderr).toContain(`left the snapshot ${left.Db.id}`);
  const { stdout } = await aws.yard.cli(['ls']);
  for (const { deleteCommand } of Object.values(left)) expect(stdout).toContain(deleteCommand);
  const stacks = JSON.parse((await aws.yard.cli(['ls', '--json'])).stdout);
  expect(stacks.map(({ name }) => name)).toEqual(['shop', 'rival']);

  for (const names of [['Db', 'Files', 'Bucket', 'Dropped', 'Role', 'Child'], ['Guard', 'One'], ['Vpc']]) {
    await Promise.all(names.map((name) => paste(left[name].deleteCommand)));
  }
  expect(await retained()).toEqual([]);
});
