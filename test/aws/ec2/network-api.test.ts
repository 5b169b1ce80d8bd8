import { EC2 } from '@aws-sdk/client-ec2';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ec2Api } from '../../../src/aws/ec2/api/api.ts';
import { startGateway } from '../../support/gateway.ts';
import { IMAGE, REGION, refused, stackResource } from './world.ts';

let gateway, ec2, VpcId, SubnetId, RouteTableId;
const filter = (Name, value) => [{ Name, Values: [value] }];

beforeAll(async () => {
  gateway = await startGateway(ec2Api);
  ec2 = new EC2(gateway.settings({ region: REGION }));
  [{ VpcId, SubnetId }] = (await ec2.describeSubnets({})).Subnets;
  [{ RouteTableId }] = (await ec2.describeRouteTables({})).RouteTables;
});
afterAll(() => gateway.dispose());

test("a NAT instance's script finds its interface, turns the check off and takes the route", async () => {
  const { physicalId: InstanceId } = await stackResource(() => gateway.services, 'Instance', {
    ImageId: IMAGE,
  }).create();
  const own = { Filters: filter('attachment.instance-id', InstanceId) };
  const [{ NetworkInterfaceId }] = (await ec2.describeNetworkInterfaces(own)).NetworkInterfaces;
  await ec2.modifyNetworkInterfaceAttribute({ NetworkInterfaceId, SourceDestCheck: { Value: false } });
  await ec2.replaceRoute({ RouteTableId, DestinationCidrBlock: '0.0.0.0/0', NetworkInterfaceId });

  expect(await ec2.describeInstanceAttribute({ InstanceId, Attribute: 'sourceDestCheck' })).toMatchObject({
    SourceDestCheck: { Value: false },
  });
  expect((await ec2.describeInstances({ Filters: filter('source-dest-check', 'false') })).Reservations).toHaveLength(1);
  const [table] = (await ec2.describeRouteTables({ Filters: filter('route.instance-id', InstanceId) })).RouteTables;
  expect(table.Routes[1]).toMatchObject({ NetworkInterfaceId, InstanceId, State: 'active' });
  await refused(
    ec2.describeNetworkInterfaces({ NetworkInterfaceIds: ['eni-1'] }),
    'InvalidNetworkInterfaceID.NotFound',
  );
});

test('a NAT gateway is described, and holds its address and subnet until it is deleted', async () => {
  const { AllocationId, PublicIp } = await ec2.allocateAddress({});
  const { NatGatewayId } = (await ec2.createNatGateway({ SubnetId, AllocationId })).NatGateway;
  expect((await ec2.describeNatGateways({ Filter: filter('subnet-id', SubnetId) })).NatGateways).toMatchObject([
    { NatGatewayId, NatGatewayAddresses: [{ PublicIp }] },
  ]);
  expect((await ec2.describeNatGateways({ Filter: filter('subnet-id', 'other') })).NatGateways).toEqual([]);
  expect((await ec2.describeAddresses({})).Addresses[0].PrivateIpAddress).toMatch(/^172\.31\./);
  await refused(ec2.disassociateAddress({ PublicIp }), 'AuthFailure');
  await refused(ec2.releaseAddress({ AllocationId }), 'InvalidIPAddress.InUse');
  await ec2.deleteNatGateway({ NatGatewayId });
  await ec2.releaseAddress({ AllocationId });
});

test('the default ACL allows everything until its entries are changed, and cannot be deleted', async () => {
  const described = async () => (await ec2.describeNetworkAcls({ Filters: filter('default', 'true') })).NetworkAcls[0];
  const { NetworkAclId } = await described();
  const key = { NetworkAclId, RuleNumber: 100, Egress: false };
  await ec2.replaceNetworkAclEntry({
    ...key,
    Protocol: '1',
    RuleAction: 'deny',
    CidrBlock: '10.1.2.3/8',
    IcmpTypeCode: { Type: 8, Code: -1 },
  });
  await ec2.deleteNetworkAclEntry({ ...key, Egress: true });
  expect((await described()).Entries).toMatchObject([
    { Egress: true, RuleNumber: 32767, RuleAction: 'deny' },
    { Egress: false, RuleNumber: 100, CidrBlock: '10.0.0.0/8', IcmpTypeCode: { Type: 8 } },
    { Egress: false, RuleNumber: 32767 },
  ]);
  await refused(ec2.deleteNetworkAclEntry({ ...key, Egress: true }), 'InvalidNetworkAclEntry.NotFound');
  await refused(ec2.deleteNetworkAcl({ NetworkAclId }), 'InvalidParameterValue', 'cannot delete default');
});

