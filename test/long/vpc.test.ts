import { readFileSync } from 'node:fs';
import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { EC2 } from '@aws-sdk/client-ec2';
import { Route53 } from '@aws-sdk/client-route-53';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { serving } from '../support/guest-templates.ts';
import { scratchStackyard } from '../support/stackyard.ts';
import { allowing, group, natInstance, ref, tcpFrom, twoSubnets } from '../support/vpc-template.ts';

// One network whose paths are opened and closed in turn. Each test starts from where the last one left it.

const API = 'https://cloudformation.us-east-1.amazonaws.com';
const ANYWHERE = '0.0.0.0/0';
const yard = scratchStackyard();
const ids: Record<string, string> = {};
let ec2, deployed, cutOff;

const record = (Name, Type, more) => ({ Name: `${Name}.corp.test`, Type, ...more });
const values = (...ResourceRecords) => ({ TTL: '60', ResourceRecords });
const template = twoSubnets(
  {
    ...natInstance(),
    Bucket: { Type: 'AWS::S3::Bucket' },
    ...allowing('ec2:*', 'route53:*', 's3:*'),
    Zone: {
      Type: 'AWS::Route53::HostedZone',
      Properties: { Name: 'corp.test', VPCs: [{ VPCId: ref('Vpc'), VPCRegion: 'us-east-1' }] },
    },
    Records: {
      Type: 'AWS::Route53::RecordSetGroup',
      Properties: {
        HostedZoneId: ref('Zone'),
        RecordSets: [
          record('nat', 'A', values('10.0.0.10')),
          record('www', 'CNAME', values('nat.corp.test.')),
          record('alias', 'A', { AliasTarget: { HostedZoneId: ref('Zone'), DNSName: 'nat.corp.test' } }),
          record('note', 'TXT', values('"two words"')),
          record('many', 'A', values(...Array.from({ length: 60 }, (_, index) => `10.9.0.${index}`))),
        ],
      },
    },
  },
  { IamInstanceProfile: ref('Profile') },
);

async function sh(guest, script) {
  const { stdout, stderr } = await yard.sh(`net/${guest}`, script);
  return (stdout + stderr).trim();
}

const reach = (url) => sh('Inner', `curl -s -m 60 ${url}`);

/** Only requests that should get no answer have a short time limit, so a slow machine fails no test. */
async function expectDropped(url) {
  expect(await sh('Inner', `curl -s --connect-timeout 0.5 ${url}; echo $?`)).toBe('28');
}
const expectAws = async (url = API) => expect(await reach(url)).toMatch(/MissingAuthenticationToken|AccessDenied/);

const privateDefault = () => ({ RouteTableId: ids.PrivateRoutes, DestinationCidrBlock: ANYWHERE });
const publicDefault = () => ({ RouteTableId: ids.PublicRoutes, DestinationCidrBlock: ANYWHERE });

beforeAll(async () => {
  await yard.serve('--mirror', `https://files.example.org/a=${yard.write('a.txt', 'mirrored')}`);
  ec2 = new EC2(yard.settings());
  [deployed, cutOff] = await Promise.all([
    yard.up(yard.write('net.json', template)),
    yard.up(yard.write('cut-off.json', twoSubnets())),
  ]);
  expect(deployed, deployed.stderr).toMatchObject({ status: 'CREATE_COMPLETE' });
  const { StackResources } = await new CloudFormation(yard.settings()).describeStackResources({ StackName: 'net' });
  for (const each of StackResources) ids[each.LogicalResourceId] = each.PhysicalResourceId;
  await sh('Nat', serving('nat', 8080));
});
afterAll(() => yard.dispose());

test('up does not wait for an instance that has no way to signal, and points at the route table', () => {
  expect(cutOff).toMatchObject({ status: 'ROLLBACK_COMPLETE', diagnosis: [{ resource: 'Inner', cause: 'no-route' }] });
  const [{ file, line, message }] = cutOff.diagnosis;
  expect(message).toContain('PrivateRoutes, the route table of Private, has no route to it');
  expect(readFileSync(file, 'utf8').split('\n')[line - 1]).toContain('"PrivateRoutes": {');
});

