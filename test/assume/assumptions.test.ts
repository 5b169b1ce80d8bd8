import { describe, expect, test } from 'vitest';
import { readPublicKey } from '../../src/aws/ec2/key-material.ts';
import { emptyAccount } from '../../src/operations/assume/account.ts';
import { assumptionsFor } from '../../src/operations/assume/assumptions.ts';

function assume(template, { account = {}, children = {}, boot = false } = {}) {
  const texts = { '/t/main.yaml': template, ...children };
  const subject = { file: '/t/main.yaml', texts, stackName: 'app', region: 'us-east-1', parameters: {}, boot };
  const { parameters, given, withheld } = assumptionsFor(subject, { ...emptyAccount(), ...account });
  const names = Object.values(given).flatMap((items) => items.map(({ name }) => name));
  return { values: Object.fromEntries(parameters.map(({ name, value }) => [name, value])), given, withheld, names };
}

const TOPIC = 'Resources: {Topic: {Type: AWS::SNS::Topic}}';
const instance = (properties) => `Box: {Type: AWS::EC2::Instance, Properties: {ImageId: ami-0a1b2c3d, ${properties}}}`;

describe('a parameter', () => {
  test.each([
    ['{Type: Number, MinValue: 5}', /^5$/],
    ['{Type: String, AllowedValues: [small, large]}', /^small$/],
    ["{Type: String, AllowedPattern: '[A-Z]{3}-\\d\\d'}", /^[A-Z]{3}-\d\d$/],
    ["{Type: String, AllowedPattern: '(?=.*\\d)[a-f\\d]{40}'}", /^[a-f\d]{40}$/],
    ["{Type: String, AllowedPattern: '^vpc-[0-9a-f]+$'}", /^vpc-[\da-f]{17}$/],
    ['{Type: String, NoEcho: true, MinLength: 30}', /^\w{30}$/],
    ['{Type: List<AWS::EC2::AvailabilityZone::Name>}', /^us-east-1a,us-east-1b,us-east-1c$/],
    ['{Type: AWS::EC2::VPC::Id, Default: vpc-xxxxxxxx}', /^vpc-[\da-f]{17}$/],
  ])('declared as %s gets a value that fits', (declaration, expected) => {
    expect(assume(`Parameters: {P: ${declaration}}\n${TOPIC}`).values.P).toMatch(expected);
  });

  test.each([
    ['SubnetId: !Ref P', /^subnet-/],
    ["SubnetId: !Select [3, !Split [',', !Ref P]]", /^(subnet-\w+,){3}subnet-\w+$/],
    ['InstanceType: !FindInMap [Sizes, !Ref P, Type]', /^test$/],
    ['LaunchTemplate: {LaunchTemplateId: lt-0a, Version: !Ref P}', /^1$/],
    ['Monitoring: !Ref P', /^false$/],
  ])('used as %s gets a value that suits the place', (use, expected) => {
    const head = 'Parameters: {P: {Type: String}}\nMappings: {Sizes: {test: {Type: t3.micro}}}';
    expect(assume(`${head}\nResources: {${instance(use)}}`).values.P).toMatch(expected);
  });

  test('that is an instance type suits the image', () => {
    const image = '{{resolve:ssm:/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-arm64}}';
    const box = `{Type: AWS::EC2::Instance, Properties: {ImageId: '${image}', InstanceType: !Ref InstanceType}}`;
    const { values } = assume(`Parameters: {InstanceType: {Type: String}}\nResources: {Box: ${box}}`);
    expect(values).toEqual({ InstanceType: 't4g.micro' });
  });

  test('keeps a default that can work, and stays empty where that means none', () => {
    const { values, given } = assume(`
Parameters:
  Key: {Type: String, Default: mykey}
  Subnet: {Type: String, Default: subnet-0a1b2c3d}
  Label: {Type: String, Default: vpc-a}
  Profile: {Type: String}
Conditions:
  HasProfile: !Not [!Equals [!Ref Profile, '']]
Resources:
  ${instance('KeyName: !Ref Key, SubnetId: !Ref Subnet, IamInstanceProfile: !If [HasProfile, !Ref Profile, !Ref AWS::NoValue]')}`);
    expect(values).toEqual({ Profile: '' });
    expect(given.vpcs).not.toMatchObject([{ name: 'vpc-a' }]);
    expect(given).toMatchObject({ keyPairs: [{ name: 'mykey' }], subnets: [{ name: 'subnet-0a1b2c3d' }], roles: [] });
  });

  test("is changed until the template's Rules accept it", () => {
    const { values } = assume(`
Parameters:
  Licence: {Type: String, Default: 'no', AllowedValues: ['no', 'yes']}
Rules:
  Accepted: {Assertions: [{Assert: !Equals [!Ref Licence, 'yes']}]}
${TOPIC}`);
    expect(values).toEqual({ Licence: 'yes' });
  });
});

