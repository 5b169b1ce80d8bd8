import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { awsJson, copyExample, runConfined } from '../support/clients.ts';
import { run, startStackyard, until } from '../support/stackyard.ts';

// examples/cdk-app, from `cdk bootstrap` to `cdk destroy`. The tests follow on from one another.

let yard;
let cwd;
beforeAll(async () => {
  yard = await startStackyard();
  cwd = copyExample(yard, 'cdk-app');
  const installed = await run('npm', ['ci', '--prefer-offline', '--no-audit', '--no-fund'], { cwd });
  expect(installed.code, installed.stderr).toBe(0);
});
afterAll(() => yard.dispose());

async function cdk(...args) {
  const env = { ...yard.env, CDK_HOME: join(yard.folder, 'cdk-home') };
  const { code, stdout, stderr } = await runConfined(join(cwd, 'node_modules/.bin/cdk'), args, { env, cwd });
  expect(code, stdout + stderr).toBe(0);
  return stdout + stderr;
}

/** Takes the app as the last command synthesised it, which saves running it again. */
const SYNTHESISED = '--app=cdk.out';
const deploy = () => cdk('deploy', '--require-approval=never', SYNTHESISED);

const running = () =>
  awsJson(yard, 'ec2', 'describe-instances', "--query=Reservations[].Instances[?State.Name=='running'].InstanceId[]");
const buckets = () => awsJson(yard, 's3api', 'list-buckets', '--query=Buckets[].Name');
const siteBucket = async () => (await buckets()).find((name) => name.startsWith('cdksite-'));

test("after bootstrap and deploy, each of the CDK's providers has done its work, and the balancer serves the page", async () => {
  expect(await cdk('bootstrap')).toContain('bootstrapped');
  const output = await deploy();
  expect(output).toMatch(/FirstZone = use1-az1/);
  expect(output).toMatch(/PageBytes = [1-9]\d+/);

  const [url] = /(?<=WebsiteURL = )\S+/.exec(output);
  const [instanceId] = await running();
  await until(async () => expect((await yard.sh(instanceId, `curl -s ${url}`)).stdout).toContain('<h1>Deployed by'));
  expect((await fetch(`${yard.env.AWS_ENDPOINT_URL}/${await siteBucket()}/index.html`)).status).toBe(403);

  const query = "--query=SecurityGroups[?GroupName=='default'].length(IpPermissionsEgress)";
  expect(await awsJson(yard, 'ec2', 'describe-security-groups', query)).toContain(0);
});

test('a changed page shows in diff, and deploy puts it in the bucket', async () => {
  yard.write('cdk-app/site/index.html', 'Second edition');
  expect(await cdk('diff', '--method=change-set')).toContain('[~] Custom::CDKBucketDeployment');
  await deploy();
  expect((await yard.aws('s3', 'cp', `s3://${await siteBucket()}/index.html`, '-')).stdout).toBe('Second edition');
});

test('destroy empties the bucket, and leaves only the bootstrap stack', async () => {
  await cdk('destroy', '--force', SYNTHESISED);
  expect(await running()).toEqual([]);
  expect(await siteBucket()).toBeUndefined();
  expect(await awsJson(yard, 'cloudformation', 'describe-stacks', '--query=Stacks[].StackName')).toEqual([
    'CDKToolkit',
  ]);
});
