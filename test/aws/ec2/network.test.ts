import { describe, expect, test } from 'vitest';
import { instance as instanceHandler } from '../../../src/aws/ec2/resources/instance.ts';
import { firewallRules } from '../../../src/router/firewall.ts';
import { hopsOf, targetOf } from '../../../src/router/hops.ts';
import { REGION, startWorld } from './world.ts';

const HTTPS = { IpProtocol: 'tcp', FromPort: 443, ToPort: 443 };

const wayOut = (compute, id) => compute.subnetPlan(id).routes.find((each) => each.destination === '0.0.0.0/0')?.target;

describe('reachability', () => {
  test('needs both a public address and a route to the gateway', async () => {
    const { network, launch, create, compute, services } = startWorld();
    const { SubnetId, GatewayId, route } = await network();
    const { physicalId: id, attributes } = await launch({ SubnetId });
    const reach = () => [wayOut(compute, id)?.kind, compute.guestPlan(id).publicAddress];
    expect(attributes).not.toHaveProperty('PublicIp');

    const toGateway = await route({ GatewayId });
    expect(reach()).toEqual(['internet', undefined]);
    const address = await create('EIP', { InstanceId: id });
    expect(reach()).toEqual(['internet', address.physicalId]);
    expect(instanceHandler.read(id, services).PublicIp).toBe(address.physicalId);
    await toGateway.delete();
    expect(reach()).toEqual([undefined, undefined]);
  });

  test('a regional NAT gateway leaves by its own route table, and follows a change of its addresses', async () => {
    const { network, launch, create, ec2 } = startWorld();
    const region = ec2.region(REGION);
    const closed = (await create('VPC', { CidrBlock: '10.1.0.0/16' })).physicalId;
    const refused = create('NatGateway', { AvailabilityMode: 'regional', VpcId: closed });
    await expect(refused).rejects.toThrow('no Internet gateway');
    expect(region.addresses.list()).toEqual([]);

    const { VpcId, SubnetId, route } = await network();
    const [first, second] = [await create('EIP'), await create('EIP')];
    const using = ({ attributes }) => ({
      AvailabilityZoneAddresses: [{ AvailabilityZone: `${REGION}a`, AllocationIds: [attributes.AllocationId] }],
    });
    const gateway = await create('NatGateway', { AvailabilityMode: 'regional', VpcId, ...using(first) });
    await route({ NatGatewayId: gateway.physicalId });
    const { PrivateIp } = (await launch({ SubnetId })).attributes;
    await gateway.update(using(second));
    await first.delete();

    const plan = ec2.networkPlan(REGION, VpcId);
    expect(hopsOf(plan)).toMatchObject([{ publicAddress: second.physicalId }]);
    expect(targetOf(plan, PrivateIp, '203.0.113.9')).toEqual({ kind: 'internet' });
    expect(firewallRules({ plan }).join('\n')).toContain(`snat ip to ${second.physicalId}`);
  });

  test('a NAT gateway holds an address of its subnet and an elastic one, and leaves a dead end', async () => {
    const { network, launch, create, compute } = startWorld();
    const { SubnetId, route } = await network();
    await expect(route({ NatGatewayId: 'nat-0123456789abcdef0' })).rejects.toThrow('does not exist');
    await expect(create('NatGateway', { SubnetId })).rejects.toThrow('AllocationId');
    const { AllocationId, PublicIp } = (await create('EIP')).attributes;
    const gateway = await create('NatGateway', { SubnetId, AllocationId });
    await expect(create('NatGateway', { SubnetId, AllocationId })).rejects.toThrow('already associated');
    expect((await route({ NatGatewayId: gateway.physicalId })).notices).toEqual([]);

    const { physicalId: id, attributes } = await launch({ SubnetId });
    expect(attributes.PrivateIp).toBe('10.0.1.253');
    expect(wayOut(compute, id)).toMatchObject({ kind: 'nat-gateway', address: '10.0.1.254', publicAddress: PublicIp });
    await expect(create('EIPAssociation', { AllocationId, InstanceId: id })).rejects.toThrow('permission');
    await gateway.delete();
    expect(wayOut(compute, id)).toEqual({ kind: 'dead-end', id: gateway.physicalId });
    await create('EIPAssociation', { AllocationId, InstanceId: id });
  });

  test('only an unknown image with no user data is taken for a NAT image, with a warning', async () => {
    const { network, launch, compute } = startWorld();
    const { SubnetId, route } = await network();
    const [nat, inner] = await Promise.all([launch({ SubnetId }), launch({ SubnetId, UserData: 'IyEvYmluL3No' })]);
    const toNat = await route({ InstanceId: nat.physicalId });
    expect(toNat.notices).toMatchObject([{ kind: 'lenient', message: expect.stringContaining('NAT image') }]);
    expect(wayOut(compute, inner.physicalId)).toMatchObject({ natImage: true, checksDestination: true });
    await nat.delete();
    expect(wayOut(compute, inner.physicalId).kind).toBe('dead-end');
    await toNat.update({ InstanceId: inner.physicalId });
    expect(wayOut(compute, inner.physicalId)).toMatchObject({ kind: 'instance', natImage: false });
  });

  test("an ACL's entries are checked and ordered, and its subnet falls back to the default ACL", async () => {
    const { network, launch, create, compute } = startWorld();
    const { VpcId, SubnetId } = await network();
    const { physicalId: id } = await launch({ SubnetId });
    const { physicalId: NetworkAclId } = await create('NetworkAcl', { VpcId });
    const entry = (RuleNumber, more = {}) =>
      create('NetworkAclEntry', {
        NetworkAclId,
        RuleNumber,
        Protocol: -1,
        RuleAction: 'allow',
        CidrBlock: '0.0.0.0/0',
        ...more,
      });
    await entry(200);
    await entry(200, { Egress: true });
    await entry(90, { RuleAction: 'deny', Protocol: 6, PortRange: { From: 22, To: 23 } });
    await expect(entry(200)).rejects.toThrow('already exists');
    await expect(entry(32767)).rejects.toThrow('between 1 and 32766');
    await expect(entry(1, { Protocol: 6 })).rejects.toThrow('both from and to ports');
    await expect(entry(1, { CidrBlock: '10.0.0.0' })).rejects.toThrow('not a valid CIDR');

    const association = await create('SubnetNetworkAclAssociation', { NetworkAclId, SubnetId });
    expect(compute.subnetPlan(id).acl.ingress).toMatchObject([{ number: 90, allow: false, to: 23 }, { number: 200 }]);
    await association.delete();
    expect(compute.subnetPlan(id).acl).toBeUndefined();
  });

  test('a gateway endpoint is a route in its tables, and an interface endpoint an address in its subnets', async () => {
    const { network, launch, create, compute } = startWorld();
    const { VpcId, SubnetId, RouteTableId } = await network();
    const { physicalId: id } = await launch({ SubnetId });
    const service = (name) => ({ VpcId, ServiceName: `com.amazonaws.${REGION}.${name}` });
    const withDns = { VpcEndpointType: 'Interface', PrivateDnsEnabled: true, SubnetIds: [SubnetId] };
    await create('VPCEndpoint', service('dynamodb'));
    const s3 = await create('VPCEndpoint', { ...service('s3'), RouteTableIds: [RouteTableId] });
    await create('VPCEndpoint', { ...service('cloudformation'), ...withDns });
    expect(compute.subnetPlan(id).routes.map(({ target }) => target.id)).toEqual([undefined, s3.physicalId]);
    expect(compute.plans.get(VpcId).endpoints).toMatchObject([
      { service: 'cloudformation', addresses: ['10.0.1.253'] },
    ]);

    await expect(create('VPCEndpoint', { ...service('cloudformation'), ...withDns })).rejects.toThrow(
      'conflicting DNS',
    );
    await expect(create('VPCEndpoint', { ...service('s3'), RouteTableIds: [RouteTableId] })).rejects.toThrow(
      'already has',
    );
    await expect(create('VPCEndpoint', { ...service('s3'), PolicyDocument: '{' })).rejects.toThrow(
      'valid VPC Endpoint policy',
    );
    await expect(create('VPCEndpoint', service('sqs'))).rejects.toThrow('Endpoint type (Gateway) does not match');
    await expect(create('VPCEndpoint', { VpcId, ServiceName: 'com.amazonaws.us-east-1.s3' })).rejects.toThrow(
      'does not exist',
    );
  });

  test('a replaced route table association takes over, and rolls back', async () => {
    const { network, launch, create, compute } = startWorld();
    const { VpcId, SubnetId, GatewayId, route } = await network({ MapPublicIpOnLaunch: true });
    await route({ GatewayId });
    const { physicalId: id } = await launch({ SubnetId });
    const properties = { SubnetId, RouteTableId: (await create('RouteTable', { VpcId })).physicalId };

    await expect(create('SubnetRouteTableAssociation', properties, { logicalId: 'Rival' })).rejects.toThrow(
      'conflicts',
    );
    const replacement = await create('SubnetRouteTableAssociation', properties);
    expect(wayOut(compute, id) !== undefined).toBe(false);
    await replacement.delete();
    expect(wayOut(compute, id) !== undefined).toBe(true);
  });
});

