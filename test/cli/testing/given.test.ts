import {
  DescribeRouteTablesCommand,
  DescribeSubnetsCommand,
  DescribeVpcsCommand,
  EC2Client,
} from '@aws-sdk/client-ec2';
import { ListObjectsV2Command, S3Client } from '@aws-sdk/client-s3';
import { GetParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startStackyard } from '../../support/stackyard.ts';

// The tests follow on from one another.

const GIVEN = `
vpcs:
  vpc-0a1: {cidr: 10.20.0.0/16}
subnets:
  subnet-0a: {vpc: vpc-0a1, public: true}
  subnet-0b: {vpc: vpc-0a1, public: true, cidr: 10.20.255.0/24}
  subnet-0c: {vpc: vpc-0a1, nat: true, routeTable: rtb-0c}
securityGroups:
  sg-01: {vpc: vpc-0a1, ingress: [{port: 80-81, from: sg-02}]}
  sg-02: {vpc: vpc-0a1, name: balancer}
keyPairs: {deploy: }
ssmParameters: {/app/colour: blue}
secrets: {db: {password: hunter2-hunter2}}
exports: {network-subnet: subnet-0a}
buckets:
  artifacts: {public: true, objects: {note.txt: café, site: {folder: site}, child.yaml: {file: child.yaml}}}
customResources:
  Lookup: {physicalId: found-1, attributes: {Version: 1.10}}
  Child/Lookup: {physicalId: found-2}
`;

const LOOKUP = `{Type: Custom::Lookup, Properties: {ServiceToken: "arn:aws:lambda:us-east-1:123456789012:function:f"}}`;

const TEMPLATE = `
Parameters:
  Colour: {Type: AWS::SSM::Parameter::Value<String>, Default: /app/colour}
  Key: {Type: AWS::EC2::KeyPair::KeyName, Default: deploy}
Resources:
  Lookup: ${LOOKUP}
  Child: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: "https://artifacts.s3.amazonaws.com/child.yaml"}}
  Copy: {Type: AWS::SSM::Parameter, Properties: {Name: copy, Type: String, Value: "{{resolve:secretsmanager:db:SecretString:password}}"}}
  Server:
    Type: AWS::EC2::Instance
    Properties: {ImageId: ami-12345678, KeyName: !Ref Key, SubnetId: !ImportValue network-subnet, SecurityGroupIds: [sg-01]}
Outputs:
  All: {Value: !Sub "\${Colour} \${Lookup} \${Lookup.Version} \${Child.Outputs.Id} \${Server.PrivateIp}"}
`;

let yard;
let ec2;
beforeAll(async () => {
  yard = await startStackyard('--no-boot');
  ec2 = new EC2Client(yard.settings());
  yard.write('account/given.yaml', GIVEN);
  yard.write('account/site/css/é.css', 'body {}');
  yard.write('account/child.yaml', `Resources: {Lookup: ${LOOKUP}}\nOutputs: {Id: {Value: !Ref Lookup}}`);
  yard.write('app.yaml', TEMPLATE);
});
afterAll(() => yard.dispose());

const upWith = (given, ...flags) => yard.cli(['up', 'app.yaml', '--given', yard.write('other.yaml', given), ...flags]);
const parameter = async (Name) =>
  (await new SSMClient(yard.settings()).send(new GetParameterCommand({ Name }))).Parameter;
const account = async () => ({
  subnets: (await ec2.send(new DescribeSubnetsCommand({}))).Subnets,
  tables: (await ec2.send(new DescribeRouteTablesCommand({}))).RouteTables,
  vpcs: (await ec2.send(new DescribeVpcsCommand({}))).Vpcs,
  colour: await parameter('/app/colour'),
  objects: (await new S3Client(yard.settings()).send(new ListObjectsV2Command({ Bucket: 'artifacts' }))).Contents,
});

test('a template finds all that it was given, under the real ids', async () => {
  const result = await yard.up('app.yaml', '--given', 'account/given.yaml');
  expect(result.outputs, result.stderr).toEqual({ All: 'blue found-1 1.10 found-2 10.20.254.254' });
  expect(result.warnings).toContain('Lookup: Its provider did not run: its id and attributes were given.');
  expect((await parameter('copy')).Value).toBe('hunter2-hunter2');
  const { subnets, tables, objects } = await account();
  expect(subnets.filter(({ VpcId }) => VpcId === 'vpc-0a1')).toMatchObject([
    { SubnetId: 'subnet-0b', AvailabilityZone: 'us-east-1a', MapPublicIpOnLaunch: true },
    { SubnetId: 'subnet-0a', AvailabilityZone: 'us-east-1b', MapPublicIpOnLaunch: true },
    { SubnetId: 'subnet-0c', AvailabilityZone: 'us-east-1a', MapPublicIpOnLaunch: false },
  ]);
  expect(tables.find(({ RouteTableId }) => RouteTableId === 'rtb-0c').Routes[1]).toMatchObject({
    NatGatewayId: expect.stringMatching(/^nat-/),
    State: 'active',
  });
  expect(objects.map(({ Key }) => Key)).toEqual(['child.yaml', 'note.txt', 'site/css/é.css']);
  expect(await (await fetch(`${yard.env.AWS_ENDPOINT_URL}/artifacts/note.txt`)).text()).toBe('café');
});

test('the same givens again, here from a checks file, change nothing', async () => {
  const before = await account();
  yard.write('account/app.test.yaml', 'given: given.yaml\noutputs: {All: x}');
  const result = await yard.up('app.yaml', '--given', 'account/app.test.yaml');
  expect(result).toMatchObject({ code: 0, stderr: expect.stringContaining('No updates') });
  expect(await account()).toEqual(before);
});

test.each([
  ['subnets: {subnet-0a: {vpc: vpc-0a1}}', 'a default route to an internet gateway and not to nowhere'],
  ['subnets: {subnet-0f: {vpc: vpc-0f, cidr: 10.9.0.0/24}}', 'lies within its VPC, which is 10.0.0.0/16'],
  ['securityGroups: {sg-01: {vpc: vpc-0a1, ingress: [{port: 22, from: 0.0.0.0/0}]}}', 'no rule for ingress tcp 22'],
  ['ssmParameters: {/new: x, /app/colour: red}', 'another value'],
  ['secrets: {db: other-password}', 'another value'],
  ['exports: {network-subnet: subnet-0b}', 'in use by app'],
  ['buckets: {artifacts: {public: true, objects: {new.txt: x, note.txt: tea}}}', 'other contents'],
])('%s is refused with its line, and none of the file is supplied', async (given, problem) => {
  const before = await account();
  const result = await upWith(`vpcs: {vpc-0f: }\n${given}`);
  expect(result.code).toBe(1);
  expect(result.stderr).toMatch(new RegExp(`^stackyard: other.yaml:2: \\S+ cannot be given. .*${problem}`));
  expect(result.stderr).not.toMatch(/hunter2|other-password/);
  expect(await account()).toEqual(before);
  await expect(parameter('/new')).rejects.toThrow();
});

test("another stack's custom resources stay unsupported, and an attribute that was not given fails", async () => {
  yard.write('custom.yaml', `Resources: {Lookup: ${LOOKUP}}\nOutputs: {Value: {Value: !GetAtt Lookup.Version}}`);
  expect((await yard.up('custom.yaml')).diagnosis).toMatchObject([{ resource: 'Lookup', cause: 'unsupported' }]);
  const result = await yard.up('custom.yaml', '--given', yard.write('bare.yaml', 'customResources: {Lookup: }'));
  expect(result).toMatchObject({ code: 1, diagnosis: [{ message: expect.stringContaining('Version') }] });
});
