import { EC2 } from '@aws-sdk/client-ec2';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startStackyard } from '../support/stackyard.ts';

const PORT = 18081;

// Nothing here has a DependsOn: the instance and the route must wait for their network by themselves.
const TEMPLATE = `
Parameters:
  Word: { Type: String }
Resources:
  Vpc: { Type: AWS::EC2::VPC, Properties: { CidrBlock: 10.9.0.0/16, EnableDnsHostnames: true } }
  Subnet: { Type: AWS::EC2::Subnet, Properties: { VpcId: !Ref Vpc, CidrBlock: 10.9.1.0/24, MapPublicIpOnLaunch: true } }
  Gateway: { Type: AWS::EC2::InternetGateway }
  Attachment: { Type: AWS::EC2::VPCGatewayAttachment, Properties: { VpcId: !Ref Vpc, InternetGatewayId: !Ref Gateway } }
  Table: { Type: AWS::EC2::RouteTable, Properties: { VpcId: !Ref Vpc } }
  Route:
    Type: AWS::EC2::Route
    Properties: { RouteTableId: !Ref Table, DestinationCidrBlock: 0.0.0.0/0, GatewayId: !Ref Gateway }
  Association:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Properties: { RouteTableId: !Ref Table, SubnetId: !Ref Subnet }
  Server:
    Type: AWS::EC2::Instance
    CreationPolicy: { ResourceSignal: { Timeout: PT2M } }
    Properties:
      ImageId: ami-12345678
      SubnetId: !Ref Subnet
      UserData:
        Fn::Base64: !Sub |
          #!/bin/bash -e
          echo "user data says \${Word}" | tee -a /srv/runs
          systemd-run python3 -m http.server ${PORT} --directory /srv
          /opt/aws/bin/cfn-signal --stack \${AWS::StackName} --resource Server --region \${AWS::Region}
  Address: { Type: AWS::EC2::EIP, Properties: { InstanceId: !Ref Server } }
Outputs:
  Id: { Value: !Ref Server }
  Group: { Value: !GetAtt Vpc.DefaultSecurityGroup }
  Address: { Value: !Ref Address }
`;

test('an instance in its own VPC opens a port, restarts without running user data again, and leaves its logs', async () => {
  const yard = await startStackyard();
  onTestFinished(() => yard.dispose());
  const file = yard.write('site.yaml', TEMPLATE);
  const created = await yard.up(file, '-p', 'Word=one');
  expect(created, created.stderr).toMatchObject({ status: 'CREATE_COMPLETE' });
  const { Id, Group, Address } = created.outputs;

  const runs = async () =>
    (await fetch(`http://${Address}:${PORT}/runs`, { signal: AbortSignal.timeout(5000) })).text();
  await expect(runs()).rejects.toThrow();
  const rule = { GroupId: Group, IpProtocol: 'tcp', FromPort: PORT, ToPort: PORT, CidrIp: '0.0.0.0/0' };
  await new EC2(yard.settings()).authorizeSecurityGroupIngress(rule);
  expect(await vi.waitFor(runs, { timeout: 30_000, interval: 200 })).toBe('user data says one\n');

  const updated = await yard.up(file, '-p', 'Word=two');
  expect(updated, updated.stderr).toMatchObject({ status: 'UPDATE_COMPLETE', outputs: { Id } });
  const script = 'curl -s 169.254.169.254/latest/user-data; cat /srv/runs';
  const { stdout } = await vi.waitFor(
    async () => {
      const result = await yard.sh(Id, `test -e /run/cloud-init/result.json && { ${script}; }`);
      expect(result.code).toBe(0);
      return result;
    },
    { timeout: 60_000, interval: 1000 },
  );
  expect(stdout).toContain('echo "user data says two"');
  expect(stdout.match(/^user data says .*/gm)).toEqual(['user data says one']);

  expect((await yard.cli(['down', 'site'])).code).toBe(0);
  expect((await yard.cli(['logs', Id])).stdout).toContain('user data says one');
});
