import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { startStackyard } from '../support/stackyard.ts';

const yard = await startStackyard('--no-boot');
afterAll(() => yard.dispose());

/** It expects one of everything. */
const STRANGER = `
Parameters:
  Network: {Type: AWS::EC2::VPC::Id, Description: "Where it\\nall goes"}
  Subnets: {Type: List<AWS::EC2::Subnet::Id>}
  Key: {Type: AWS::EC2::KeyPair::KeyName, Default: mykey}
  Image: {Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>, Default: /team/image}
  Launch: {Type: String}
  Nic: {Type: String}
  Table: {Type: String}
  Gateway: {Type: String}
  Zone: {Type: AWS::Route53::HostedZone::Id}
  Files: {Type: String}
  Eip: {Type: String}
  Nat: {Type: String}
  AdminPassword: {Type: String, NoEcho: true}
  Templates: {Type: String, Default: team-templates}
Resources:
  Group: {Type: AWS::EC2::SecurityGroup, Properties: {GroupDescription: web, VpcId: !Ref Network}}
  Server:
    Type: AWS::EC2::Instance
    Properties:
      ImageId: !Ref Image
      KeyName: !Ref Key
      IamInstanceProfile: team-servers
      SubnetId: !Select [1, !Ref Subnets]
      SecurityGroupIds: [!Ref Group, !ImportValue firewall-Web]
  Second:
    Type: AWS::EC2::Instance
    Properties: {ImageId: !GetAtt Lookup.Found, NetworkInterfaces: [{DeviceIndex: 0, NetworkInterfaceId: !Ref Nic}]}
  Fleet:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      MinSize: 1
      MaxSize: 1
      VPCZoneIdentifier: !Ref Subnets
      LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: 1}
      TargetGroupARNs: [!ImportValue edge-Pool]
      NotificationConfigurations: [{TopicARN: !ImportValue ops-Alerts, NotificationTypes: ['autoscaling:EC2_INSTANCE_LAUNCH']}]
  Rule:
    Type: AWS::ElasticLoadBalancingV2::ListenerRule
    Properties:
      ListenerArn: !ImportValue edge-Door
      Priority: 1
      Conditions: [{Field: path-pattern, Values: [/app]}]
      Actions: [{Type: forward, TargetGroupArn: !ImportValue edge-Pool}]
  Out:
    Type: AWS::EC2::Route
    Properties: {RouteTableId: !Ref Table, DestinationCidrBlock: 0.0.0.0/0, GatewayId: !Ref Gateway}
  Inward:
    Type: AWS::EC2::Route
    Properties: {RouteTableId: !Ref Table, DestinationCidrBlock: 192.168.0.0/16, NatGatewayId: !Ref Nat}
  Fixed: {Type: AWS::EC2::EIPAssociation, Properties: {AllocationId: !Ref Eip, InstanceId: !Ref Server}}
  User: {Type: AWS::IAM::User, Properties: {PermissionsBoundary: !Sub 'arn:aws:iam::\${AWS::AccountId}:policy/team/limits'}}
  Access: {Type: AWS::EFS::AccessPoint, Properties: {FileSystemId: !Ref Files}}
  Database:
    Type: AWS::RDS::DBInstance
    DeletionPolicy: Delete
    Properties:
      Engine: postgres
      DBInstanceClass: db.t3.micro
      AllocatedStorage: 20
      DBSubnetGroupName: team-databases
      MasterUsername: '{{resolve:secretsmanager:team/db:SecretString:username}}'
      MasterUserPassword: !Ref AdminPassword
  Name:
    Type: AWS::Route53::RecordSet
    Properties: {HostedZoneId: !Ref Zone, Name: www.team.org, Type: A, TTL: 60, ResourceRecords: [!GetAtt Server.PrivateIp]}
  Lookup: {Type: Custom::Lookup, Properties: {ServiceToken: !ImportValue tools-Lookup}}
  Child:
    Type: AWS::CloudFormation::Stack
    Properties: {TemplateURL: !Sub 'https://\${Templates}.s3.amazonaws.com/v2/parts/child.yaml'}
Outputs:
  Site: {Value: !Sub 'http://\${Server.PublicIp}/'}
  Manual: {Value: !Sub 'https://example.com/\${Server}'}
  Said: {Value: !GetAtt Child.Outputs.Said}
`;
const CHILD = `Resources: {Handle: {Type: AWS::CloudFormation::WaitConditionHandle}}\nOutputs: {Said: {Value: first}}`;
yard.write('repo/stranger.yaml', STRANGER);
yard.write('repo/parts/child.yaml', CHILD);