describe('a NAT instance', () => {
  test('of an old image masquerades, with a warning', async () => {
    expect(deployed.warnings).toContainEqual(expect.stringMatching(/^WayOut: Nat .* taken for a NAT image/));
    expect(await reach('https://files.example.org/a')).toBe('mirrored');
  });

  test('forwards only with SourceDestCheck off, its groups open and its kernel willing', async () => {
    const check = (Value) => ec2.modifyInstanceAttribute({ InstanceId: ids.Nat, SourceDestCheck: { Value } });
    await check(true);
    await expectDropped(API);
    await check(false);

    const rule = { GroupId: ids.NatGroup, ...tcpFrom('10.0.0.0/16', 0, 65535) };
    await ec2.revokeSecurityGroupIngress(rule);
    await expectDropped(API);
    await ec2.authorizeSecurityGroupIngress(rule);

    await sh('Nat', 'sysctl -w net.ipv4.ip_forward=0');
    await expectDropped(API);
    await sh('Nat', 'sysctl -w net.ipv4.ip_forward=1');
    await expectAws();
  });

  test('lets the AWS CLI behind it change EC2 and Route 53 with no configuration', async () => {
    const ResourceRecordSet = record('self', 'A', { TTL: 5, ResourceRecords: [{ Value: '10.0.1.10' }] });
    const batch = JSON.stringify({ Changes: [{ Action: 'UPSERT', ResourceRecordSet }] });
    const script = `aws ec2 create-tags --resources ${ids.Inner} --tags Key=role,Value=inner &
      aws route53 change-resource-record-sets --hosted-zone-id ${ids.Zone} --change-batch '${batch}' --query ChangeInfo.Status
      wait; dig +short self.corp.test`;
    expect(await sh('Inner', script)).toBe('"INSYNC"\n10.0.1.10');
    const { Reservations } = await ec2.describeInstances({ Filters: [{ Name: 'tag:role', Values: ['inn*'] }] });
    expect(Reservations).toMatchObject([{ Instances: [{ InstanceId: ids.Inner }] }]);
    const Changes = [{ Action: 'DELETE', ResourceRecordSet }];
    await new Route53(yard.settings()).changeResourceRecordSets({ HostedZoneId: ids.Zone, ChangeBatch: { Changes } });
  });
});

test('a private zone answers with records, CNAMEs and aliases, and for names that it lacks', async () => {
  const script = `dig +short www.corp.test alias.corp.test note.corp.test TXT; dig +short many.corp.test | wc -l
    dig self.corp.test | grep -o NXDOMAIN; curl -s www.corp.test:8080`;
  expect((await sh('Inner', script)).split('\n')).toEqual([
    'nat.corp.test.',
    '10.0.0.10',
    '10.0.0.10',
    '"two words"',
    '60',
    'NXDOMAIN',
    'nat',
  ]);
});

test('a stack update changes the groups of a running instance', async () => {
  const Resources = { ...template.Resources, NatGroup: group(tcpFrom('10.0.0.0/16', 443)) };
  expect(await yard.up(yard.write('net.json', { Resources }))).toMatchObject({ status: 'UPDATE_COMPLETE' });
  await expectDropped('10.0.0.10:8080');
  await expectAws();
  await ec2.authorizeSecurityGroupIngress({ GroupId: ids.NatGroup, ...tcpFrom('10.0.0.0/16', 8080) });
});