test('the network fits the zone and the address that an instance asks for', () => {
  const { given } = assume(`
Parameters: {Subnet: {Type: String}}
Resources:
  ${instance('SubnetId: !Ref Subnet, AvailabilityZone: us-east-1d, PrivateIpAddress: 172.20.5.9')}`);
  expect(given).toMatchObject({
    vpcs: [{ cidr: '172.20.0.0/16' }],
    subnets: [{ vpc: given.vpcs[0].name, zone: 'us-east-1d', cidr: '172.20.5.0/24' }],
  });
});

test('what is made up joins the VPC that a real export names', () => {
  const account = { exports: new Map([['net-Vpc', 'vpc-0a']]), has: (_, name) => name === 'vpc-0a' };
  const { given } = assume(
    `Resources:
  Group: {Type: AWS::EC2::SecurityGroup, Properties: {GroupDescription: g, VpcId: !ImportValue net-Vpc}}
  ${instance('SubnetId: !ImportValue other-Subnet')}`,
    { account },
  );
  expect(given).toMatchObject({ vpcs: [], subnets: [{ vpc: 'vpc-0a' }], exports: [{ name: 'other-Subnet' }] });
});

describe("the template's own fault is no prerequisite", () => {
  const OWN = `
  WebProfile: {Type: AWS::IAM::InstanceProfile, Properties: {InstanceProfileName: web-servers, Roles: []}}
  Colour: {Type: AWS::SSM::Parameter, Properties: {Name: /app/colour, Type: String, Value: red}}`;

  test.each([
    ['IamInstanceProfile: web-servers', undefined],
    ['IamInstanceProfile: web-srevers', "a slip for the template's own web-servers"],
    ['IamInstanceProfile: WebProfile', 'It may lack a Ref'],
    ['IamInstanceProfile: WebProfil', "a slip for the template's own WebProfile"],
    ["KeyName: '${Key}'", 'it lacks an Fn::Sub'],
    ["InstanceType: '{{resolve:ssm:/app/color}}'", "a slip for the template's own /app/colour"],
    ['InstanceType: !ImportValue app-Sise', "a slip for the template's own app-Size"],
    ['InstanceType: !ImportValue net-Size', 'the stack net is here, and does not export it'],
  ])('%s', (use, reason) => {
    const outputs = "Outputs: {Size: {Value: x, Export: {Name: !Sub '${AWS::StackName}-Size'}}}";
    const template = `Resources:${OWN}\n  ${instance(use)}\n${outputs}`;
    const { names, withheld } = assume(template, { account: { exporters: ['net'] } });
    expect(names).toEqual([]);
    expect(withheld).toEqual(reason ? [expect.stringContaining(reason)] : []);
  });

  test.each([
    ['/app/web', []],
    ['/app/wbe', [expect.stringContaining("a slip for the template's own /app/web")]],
    ['/aws/lambda/worker', []],
  ])('nor is the log group %s', (name, reasons) => {
    const { names, withheld } = assume(`Resources:
  Group: {Type: AWS::Logs::LogGroup, Properties: {LogGroupName: /app/web}}
  Stream: {Type: AWS::Logs::LogStream, Properties: {LogGroupName: ${name}}}`);
    expect({ names, withheld }).toEqual({ names: [], withheld: reasons });
  });

  test('nor is what another template of the family creates', () => {
    const children = { '/t/child.yaml': `Resources:${OWN}` };
    const parent = `Resources:
  Child: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: child.yaml}}
  ${instance('IamInstanceProfile: web-servers')}`;
    expect(assume(parent, { children }).names).toEqual([]);
  });

  const PROVIDED = `
Resources:
  Provider:
    Type: AWS::Lambda::Function
    Properties:
      Role: arn:aws:iam::111122223333:role/r
      Runtime: python3.12
      Handler: index.handler
      Code:
        ZipFile: |
          import cfnresponse
          def handler(event, context):
              cfnresponse.send(event, context, cfnresponse.SUCCESS, {'Size': 'big'})
  Lookup: {Type: Custom::Lookup, Properties: {ServiceToken: !GetAtt Provider.Arn}}
  Foreign: {Type: Custom::Lookup, Properties: {ServiceToken: !ImportValue tools-Lookup}}
Outputs:
  Right: {Value: !GetAtt Lookup.Size}
  Wrong: {Value: !GetAtt Lookup.Sise}`;

  test('nor an attribute that the provider never sends', () => {
    expect(Object.keys(assume(PROVIDED).given.customResources[0].attributes)).toEqual(['Size']);
  });

  test('nor the answer of a provider that has no handler', () => {
    const { given, withheld } = assume(PROVIDED.replace('def handler', 'def main'));
    expect(given.customResources).toMatchObject([{ name: 'Foreign' }]);
    expect(withheld).toEqual([expect.stringContaining('Lookup was not answered, because Provider fails on AWS.')]);
  });

  test("and where guests boot, only another stack's provider is answered for", () => {
    expect(assume(PROVIDED, { boot: true }).given.customResources).toMatchObject([{ name: 'Foreign' }]);
  });
});