test("a stranger's template fails with a suggestion, and deploys with --assume, which lists each thing", async () => {
  expect(await yard.up('repo/stranger.yaml')).toMatchObject({ code: 1, advice: expect.stringContaining('`--assume`') });

  const { code, stderr, assumptions, outputs } = await yard.up('repo/stranger.yaml', '--assume');
  expect({ code, said: outputs.Said }, stderr).toEqual({ code: 0, said: 'first' });
  expect(assumptions).toEqual(
    expect.arrayContaining([
      'mykey is a key pair.',
      'team-servers is an instance profile with the role assumed.',
      'The parameter AdminPassword is a made-up secret.',
      'Lookup is a custom resource that succeeds and gives Found. Its provider does not run.',
      expect.stringMatching(/^firewall-Web is an export of sg-/),
    ]),
  );
  expect(stderr).toContain('assumed: mykey is a key pair.');
  expect(stderr).not.toContain('Madeup');
});

test('a second deployment replaces nothing, and the stack deletes', async () => {
  const { code, stderr } = await yard.up('repo/stranger.yaml', '--assume');
  expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringContaining('No updates') });
  expect(await yard.cli(['down', 'stranger'])).toMatchObject({ code: 0 });
});

test('what a template attaches itself to is made up, by --assume and by init', async () => {
  const names = 'Logs Fn Layer Queue Dead Pager Person Team Acl Front Tuning Vault'.split(' ');
  const policy = "{Statement: [{Effect: Deny, Principal: '*', Action: '*', Resource: '*'}]}";
  yard.write(
    'tenant.yaml',
    `Parameters: {${names.map((name) => `${name}: {Type: String}`).join(', ')}}
Resources:
  Stream: {Type: AWS::Logs::LogStream, Properties: {LogGroupName: !Ref Logs}}
  Grant: {Type: AWS::Lambda::Permission, Properties: {FunctionName: !Ref Fn, Action: 'lambda:InvokeFunction', Principal: sns.amazonaws.com}}
  Own:
    Type: AWS::Lambda::Function
    Properties:
      Runtime: python3.13
      Handler: index.h
      Code: {ZipFile: 'def h(e, c): pass'}
      Layers: [!Ref Layer]
      Role: !Sub 'arn:aws:iam::\${AWS::AccountId}:role/runner'
  Topic:
    Type: AWS::SNS::Topic
    Properties: {Subscription: [{Protocol: sqs, Endpoint: !Ref Queue}, {Protocol: email, Endpoint: !Ref Pager}]}
  Jobs: {Type: AWS::SQS::Queue, Properties: {RedrivePolicy: {deadLetterTargetArn: !Ref Dead, maxReceiveCount: 3}}}
  Uploads:
    Type: AWS::S3::Bucket
    Properties:
      NotificationConfiguration:
        QueueConfigurations: [{Event: 's3:ObjectCreated:*', Queue: !Sub 'arn:aws:sqs:us-east-1:\${AWS::AccountId}:uploads'}]
        TopicConfigurations: [{Event: 's3:ObjectRemoved:*', Topic: !ImportValue ops-Removals}]
  Joining: {Type: AWS::IAM::UserToGroupAddition, Properties: {GroupName: !Ref Team, Users: [!Ref Person]}}
  Entry:
    Type: AWS::EC2::NetworkAclEntry
    Properties: {NetworkAclId: !Ref Acl, RuleNumber: 100, Protocol: -1, RuleAction: deny, CidrBlock: 203.0.113.0/24}
  Launch: {Type: AWS::EC2::LaunchTemplate, Properties: {LaunchTemplateData: {ImageId: ami-0a1b2c3d, InstanceType: t3.micro}}}
  Fleet:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      MinSize: 1
      MaxSize: 1
      VPCZoneIdentifier: [!ImportValue net-Subnet]
      LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: 1}
      LoadBalancerNames: [!Ref Front]
  Database:
    Type: AWS::RDS::DBInstance
    DeletionPolicy: Delete
    Properties:
      Engine: postgres
      EngineVersion: '16'
      DBInstanceClass: db.t3.micro
      AllocatedStorage: 20
      DBSubnetGroupName: tenants
      DBParameterGroupName: !Ref Tuning
      MasterUsername: app
      ManageMasterUserPassword: true
  Guard: {Type: AWS::SecretsManager::ResourcePolicy, Properties: {SecretId: !Ref Vault, ResourcePolicy: ${policy}}}`,
  );
  const { code, stderr, assumptions } = await yard.up('tenant.yaml', '--assume');
  expect(code, stderr).toBe(0);
  expect(assumptions).toEqual(
    expect.arrayContaining([
      'uploads is a queue.',
      'assumedlogs is a log group.',
      'assumed is an IAM group.',
      'assumedtuning is an empty DB parameter group for postgres16.',
    ]),
  );
  expect(await yard.aws('lambda', 'invoke', '--function-name=assumedfn', 'result')).toMatchObject({
    stderr: expect.stringContaining('Stackyard has no code for it'),
  });
  expect(await yard.up('tenant.yaml', '--assume')).toMatchObject({ stderr: expect.stringContaining('No updates') });
  expect(await yard.cli(['down', 'tenant'])).toMatchObject({ code: 0 });

  expect(await yard.cli(['init', 'tenant.yaml', '--no-boot'])).toMatchObject({ code: 0 });
  const tested = await yard.cli(['test', 'tenant.yaml', '--no-boot']);
  expect(tested, tested.stdout + tested.stderr).toMatchObject({ code: 0 });
});