test('a NAT gateway needs a way out of its own subnet, whose ACL applies too', async () => {
  const { AllocationId } = await ec2.allocateAddress({});
  const { NatGatewayId } = (await ec2.createNatGateway({ SubnetId: ids.Public, AllocationId })).NatGateway;
  await ec2.replaceRoute({ ...privateDefault(), NatGatewayId });
  await expectAws();
  await ec2.deleteRoute(publicDefault());
  await expectDropped(API);
  await ec2.createRoute({ ...publicDefault(), GatewayId: ids.Gateway });

  await withAcl(ids.Public, async ({ allow }) => {
    await allow('in', 100, 443);
    await allow('out', 100, 0, 65535);
    await expectDropped(API);
    await allow('in', 110, 1024, 65535);
    await expectAws();
  });
  await ec2.deleteNatGateway({ NatGatewayId });
  await expectDropped(API);
});

test("a firewall's endpoint passes traffic on by its own subnet's routes, as a leniency", async () => {
  const { AllocationId } = await ec2.allocateAddress({});
  const { NatGatewayId } = (await ec2.createNatGateway({ SubnetId: ids.Public, AllocationId })).NatGateway;
  const { SubnetId } = (await ec2.createSubnet({ VpcId: ids.Vpc, CidrBlock: '10.0.99.0/28' })).Subnet;
  const { RouteTableId } = (await ec2.createRouteTable({ VpcId: ids.Vpc })).RouteTable;
  const { AssociationId } = await ec2.associateRouteTable({ RouteTableId, SubnetId });
  const endpoint = { VpcId: ids.Vpc, VpcEndpointType: 'GatewayLoadBalancer', SubnetIds: [SubnetId] };
  const { VpcEndpointId } = (await ec2.createVpcEndpoint(endpoint)).VpcEndpoint;
  await ec2.replaceRoute({ ...privateDefault(), VpcEndpointId });
  await expectDropped(API);
  await ec2.createRoute({ RouteTableId, DestinationCidrBlock: ANYWHERE, NatGatewayId });
  await expectAws();
  expect((await yard.up('net.json')).warnings).toContainEqual(
    expect.stringMatching(/^PrivateRoutes: .*\[uninspected-traffic]$/),
  );

  await ec2.replaceRoute({ ...privateDefault(), NatGatewayId });
  await ec2.deleteVpcEndpoints({ VpcEndpointIds: [VpcEndpointId] });
  await ec2.disassociateRouteTable({ AssociationId });
  await ec2.deleteRouteTable({ RouteTableId });
  await ec2.deleteSubnet({ SubnetId });
  await ec2.deleteNatGateway({ NatGatewayId });
});

test('an ACL is stateless and ordered, and spares DNS and metadata', () =>
  withAcl(ids.Private, async ({ allow, deny }) => {
    expect(await reach('instance-data/latest/meta-data/local-ipv4')).toBe('10.0.1.10');
    await allow('out', 100, 8080);
    await expectDropped('10.0.0.10:8080');
    await allow('in', 100, 1024, 65535);
    await deny('out', 110, 8080);
    expect(await reach('10.0.0.10:8080')).toBe('nat');
    await deny('out', 90, 8080);
    await expectDropped('10.0.0.10:8080');
  }));