describe('addresses', () => {
  test('an elastic address outlasts a restart of its instance, and is freed with it', async () => {
    const { launch, create, ec2 } = startWorld();
    const instance = await launch();
    const address = await create('EIP');
    await create('EIPAssociation', { AllocationId: address.attributes.AllocationId, InstanceId: instance.physicalId });
    await instance.update({ InstanceType: 't3.large' });
    expect(instance.attributes.PublicIp).toBe(address.physicalId);
    await instance.delete();
    expect(ec2.region(REGION).addresses.get(address.attributes.AllocationId).association).toBeUndefined();
  });

  test('an instance takes the subnet, groups and addresses of an interface made before it', async () => {
    const { network, launch, create, compute } = startWorld();
    const { VpcId, SubnetId, GatewayId, route } = await network();
    await route({ GatewayId });
    const GroupSet = [(await create('SecurityGroup', { VpcId, GroupDescription: 'web' })).physicalId];
    const { physicalId: NetworkInterfaceId } = await create('NetworkInterface', {
      SubnetId,
      GroupSet,
      PrivateIpAddress: '10.0.1.9',
    });
    const { physicalId: EIP } = await create('EIP');
    await create('EIPAssociation', { EIP, NetworkInterfaceId });
    const attach = () => launch({ NetworkInterfaces: [{ DeviceIndex: '0', NetworkInterfaceId }] });

    const plan = compute.guestPlan((await attach()).physicalId);
    expect(plan).toMatchObject({ address: '10.0.1.9', publicAddress: EIP, securityGroupIds: GroupSet });
    await expect(attach()).rejects.toMatchObject({ code: 'InvalidNetworkInterface.InUse' });
  });

  test('a VPC without DNS host names gives no public DNS name, and without a gateway no elastic address', async () => {
    const { launch, create } = startWorld();
    const { physicalId: VpcId } = await create('VPC', { CidrBlock: '10.0.0.0/16' });
    const { physicalId: SubnetId } = await create('Subnet', { VpcId, CidrBlock: '10.0.0.0/24' });
    const instance = await launch({
      NetworkInterfaces: [{ DeviceIndex: '0', SubnetId, AssociatePublicIpAddress: true }],
    });
    expect(instance.attributes).toMatchObject({ PublicIp: expect.any(String), PublicDnsName: '' });
    await expect(create('EIP', { InstanceId: instance.physicalId })).rejects.toThrow(
      'not attached to any internet gateway',
    );
  });

  test('a subnet may lie in a block that was added to its VPC', async () => {
    const { network, create } = startWorld();
    const { VpcId } = await network();
    const subnet = () => create('Subnet', { VpcId, CidrBlock: '10.1.0.0/24' });
    await expect(subnet()).rejects.toMatchObject({ code: 'InvalidSubnet.Range' });
    await create('VPCCidrBlock', { VpcId, CidrBlock: '10.1.0.0/16' });
    expect((await subnet()).attributes.CidrBlock).toBe('10.1.0.0/24');
  });
});