test('a mapping that is keyed by account says how to be that account', async () => {
  const Value = { 'Fn::FindInMap': ['Accounts', { Ref: 'AWS::AccountId' }, 'Stage'] };
  const file = yard.write('keyed.json', {
    Mappings: { Accounts: { 111122223333: { Stage: 'live' } } },
    Resources: { Stage: { Type: 'AWS::SSM::Parameter', Properties: { Type: 'String', Value } } },
  });
  expect((await yard.up(file, '--assume')).diagnosis[0].message).toContain('STACKYARD_ACCOUNT');
  const tested = await yard.cli(['test', file, '--no-boot'], {
    env: { ...yard.env, STACKYARD_ACCOUNT: '111122223333' },
  });
  expect(tested, tested.stdout + tested.stderr).toMatchObject({ code: 0 });
});

test("a slip in the template's own name fails with --assume too, and gets no suggestion", async () => {
  yard.write(
    'slip.yaml',
    `Resources:
  Key: {Type: AWS::EC2::KeyPair, Properties: {KeyName: deploy-key}}
  Box: {Type: AWS::EC2::Instance, DependsOn: Key, Properties: {ImageId: ami-0a1b2c3d, KeyName: deploy-kye}}`,
  );
  expect((await yard.up('slip.yaml')).advice).toBeUndefined();
  expect(await yard.up('slip.yaml', '--assume')).toMatchObject({
    code: 1,
    diagnosis: [{ resource: 'Box' }],
    stderr: expect.stringContaining(
      "deploy-kye was not assumed, because it looks like a slip for the template's own deploy-key.",
    ),
  });
});