describe('a template with a transform', () => {
  const include = (Location) => `Fn::Transform: {Name: AWS::Include, Parameters: {Location: ${Location}}}`;

  test('is read with the files that it includes', () => {
    const { values, names } = assume(`Parameters: {P: {Type: String}}\nResources: {${include('part.yaml')}}`, {
      children: { '/t/part.yaml': instance('KeyName: ops, SubnetId: !Ref P') },
    });
    expect(values.P).toMatch(/^subnet-/);
    expect(names).toEqual(expect.arrayContaining(['ops', values.P]));
  });

  test.each([
    ['an include that cannot be read', `Mappings: {${include('s3://far/map.yaml')}}`, '!FindInMap [Far, a, b]', ''],
    ['a macro in a value', '', "!Join ['', [t3., {Fn::Transform: {Name: Size}}]]", ''],
    ['a macro for the whole', 'Transform: Copies', '!Ref Added', ', Odd: {Type: AWS::SQS::Queue, Copies: 3}'],
  ])('is read around %s', (_, head, type, more) => {
    const box = instance(`KeyName: ops, SubnetId: !ImportValue net-Subnet, InstanceType: ${type}`);
    expect(assume(`${head}\nResources: {${box}${more}}`).names).toEqual(expect.arrayContaining(['ops', 'net-Subnet']));
  });
});

describe('a value for one property', () => {
  const using = (type, properties, parameter = '') =>
    assume(
      `Parameters: {P: {Type: String${parameter}}}\nResources: {R: {Type: AWS::${type}, Properties: {${properties}}}}`,
    );

  test.each([
    ['EC2::Subnet', 'AvailabilityZoneId: !Ref P', /^use1-az\d$/],
    ['EC2::Volume', 'SnapshotId: !Ref P', /^snap-/],
    ['EC2::Volume', 'VolumeType: !Ref P', /^gp3$/],
    ['EC2::SecurityGroupIngress', "CidrIpv6: !Sub '${P}/128'", /^2001:db8:/],
    ['IAM::Role', 'Path: !Ref P', /^\/$/],
    ['Route53::RecordSet', 'HostedZoneName: !Ref P', /\.com\.$/],
    ['RDS::DBInstance', 'Engine: postgres, EngineVersion: !Ref P', /^(1[7-9]|2\d)\.\d+/],
    ['Events::Rule', 'ScheduleExpression: !Ref P', /^rate\(/],
  ])('suits %s with %s', (type, properties, expected) => {
    expect(using(type, properties).values.P).toMatch(expected);
  });

  test('is a public key that EC2 takes', async () => {
    const { P } = using('EC2::KeyPair', 'PublicKeyMaterial: !Ref P').values;
    expect(await readPublicKey(P)).toMatchObject({ publicKey: P });
  });

  test.each([
    ['EC2::Instance', 'SubnetId: !Ref P', 'CHANGE_ME', /^subnet-/],
    ['EC2::SecurityGroupIngress', 'CidrIp: !Ref P', 'a.b.c.d/32', /^0\.0\.0\.0\/0$/],
    ['Lambda::Function', 'Role: !Ref P', 'arn:aws:iam::999988887777:role/theirs', /:123456789012:role/],
  ])('replaces a default that %s refuses', (type, properties, value, expected) => {
    expect(using(type, properties, `, Default: '${value}'`).values.P).toMatch(expected);
  });

  test("that is a secret's ARN names a secret", () => {
    const { values, given } = using('SecretsManager::ResourcePolicy', 'SecretArn: !Ref P');
    expect(given.secrets).toMatchObject([{ name: values.P.split(':').at(-1) }]);
  });
});