describe('security groups', () => {
  test('Ref is the name without a VpcId, and the id with one', async () => {
    const { create, ec2 } = startWorld();
    const { vpcId: VpcId } = ec2.defaults(REGION);
    expect((await create('SecurityGroup', { GroupDescription: 'a' })).physicalId).toMatch(/^site-SecurityGroup-/);
    expect((await create('SecurityGroup', { GroupDescription: 'b', VpcId })).physicalId).toMatch(/^sg-[0-9a-f]{17}$/);
  });

  test('an update changes the inline rules of a live guest and keeps standalone ones', async () => {
    const { create, launch, compute } = startWorld();
    const port = (number) => ({ IpProtocol: '6', FromPort: number, ToPort: number, CidrIp: '10.0.0.7/8' });
    const group = await create('SecurityGroup', {
      GroupDescription: 'web',
      SecurityGroupIngress: [port(80), port(80)],
    });
    const { GroupId, VpcId } = group.attributes;
    await launch({ SecurityGroupIds: [GroupId] });
    const rules = () => compute.plans.get(VpcId).securityGroups.find(({ id }) => id === GroupId);

    const standalone = await create('SecurityGroupIngress', { GroupId, ...HTTPS, SourceSecurityGroupId: GroupId });
    await group.update({ SecurityGroupIngress: [port(8080)] });
    expect(rules().ingress).toEqual([
      { protocol: 6, from: 443, to: 443, peer: { groupId: GroupId } },
      { protocol: 6, from: 8080, to: 8080, peer: { cidr: '10.0.0.0/8' } },
    ]);
    await standalone.delete();
    expect(rules().ingress).toHaveLength(1);

    await create('SecurityGroupEgress', { GroupId, ...port(25) });
    expect(rules().egress).toEqual([{ protocol: 6, from: 25, to: 25, peer: { cidr: '10.0.0.0/8' } }]);
  });

  test.each([
    { SourceSecurityGroupName: 'amazon-elb-sg', SourceSecurityGroupOwnerId: 'amazon-elb' },
    { SourceSecurityGroupId: 'recorded-0123456789ab' },
  ])('a rule for the foreign group %j is accepted with a warning, and opens nothing', async (source) => {
    const { create, launch, compute } = startWorld();
    const group = await create('SecurityGroup', {
      GroupDescription: 'web',
      SecurityGroupIngress: [{ ...HTTPS, ...source }],
    });
    await launch({ SecurityGroups: [group.physicalId] });
    expect(group.notices).toMatchObject([{ kind: 'lenient' }]);
    expect(compute.plans.get(group.attributes.VpcId).securityGroups.at(-1).ingress).toEqual([]);
  });

  test.each([
    [{ ...HTTPS }, 'Exactly one of CidrIp'],
    [{ ...HTTPS, CidrIp: '10.0.0.1' }, 'CIDR block 10.0.0.1 is malformed'],
    [{ IpProtocol: 'tcp', CidrIp: '0.0.0.0/0' }, 'Must specify both from and to ports'],
    [{ IpProtocol: 'http', CidrIp: '0.0.0.0/0' }, "Invalid value 'http' for IP protocol"],
    [{ ...HTTPS, ToPort: 70000, CidrIp: '0.0.0.0/0' }, '(70000) out of range'],
    [{ ...HTTPS, CidrIp: '0.0.0.0/0', Description: "it's > that" }, 'Invalid rule description'],
    [{ ...HTTPS, SourceSecurityGroupId: 'sg-0123' }, "The security group 'sg-0123' does not exist"],
  ])('the rule %j fails the group, which then deletes cleanly', async (rule, message) => {
    const { declare, ec2 } = startWorld();
    const group = declare('SecurityGroup', { GroupDescription: 'web', SecurityGroupIngress: [rule] });
    await expect(group.create()).rejects.toThrow(message);
    await group.delete();
    expect(ec2.parameterLookups(REGION).all('AWS::EC2::SecurityGroup::GroupName')).toEqual(['default']);
  });
});

