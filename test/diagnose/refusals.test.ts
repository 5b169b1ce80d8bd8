import { afterAll, beforeAll, expect, test } from 'vitest';
import { refusedProperty } from '../../src/engine/execution/refused-property.ts';
import { startStackyard } from '../support/stackyard.ts';

const RULES = [
  { IpProtocol: 'tcp', FromPort: 80, CidrIp: '10.0.0.0/8' },
  { IpProtocol: 'tcp', FromPort: 80, CidrIp: '10.0.0.0/88' },
];

test.each([
  ["The CIDR '10.0.0.0/88' is invalid.", ['Rules', 1, 'CidrIp']],
  ['CIDR block 10.0.0.0/8 is too large', ['Rules', 0, 'CidrIp']],
  ['Value (80) for parameter fromPort is invalid.', ['Rules']],
  ['Invalid value for the visibility timeout.', ['VisibilityTimeout']],
  ['The group web cannot be made, and Name is why.', ['Name']],
  ['Name resolution for the web failed.', undefined],
])('%j points at %j', (message, path) => {
  const properties = { Name: 'web', VisibilityTimeout: 99_999, Rules: RULES };
  expect(refusedProperty(message, properties)).toEqual(path ? ['Properties', ...path] : []);
});

let yard;
beforeAll(async () => {
  yard = await startStackyard('--no-boot');
});
afterAll(() => yard.dispose());

async function failureOf(name, Type, Properties) {
  const template = { Resources: { Thing: { Type, Properties } } };
  const { diagnosis, stderr } = await yard.up(yard.write(`${name}.json`, template));
  const line = JSON.stringify(template, null, 2).split('\n')[diagnosis[0].line - 1];
  return { ...diagnosis[0], line, stderr };
}

test.concurrent.each([
  ['CidrBlock', 'AWS::EC2::VPC', { EnableDnsSupport: true, CidrBlock: '10.0.0.0/8' }],
  ['VisibilityTimeout', 'AWS::SQS::Queue', { DelaySeconds: 5, VisibilityTimeout: 99_999 }],
  ['BucketName', 'AWS::S3::Bucket', { Tags: [], BucketName: 'Not_A_Bucket' }],
  ['KeyName', 'AWS::EC2::Instance', { ImageId: 'ami-12345678', KeyName: 'missing' }],
  ['Roles', 'AWS::IAM::InstanceProfile', { Path: '/', Roles: ['no-such-role'] }],
])('a refused %s is pointed at', async (property, type, properties) => {
  const { line } = await failureOf(property, type, properties);
  expect(line).toMatch(property === 'Roles' ? /Roles|no-such-role/ : `"${property}"`);
});

test("a limit of ours is not given as AWS's words", async () => {
  const failure = await failureOf('ours', 'AWS::EC2::VPC', { Ipv4IpamPoolId: 'ipam-pool-1', Ipv4NetmaskLength: 16 });
  expect(failure).toMatchObject({ cause: 'unsupported', message: expect.stringContaining('Stackyard has no IPAM') });
  expect(failure.reason).toBeUndefined();
  expect(failure.stderr).not.toContain('AWS would say');
});