test("a gateway endpoint shows as a route to its service's prefix list, and the main table can be swapped", async () => {
  const ServiceName = `com.amazonaws.${REGION}.s3`;
  const { RouteTableId: other } = (await ec2.createRouteTable({ VpcId })).RouteTable;
  const { VpcEndpointId } = (await ec2.createVpcEndpoint({ VpcId, ServiceName, RouteTableIds: [other] })).VpcEndpoint;
  const [{ PrefixListId }] = (await ec2.describePrefixLists({ Filters: filter('prefix-list-name', ServiceName) }))
    .PrefixLists;
  const managed = async (name) =>
    (await ec2.describeManagedPrefixLists({ Filters: filter('prefix-list-name', name) })).PrefixLists;
  expect(await managed(ServiceName)).toMatchObject([{ PrefixListId, OwnerId: 'AWS' }]);
  expect(await managed('com.amazonaws.global.cloudfront.origin-facing')).toMatchObject([{ AddressFamily: 'IPv4' }]);
  const main = async () =>
    (await ec2.describeRouteTables({ Filters: filter('association.main', 'true') })).RouteTables[0];
  const AssociationId = (await main()).Associations[0].RouteTableAssociationId;
  await ec2.replaceRouteTableAssociation({ AssociationId, RouteTableId: other });
  expect((await main()).Routes[1]).toMatchObject({ DestinationPrefixListId: PrefixListId, GatewayId: VpcEndpointId });
  expect((await ec2.describeVpcEndpoints({ Filters: filter('service-name', '*.s3') })).VpcEndpoints).toHaveLength(1);
});

test('an interface endpoint has DNS names, the default policy and a creation time', async () => {
  const request = { VpcId, VpcEndpointType: 'Interface', ServiceName: `com.amazonaws.${REGION}.sqs` };
  const id = (await ec2.createVpcEndpoint({ ...request, SubnetIds: [SubnetId] })).VpcEndpoint.VpcEndpointId;
  const [endpoint] = (await ec2.describeVpcEndpoints({ VpcEndpointIds: [id] })).VpcEndpoints;
  expect(endpoint.DnsEntries.map(({ DnsName }) => DnsName)).toEqual([
    `${id}.sqs.${REGION}.vpce.amazonaws.com`,
    `${id}-${REGION}a.sqs.${REGION}.vpce.amazonaws.com`,
    `sqs.${REGION}.amazonaws.com`,
  ]);
  expect(JSON.parse(endpoint.PolicyDocument).Statement).toMatchObject([{ Effect: 'Allow', Action: '*' }]);
  expect(Date.now() - endpoint.CreationTimestamp).toBeLessThan(60_000);
});

test("a local route's target can be replaced and restored, and the route cannot be deleted", async () => {
  const [{ CidrBlock: DestinationCidrBlock }] = (await ec2.describeVpcs({ VpcIds: [VpcId] })).Vpcs;
  const local = { RouteTableId, DestinationCidrBlock };
  const targets = async () =>
    (await ec2.describeRouteTables({ RouteTableIds: [RouteTableId] })).RouteTables[0].Routes.flatMap((each) =>
      each.DestinationCidrBlock === DestinationCidrBlock ? each.GatewayId : [],
    );
  const made = await ec2.createVpcEndpoint({ VpcId, VpcEndpointType: 'GatewayLoadBalancer', SubnetIds: [SubnetId] });
  const { VpcEndpointId } = made.VpcEndpoint;
  await ec2.replaceRoute({ ...local, VpcEndpointId });
  expect(await targets()).toEqual([VpcEndpointId]);
  await refused(ec2.deleteRoute(local), 'InvalidParameterValue', 'cannot remove local route');
  await ec2.replaceRoute({ ...local, LocalTarget: true });
  expect(await targets()).toEqual(['local']);
});