test('a gateway detaches once the instance that is being deleted beside it has gone', async () => {
  const { network, launch, ec2 } = startWorld();
  const { SubnetId, GatewayId, attachment } = await network({ MapPublicIpOnLaunch: true });
  const instance = await launch({ SubnetId });
  await Promise.all([attachment.delete(), instance.delete()]);
  expect(ec2.region(REGION).gateways.get(GatewayId).vpcId).toBeUndefined();
});

test('every create and delete may run twice, and deleting all leaves only the default VPC', async () => {
  const { declare, ec2, services } = startWorld();
  const census = () => ec2.region(REGION).tables.map((table) => table.list().length);
  const before = census();
  const made = [];
  const twice = async (type, properties) => {
    const resource = await declare(type, properties).create();
    const first = [resource.physicalId, resource.attributes, census()];
    await resource.create();
    expect([resource.physicalId, resource.attributes, census()]).toEqual(first);
    made.unshift(resource);
    return resource.physicalId;
  };
  const VpcId = await twice('VPC', { CidrBlock: '10.0.0.0/16' });
  const SubnetId = await twice('Subnet', { VpcId, CidrBlock: '10.0.0.0/24' });
  const GatewayId = await twice('InternetGateway');
  const RouteTableId = await twice('RouteTable', { VpcId });
  const GroupId = await twice('SecurityGroup', { VpcId, GroupDescription: 'web' });
  await twice('VPCCidrBlock', { VpcId, CidrBlock: '10.1.0.0/16' });
  await twice('VPCGatewayAttachment', { VpcId, InternetGatewayId: GatewayId });
  await twice('Route', { RouteTableId, GatewayId, DestinationIpv6CidrBlock: '::/0' });
  await twice('SubnetRouteTableAssociation', { SubnetId, RouteTableId });
  await twice('SecurityGroupIngress', { GroupId, ...HTTPS, CidrIpv6: '::/0' });
  await twice('VPCEndpoint', { VpcId, ServiceName: `com.amazonaws.${REGION}.s3` });
  const NetworkInterfaceId = await twice('NetworkInterface', { SubnetId });
  await twice('EIPAssociation', { NetworkInterfaceId, EIP: await twice('EIP') });
  await twice('LaunchTemplate', { LaunchTemplateData: { InstanceType: 't3.nano' } });
  await twice('KeyPair', { KeyName: 'deploy' });
  const privateKey = `/ec2/keypair/${made[0].attributes.KeyPairId}`;
  expect(services.ssm.get(REGION, privateKey)).toMatchObject({
    type: 'SecureString',
    value: expect.stringContaining('PRIVATE KEY'),
  });

  for (const resource of [...made, ...made]) await resource.delete();
  expect(census()).toEqual(before);
  expect(services.ssm.find(REGION, privateKey)).toBeUndefined();
});