describe('with no way out', () => {
  const serviceName = (service) => `com.amazonaws.us-east-1.${service}`;

  test("an interface endpoint serves its service to those that both ends' groups allow", async () => {
    const { GroupId } = await ec2.createSecurityGroup({ VpcId: ids.Vpc, GroupName: 'endpoint', Description: 'Test' });
    const place = { VpcId: ids.Vpc, SubnetIds: [ids.Private], SecurityGroupIds: [GroupId] };
    const request = { ...place, VpcEndpointType: 'Interface', ServiceName: serviceName('cloudformation') };
    const { VpcEndpointId } = (await ec2.createVpcEndpoint(request)).VpcEndpoint;
    const https = (peer) => [{ IpProtocol: 'tcp', FromPort: 443, ToPort: 443, UserIdGroupPairs: [{ GroupId: peer }] }];
    await expectDropped(API);
    await ec2.authorizeSecurityGroupIngress({ GroupId, IpPermissions: https(ids.InnerGroup) });
    await expectAws();
    await expectDropped('https://cloudformation.eu-west-1.amazonaws.com');
    expect(await reach(`-H 'Host: sqs.us-east-1.amazonaws.com' ${API}`)).toContain('does not serve');

    const everything = {
      GroupId: ids.InnerGroup,
      IpPermissions: [{ IpProtocol: '-1', IpRanges: [{ CidrIp: ANYWHERE }] }],
    };
    const toEndpoint = { GroupId: ids.InnerGroup, IpPermissions: https(GroupId) };
    await ec2.revokeSecurityGroupEgress(everything);
    await expectDropped(API);
    await ec2.authorizeSecurityGroupEgress(toEndpoint);
    await expectAws();
    await ec2.revokeSecurityGroupEgress(toEndpoint);
    await ec2.authorizeSecurityGroupEgress(everything);

    await ec2.deleteVpcEndpoints({ VpcEndpointIds: [VpcEndpointId] });
    const unnamed = (await ec2.createVpcEndpoint({ ...request, PrivateDnsEnabled: false })).VpcEndpoint.VpcEndpointId;
    await expectDropped(API);
    await expectAws(`https://${unnamed}.cloudformation.us-east-1.vpce.amazonaws.com`);
    await ec2.deleteVpcEndpoints({ VpcEndpointIds: [unnamed] });
    await ec2.deleteSecurityGroup({ GroupId });
  });

  test('a gateway endpoint leads to S3, as far as its policy allows', async () => {
    await expectDropped('https://s3.us-east-1.amazonaws.com');
    const Statement = [
      { Effect: 'Allow', Principal: '*', Action: 's3:PutObject', Resource: `arn:aws:s3:::${ids.Bucket}/open/*` },
    ];
    const { VpcEndpoint } = await ec2.createVpcEndpoint({
      VpcId: ids.Vpc,
      ServiceName: serviceName('s3'),
      RouteTableIds: [ids.PrivateRoutes],
      PolicyDocument: JSON.stringify({ Statement }),
    });
    const put = (key) => `aws s3 cp --only-show-errors /etc/hostname s3://${ids.Bucket}/${key}`;
    const said = await sh('Inner', `${put('open/a')} & ${put('shut/a')}; wait`);
    expect(said).toMatch(/^upload failed: .*shut\/a.*no VPC endpoint policy allows the s3:PutObject action$/);
    expect(await reach('https://other.s3.amazonaws.com/file')).toContain('no VPC endpoint policy allows');
    await expectDropped('https://files.example.org/a');
    await ec2.deleteVpcEndpoints({ VpcEndpointIds: [VpcEndpoint.VpcEndpointId] });
    expect((await yard.aws('s3', 'rm', `s3://${ids.Bucket}`, '--recursive')).stdout).toMatch(/^delete: .*open\/a\n$/);
  });
});

/** Gives the subnet an ACL with no rules for the time of `work`. */
async function withAcl(subnetId, work) {
  const [usual] = (await ec2.describeNetworkAcls({ Filters: [{ Name: 'association.subnet-id', Values: [subnetId] }] }))
    .NetworkAcls;
  const { NetworkAclId } = (await ec2.createNetworkAcl({ VpcId: ids.Vpc })).NetworkAcl;
  const AssociationId = usual.Associations.find(({ SubnetId }) => SubnetId === subnetId).NetworkAclAssociationId;
  const { NewAssociationId } = await ec2.replaceNetworkAclAssociation({ AssociationId, NetworkAclId });
  const entry =
    (RuleAction) =>
    (way, RuleNumber, From, To = From) =>
      ec2.createNetworkAclEntry({
        NetworkAclId,
        RuleNumber,
        RuleAction,
        Egress: way === 'out',
        Protocol: '6',
        CidrBlock: ANYWHERE,
        PortRange: { From, To },
      });
  await work({ allow: entry('allow'), deny: entry('deny') });
  await ec2.replaceNetworkAclAssociation({ AssociationId: NewAssociationId, NetworkAclId: usual.NetworkAclId });
  await ec2.deleteNetworkAcl({ NetworkAclId });
}