test('init writes a file with which test passes, and never overwrites it', async () => {
  expect(await yard.cli(['init', 'repo/stranger.yaml', '--no-boot'])).toMatchObject({ code: 0 });
  const read = () => readFileSync(join(yard.folder, 'repo/stranger.test.yaml'), 'utf8');
  const text = read();
  expect(text).toMatch(/^ {2}# Where it all goes\n {2}Network: vpc-/m);
  const tested = await yard.cli(['test', 'repo/stranger.yaml', '--no-boot']);
  expect(tested, tested.stdout + tested.stderr).toMatchObject({ code: 0 });

  expect(await yard.cli(['init', 'repo/stranger.yaml'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('exists already'),
  });
  expect(read()).toBe(text);
});

test('init finds the sibling that exports an import, and checks each URL that is served', async () => {
  yard.write(
    'team/network.yaml',
    "Resources: {Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16}}}\nOutputs: {Vpc: {Value: !Ref Vpc, Export: {Name: !Sub '${AWS::StackName}-Vpc'}}}",
  );
  yard.write(
    'team/web.yaml',
    `Resources:
  Group: {Type: AWS::EC2::SecurityGroup, Properties: {GroupDescription: web, VpcId: !ImportValue shared-Vpc}}
  Address: {Type: AWS::EC2::EIP}
Outputs:
  Site: {Value: !Sub 'http://\${Address}:8080/'}
  Manual: {Value: !Sub 'https://example.com/\${Address}'}`,
  );
  expect(await yard.cli(['init', 'team/web.yaml'])).toMatchObject({ code: 0 });
  const { parse } = await import('yaml');
  expect(parse(readFileSync(join(yard.folder, 'team/web.test.yaml'), 'utf8'))).toEqual({
    needs: [{ template: 'network.yaml', name: 'shared' }],
    http: [{ output: 'Site' }],
  });
});

test('without --region, the region is the one that the template is written for', async () => {
  yard.write(
    'tokyo.yaml',
    'Resources: {Disk: {Type: AWS::EC2::Volume, Properties: {Size: 1, AvailabilityZone: ap-northeast-1c}}}',
  );
  const assumption = 'The region is ap-northeast-1, because the template cannot work in us-east-1.';
  expect(await yard.up('tokyo.yaml', '--assume')).toMatchObject({ code: 0, assumptions: [assumption] });
  expect(await yard.up('tokyo.yaml', '--assume', '--region', 'us-east-1')).toMatchObject({ code: 1 });
  expect(await yard.cli(['test', 'tokyo.yaml', '--assume', '--no-boot'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(assumption),
  });
});

test("an include comes from a local path, and with --assume from the repository's copy of a file in S3", async () => {
  const include = (Location) => ({ 'Fn::Transform': { Name: 'AWS::Include', Parameters: { Location } } });
  yard.write(
    'repo/parts/box.yaml',
    'Box: {Type: AWS::EC2::Instance, Properties: {ImageId: ami-0a1b2c3d, KeyName: ops}}',
  );
  yard.write('repo/parts/outputs.yaml', 'Id: {Value: {Ref: Box}}');
  const template = { Resources: include('s3://snippets/v1/parts/box.yaml'), Outputs: include('parts/outputs.yaml') };
  yard.write('repo/includes.json', JSON.stringify(template));
  const { outputs, stderr } = await yard.up('repo/includes.json', '--assume');
  expect(outputs, stderr).toEqual({ Id: expect.stringMatching(/^i-/) });
});

test('what is made up leaves room for what the template adds, and EC2 follows a parameter to its image', async () => {
  yard.write(
    'additions.yaml',
    `Parameters: {Vpc: {Type: AWS::EC2::VPC::Id}, Subnet: {Type: AWS::EC2::Subnet::Id}, FileSystemId: {Type: String}}
Resources:
  Table: {Type: AWS::EC2::RouteTable, Properties: {VpcId: !Ref Vpc}}
  Link: {Type: AWS::EC2::SubnetRouteTableAssociation, Properties: {RouteTableId: !Ref Table, SubnetId: !Ref Subnet}}
  Group: {Type: AWS::EC2::SecurityGroup, Properties: {GroupDescription: files, VpcId: !Ref Vpc}}
  Target:
    Type: AWS::EFS::MountTarget
    Properties: {FileSystemId: !Ref FileSystemId, SubnetId: !Ref Subnet, SecurityGroups: [!Ref Group]}
  Launch: {Type: AWS::EC2::LaunchTemplate, Properties: {LaunchTemplateData: {ImageId: 'resolve:ssm:/golden/image'}}}
  Box:
    Type: AWS::EC2::Instance
    Properties: {SubnetId: !Ref Subnet, LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: 1}}`,
  );
  const { code, stderr } = await yard.up('additions.yaml', '--assume');
  expect(code, stderr).toBe(0);
  expect(stderr).toContain('/golden/image is an SSM parameter that holds ami-');
});