test('parameters are checked against what the region has', async () => {
  const { ec2, create } = startWorld();
  const { vpcId, subnetIds, securityGroupId } = ec2.defaults(REGION);
  const { physicalId: tagged } = await create('VPC', {
    CidrBlock: '10.0.0.0/16',
    Tags: [{ Key: 'Team', Value: 'web' }],
  });
  const { exists, describe: attribute, all } = ec2.parameterLookups(REGION);
  expect(all('AWS::EC2::Subnet::Id')).toEqual(subnetIds);
  expect(attribute('AWS::EC2::Subnet::Id', subnetIds[1], 'AvailabilityZone')).toBe('eu-west-2b');
  expect(attribute('AWS::EC2::VPC::Id', vpcId, 'DefaultSecurityGroup')).toBe(securityGroupId);
  expect(attribute('AWS::EC2::VPC::Id', tagged, 'Tags.Team')).toBe('web');
  expect([exists('AWS::EC2::Image::Id', 'ami-12345678'), exists('AWS::EC2::Image::Id', 'ami-1')]).toEqual([
    true,
    false,
  ]);
  expect(ec2.parameterLookups('us-east-1').exists('AWS::EC2::VPC::Id', vpcId)).toBe(false);
});

test("a route to an inspecting endpoint goes on by the routes of the endpoint's subnet", async () => {
  const { network, launch, create, compute } = startWorld();
  const { VpcId, SubnetId, GatewayId, route } = await network();
  const id = async (type, properties) => (await create(type, properties)).physicalId;
  const inspection = await id('Subnet', { VpcId, CidrBlock: '10.0.2.0/28' });
  const RouteTableId = await id('RouteTable', { VpcId });
  await id('SubnetRouteTableAssociation', { SubnetId: inspection, RouteTableId });
  const endpoint = { VpcId, VpcEndpointType: 'GatewayLoadBalancer', SubnetIds: [inspection] };
  const VpcEndpointId = await id('VPCEndpoint', endpoint);
  expect((await route({ VpcEndpointId })).notices).toEqual([]);
  const { physicalId: guest } = await launch({ SubnetId });
  expect(wayOut(compute, guest)).toEqual({ kind: 'dead-end', id: RouteTableId });

  const onward = (DestinationCidrBlock, target) => create('Route', { RouteTableId, DestinationCidrBlock, ...target });
  const circle = await onward('0.0.0.0/0', { VpcEndpointId });
  expect(wayOut(compute, guest)).toEqual({ kind: 'dead-end', id: RouteTableId });
  await circle.update({ VpcEndpointId: undefined, GatewayId });
  await onward('172.16.0.0/12', { TransitGatewayId: 'tgw-0a1b2c3d' });
  expect(compute.subnetPlan(guest).routes).toEqual([
    { destination: '10.0.0.0/16', target: { kind: 'local' } },
    { destination: '172.16.0.0/12', target: { kind: 'dead-end', id: 'tgw-0a1b2c3d' } },
    { destination: '0.0.0.0/0', target: { kind: 'internet' } },
  ]);
});
