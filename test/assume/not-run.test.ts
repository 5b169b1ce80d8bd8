import { EC2 } from '@aws-sdk/client-ec2';
import { afterAll, expect, test } from 'vitest';
import { startStackyard } from '../support/stackyard.ts';

// What stands in for the parts of a template that do not really run here, and what is said of them.

const yard = await startStackyard('--no-boot');
afterAll(() => yard.dispose());

const WAITING = 'CreationPolicy: {ResourceSignal: {Timeout: PT1H}}';
const booting = (script, rest = '') =>
  `{Type: AWS::EC2::Instance, ${rest} Properties: {ImageId: ami-0a1b2c3d, UserData: !Base64 "#!/bin/bash\\n${script}"}}`;

test('signals are assumed from a document and a downloaded script, and Windows is a record', async () => {
  yard.write(
    'download.yaml',
    `Resources:
  Box: ${booting('curl -fsS https://example.com/setup.sh | bash', `${WAITING},`)}
  Desktop:
    Type: AWS::EC2::Instance
    Properties: {ImageId: '{{resolve:ssm:/aws/service/ami-windows-latest/Windows_Server-2022-English-Full-Base}}'}`,
  );
  yard.write(
    'document.yaml',
    `Resources:
  Box: {Type: AWS::EC2::Instance, ${WAITING}, Properties: {ImageId: ami-0a1b2c3d}}
  Steps:
    Type: AWS::SSM::Document
    Properties:
      DocumentType: Command
      Content:
        schemaVersion: '2.2'
        mainSteps:
          - {name: signal, action: 'aws:runShellScript', inputs: {runCommand: [!Sub 'cfn-signal --stack \${AWS::StackName} --resource Box']}}`,
  );
  for (const file of ['download.yaml', 'document.yaml']) expect(await yard.up(file)).toMatchObject({ code: 0 });
});

test('a signal that no guest would send is not waited for, nor assumed', async () => {
  yard.write('silent.yaml', `Resources:\n  Box: ${booting('yum install -y httpd', `${WAITING},`)}`);
  expect(await yard.up('silent.yaml', '--assume')).toMatchObject({
    code: 1,
    diagnosis: [{ resource: 'Box' }],
    stderr: expect.stringContaining('Nothing in the template would signal Box'),
  });
});

test("recorded types' attributes serve the real resources that use them", async () => {
  yard.write(
    'recorded.yaml',
    `Resources:
  Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16}}
  Subnet: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref Vpc, CidrBlock: 10.0.1.0/24, AvailabilityZone: us-east-1c}}
  Cluster: {Type: AWS::EKS::Cluster, Properties: {RoleArn: 'arn:aws:iam::111122223333:role/eks', ResourcesVpcConfig: {SubnetIds: [!Ref Subnet]}}}
  Box:
    Type: AWS::EC2::Instance
    Properties: {ImageId: ami-0a1b2c3d, SubnetId: !Ref Subnet, SecurityGroupIds: [!GetAtt Cluster.ClusterSecurityGroupId]}
  Wall:
    Type: AWS::NetworkFirewall::Firewall
    Properties:
      FirewallName: wall
      FirewallPolicyArn: arn:aws:network-firewall:us-east-1:111122223333:firewall-policy/p
      VpcId: !Ref Vpc
      SubnetMappings: [{SubnetId: !Ref Subnet}]
  Shared:
    Type: AWS::EC2::VPCEndpointService
    Properties: {GatewayLoadBalancerArns: ['arn:aws:elasticloadbalancing:us-east-1:111122223333:loadbalancer/gwy/g/1']}
  Aurora:
    Type: AWS::RDS::DBCluster
    DeletionPolicy: Delete
    Properties: {Engine: aurora-postgresql, MasterUsername: boss, ManageMasterUserPassword: true}
  User:
    Type: AWS::SSM::Parameter
    Properties: {Type: String, Value: !Sub '{{resolve:secretsmanager:\${Aurora.MasterUserSecret.SecretArn}:SecretString:username}}'}
Outputs:
  Endpoint: {Value: !Select [0, !GetAtt Wall.EndpointIds]}
  Port: {Value: !GetAtt Aurora.Endpoint.Port}`,
  );
  const { outputs, stderr } = await yard.up('recorded.yaml');
  expect(outputs, stderr).toEqual({ Endpoint: expect.stringMatching(/^us-east-1c:vpce-[\da-f]{17}$/), Port: '5432' });
  const ec2 = new EC2(yard.settings());
  const made = async () => [
    ...(await ec2.describeVpcEndpoints({})).VpcEndpoints.map(({ VpcEndpointId }) => `us-east-1c:${VpcEndpointId}`),
    ...(await ec2.describeVpcEndpointServiceConfigurations({})).ServiceConfigurations.map((each) => each.ServiceName),
  ];
  expect(await made()).toEqual([outputs.Endpoint, expect.stringMatching(/^com.amazonaws.vpce.us-east-1.vpce-svc-/)]);
  expect(await yard.cli(['down', 'recorded'])).toMatchObject({ code: 0 });
  expect(await made()).toEqual([]);
});

test('check says what will not really run, and what needs the internet', async () => {
  yard.write(
    'limits.yaml',
    `Resources:
  Cluster: {Type: AWS::ECS::Cluster}
  Box:
    Type: AWS::EC2::Instance
    Properties:
      ImageId: '{{resolve:ssm:/aws/service/ami-windows-latest/Windows_Server-2022-English-Full-Base}}'
      InstanceType: g5.xlarge
      UserData: !Base64 |
        #!/bin/bash
        curl -O 'https://me:barley@example.com/app.tgz?token=barley'
        curl http://localhost/ready
        curl -O https://awscli.amazonaws.com/awscli-exe-linux-x86_64.zip
        pip3 install flask
        docker run -d --pull never app
        docker compose up --pull=never
        docker run -d --pull always app`,
  );
  const { code, stdout } = await yard.cli(['check', 'limits.yaml']);
  expect([code, ...stdout.split('\n').filter((line) => line.includes(': note: '))]).toEqual([
    0,
    'limits.yaml:2: note: AWS::ECS::Cluster is only recorded: it is checked, and does nothing.',
    'limits.yaml:6: note: Windows does not boot here. With --no-boot its instance is a record.',
    'limits.yaml:7: note: g5.xlarge has no accelerator here.',
    'limits.yaml:10: note: This needs the internet or a --mirror, for example.com/app.tgz.',
    'limits.yaml:13: note: This needs the internet, for PyPI.',
    'limits.yaml:16: note: This needs the internet, for a container registry.',
  ]);
});

test('a subnet without IPv4 is our limit', async () => {
  const Properties = { VpcId: { Ref: 'Vpc' }, Ipv6Native: true, Ipv6CidrBlock: '2001:db8::/64' };
  const Vpc = { Type: 'AWS::EC2::VPC', Properties: { CidrBlock: '10.0.0.0/16' } };
  yard.write('six.json', { Resources: { Vpc, Subnet: { Type: 'AWS::EC2::Subnet', Properties } } });
  expect((await yard.up('six.json')).diagnosis).toMatchObject([{ cause: 'unsupported' }]);
});
