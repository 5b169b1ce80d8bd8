import { afterAll, beforeAll, expect, test } from 'vitest';
import { awsJson, copyExample, runConfined } from '../support/clients.ts';
import { startStackyard } from '../support/stackyard.ts';

// examples/ansible-nested, with Debian's Ansible and AWS CLI. The tests follow on from one another.

let yard;
let cwd;
beforeAll(async () => {
  yard = await startStackyard('--no-boot');
  cwd = copyExample(yard, 'ansible-nested');
});
afterAll(() => yard.dispose());

/** The run's counts, and each task's result by its name. */
async function play(...flags) {
  const env = {
    ...yard.env,
    PATH: `/usr/bin:${yard.env.PATH}`,
    ANSIBLE_HOME: `${yard.folder}/ansible`,
    ANSIBLE_PIPELINING: 'true',
    ANSIBLE_STDOUT_CALLBACK: 'ansible.posix.json',
  };
  const { stdout, stderr } = await runConfined('ansible-playbook', ['playbook.yaml', ...flags], { env, cwd });
  expect(stdout, stderr).not.toBe('');
  const { plays, stats } = JSON.parse(stdout);
  const tasks = Object.fromEntries(plays[0].tasks.map(({ task, hosts }) => [task.name, hosts.localhost]));
  return { ...stats.localhost, tasks, deployed: tasks['Deploy the stack'] };
}

const describeEc2 = (what, query) => awsJson(yard, 'ec2', `describe-${what}`, '--region=eu-west-2', '--query', query);
const environments = () => describeEc2('vpcs', "Vpcs[].Tags[?Key=='Environment'].Value[]");

test('the zones reach the nested stacks as a list parameter', async () => {
  const { failures, deployed, tasks } = await play();
  expect(failures, JSON.stringify(tasks)).toBe(0);
  expect(deployed).toMatchObject({ changed: true, output: 'Stack CREATE complete' });
  const { VpcId, FirstSubnetId, SecondSubnetId } = deployed.stack_outputs;
  const subnets = `sort_by(Subnets[?VpcId=='${VpcId}'], &AvailabilityZone)[].[SubnetId, AvailabilityZone]`;
  expect(await describeEc2('subnets', subnets)).toEqual([
    [FirstSubnetId, 'eu-west-2a'],
    [SecondSubnetId, 'eu-west-2b'],
  ]);
});

test("Ansible's own module finds the stack's VPC", async () => {
  const settings = `endpoint_url=${yard.env.AWS_ENDPOINT_URL} region=eu-west-2`;
  const env = { ...yard.env, ANSIBLE_HOME: `${yard.folder}/ansible` };
  const args = ['localhost', '-m', 'amazon.aws.ec2_vpc_net_info', '-a', settings];
  const { code, stdout } = await runConfined('ansible', args, { env, cwd });
  expect(code, stdout).toBe(0);
  expect(stdout).toContain('"Environment": "development"');
});

test('a second run reports no change', async () => {
  expect(await play()).toMatchObject({ failures: 0, changed: 0 });
});

test('check mode sees a changed parameter, and applies nothing', async () => {
  const { deployed } = await play('--check', '-e', 'environment_name=staging');
  expect(deployed.changed).toBe(true);
  expect(deployed.meta.map(({ ResourceChange }) => ResourceChange.LogicalResourceId)).toContain('Network');
  expect(await environments()).toEqual(['development']);
});

test('a value that a child refuses fails the play with the reason, and rolls back', async () => {
  const { failures, deployed } = await play('-e', 'environment_name=Staging');
  expect(failures).toBe(1);
  expect(deployed.output).toBe('Problem with UPDATE. Rollback complete');
  expect(deployed.log).toEqual([expect.stringMatching(/Network UPDATE_FAILED: .*'EnvironmentName' must match/)]);
});

test('state=absent removes the stacks and the bucket', async () => {
  expect(await play('-e', 'state=absent')).toMatchObject({ failures: 0, changed: 2 });
  expect(await environments()).toEqual([]);
  expect(await awsJson(yard, 's3api', 'list-buckets', '--query', 'Buckets')).toEqual([]);
});

test("the root's default zones are read without the space after the comma", async () => {
  const deployed = await yard.up(`${cwd}/templates/root.yaml`, '--name', 'defaults', '--region', 'eu-west-2');
  const zone = `Subnets[?SubnetId=='${deployed.outputs.SecondSubnetId}'].AvailabilityZone`;
  expect(await describeEc2('subnets', zone)).toEqual(['eu-west-2b']);
});
