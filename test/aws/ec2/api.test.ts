import { EC2 } from '@aws-sdk/client-ec2';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { ec2Api } from '../../../src/aws/ec2/api/api.ts';
import { createServices } from '../../../src/aws/services.ts';
import { Redactor } from '../../../src/store/redactor.ts';
import { FakeCompute } from '../../support/fake-compute.ts';
import { startGateway } from '../../support/gateway.ts';
import { base64, IMAGE, REGION, refused, STACK_ID, stackResource } from './world.ts';

let gateway;
let compute;
let ec2;

beforeEach(async () => {
  gateway = await startGateway(ec2Api);
  compute = new FakeCompute();
  gateway.services.ec2 = createServices(gateway.context, { compute, imageOverrides: new Map() }).ec2;
  ec2 = new EC2(gateway.settings({ region: REGION }));
});

afterEach(async () => {
  gateway.services.ec2.close();
  await gateway.dispose();
});

const filter = (filters) => ({
  Filters: Object.entries(filters).map(([Name, value]) => ({ Name, Values: [value].flat() })),
});

async function launch(properties = {}) {
  return (await stackResource(() => gateway.services, 'Instance', { ImageId: IMAGE, ...properties }).create())
    .physicalId;
}

async function instances(query) {
  return (await ec2.describeInstances(query)).Reservations.flatMap((reservation) => reservation.Instances);
}

describe('instances', () => {
  test('are described, with their console and user data', async () => {
    const InstanceId = await launch({ InstanceType: 't3.micro', UserData: base64('hello') });
    const [instance] = await instances({ InstanceIds: [InstanceId] });
    expect(instance).toMatchObject({
      InstanceType: 't3.micro',
      State: { Code: 16, Name: 'running' },
      PublicIpAddress: compute.guestPlan(InstanceId).publicAddress,
      SecurityGroups: [{ GroupName: 'default' }],
      NetworkInterfaces: [{ PrivateIpAddress: instance.PrivateIpAddress, Attachment: { DeviceIndex: 0 } }],
    });
    expect((await ec2.getConsoleOutput({ InstanceId })).Output).toBe(base64(`console of ${InstanceId}`));
    expect((await ec2.describeInstanceAttribute({ InstanceId, Attribute: 'userData' })).UserData.Value).toBe(
      base64('hello'),
    );
    expect((await ec2.describeInstanceStatus({})).InstanceStatuses).toMatchObject([
      { InstanceStatus: { Status: 'ok' } },
    ]);
    await refused(instances({ InstanceIds: ['i-0123456789abcdef0'] }), 'InvalidInstanceID.NotFound');
    await refused(instances({ InstanceIds: ['web'] }), 'InvalidInstanceID.Malformed');
  });

  test("the console does not show the stack's NoEcho values", async () => {
    const InstanceId = await launch();
    new Redactor(gateway.context.store).remember(STACK_ID, 'Secret1234');
    compute.machines.readConsole = async () => '+ mysqladmin password Secret1234';
    expect((await ec2.getConsoleOutput({ InstanceId })).Output).toBe(base64('+ mysqladmin password ****'));
  });

  test('reboot, stop, start and terminate', async () => {
    const id = await launch();
    const which = { InstanceIds: [id] };
    const reaches = (state) =>
      vi.waitFor(async () => expect((await instances(which))[0].State.Name).toBe(state), 10_000);
    await refused(ec2.stopInstances({ ...which, DryRun: true }), 'DryRunOperation');
    await ec2.rebootInstances(which);
    await vi.waitFor(() => expect(compute.callsTo('rebootGuest')).toEqual([id]), 60_000);

    expect((await ec2.stopInstances(which)).StoppingInstances).toMatchObject([
      { PreviousState: { Name: 'running' }, CurrentState: { Name: 'stopping' } },
    ]);
    await reaches('stopped');
    expect(compute.guests.get(id)).toBe('stopped');
    await ec2.startInstances(which);
    await reaches('running');
    await ec2.terminateInstances(which);
    await reaches('terminated');
    expect(compute.guests.size).toBe(0);
    await refused(ec2.startInstances(which), 'IncorrectInstanceState');
  });

  test('one protected instance keeps the others of its request alive', async () => {
    const InstanceIds = [await launch(), await launch({ DisableApiTermination: true })];
    await refused(ec2.terminateInstances({ InstanceIds }), 'OperationNotPermitted');
    expect(await instances(filter({ 'instance-state-name': 'running' }))).toHaveLength(2);
    await ec2.modifyInstanceAttribute({ InstanceId: InstanceIds[1], DisableApiTermination: { Value: false } });
    expect((await ec2.terminateInstances({ InstanceIds })).TerminatingInstances).toHaveLength(2);
  });

  test('user data changes only while the instance is stopped', async () => {
    const InstanceId = await launch();
    const modify = () => ec2.modifyInstanceAttribute({ InstanceId, UserData: { Value: Buffer.from('new') } });
    await refused(modify(), 'IncorrectInstanceState');
    await gateway.services.ec2.instances.command(InstanceId, 'stop');
    await modify();
    expect(gateway.services.ec2.instances.find(InstanceId).userData).toBe(base64('new'));
  });
});

describe('filters and tags', () => {
  test('values are alternatives with wildcards, filters all apply, and pages continue', async () => {
    const named = (Value, InstanceType) => launch({ InstanceType, Tags: [{ Key: 'Name', Value }] });
    const [one, ten, star] = [
      await named('web-1', 't3.nano'),
      await named('web-10', 't3.large'),
      await named('*', 't3.nano'),
    ];
    const ids = async (query) => (await instances(query)).map(({ InstanceId }) => InstanceId);
    expect(await ids(filter({ 'tag:Name': 'w*-1*' }))).toEqual([one, ten]);
    expect(await ids(filter({ 'tag:Name': ['web-?', '\\*'] }))).toEqual([one, star]);
    expect(await ids(filter({ 'tag:Name': 'web*', 'instance-type': 't3.large' }))).toEqual([ten]);
    expect(await ids(filter({ 'tag:Name': 'web.1' }))).toEqual([]);
    await refused(ids(filter({ constructor: 'x' })), 'InvalidParameterValue', "The filter 'constructor' is invalid");

    const { NextToken } = await ec2.describeInstances({ MaxResults: 2 });
    expect(await ids({ NextToken })).toEqual([star]);
  });

  test('tags are set on all resources or on none', async () => {
    const id = await launch();
    const Tags = [{ Key: 'Team', Value: '<web & db>' }];
    const tagsOf = async () => (await ec2.describeTags(filter({ 'resource-id': id, key: 'Team' }))).Tags;
    await refused(ec2.createTags({ Resources: [id, 'vpc-0123'], Tags }), 'InvalidVpcID.NotFound');
    expect(await tagsOf()).toEqual([]);
    await ec2.createTags({ Resources: [id], Tags });
    await ec2.deleteTags({ Resources: [id], Tags: [{ Key: 'Team', Value: 'other' }] });
    expect(await tagsOf()).toEqual([{ ...Tags[0], ResourceId: id, ResourceType: 'instance' }]);
    await ec2.deleteTags({ Resources: [id] });
    expect((await instances({}))[0].Tags).toEqual([{ Key: 'aws:cloudformation:stack-name', Value: 'site' }]);
  });
});

describe('networks', () => {
  test('each region has its own zones and default VPC', async () => {
    const other = new EC2(gateway.settings({ region: 'us-west-1' }));
    expect((await other.describeAvailabilityZones({})).AvailabilityZones).toMatchObject([
      { ZoneName: 'us-west-1a', ZoneId: 'usw1-az1' },
      { ZoneName: 'us-west-1b', ZoneId: 'usw1-az2' },
    ]);
    const [vpc] = (await other.describeVpcs(filter({ 'is-default': 'true' }))).Vpcs;
    expect((await other.describeSubnets({})).Subnets).toMatchObject([
      { VpcId: vpc.VpcId, CidrBlock: '172.31.0.0/20', AvailableIpAddressCount: 4091, MapPublicIpOnLaunch: true },
      { CidrBlock: '172.31.16.0/20' },
    ]);
    const [{ InternetGatewayId }] = (await other.describeInternetGateways({})).InternetGateways;
    expect(
      (await other.describeRouteTables(filter({ 'association.main': 'true' }))).RouteTables[0].Routes,
    ).toMatchObject([
      { DestinationCidrBlock: '172.31.0.0/16', GatewayId: 'local' },
      { DestinationCidrBlock: '0.0.0.0/0', GatewayId: InternetGatewayId, State: 'active' },
    ]);
    await refused(ec2.describeVpcs({ VpcIds: [vpc.VpcId] }), 'InvalidVpcID.NotFound');
    expect((await ec2.describeRegions(filter({ 'region-name': 'eu-west-*' }))).Regions).toHaveLength(3);
    const offered = { LocationType: 'availability-zone', ...filter({ 'instance-type': 't3.micro', location: '*a' }) };
    expect((await ec2.describeInstanceTypeOfferings(offered)).InstanceTypeOfferings).toMatchObject([
      { InstanceType: 't3.micro', Location: expect.stringMatching(/\da$/) },
    ]);
  });

  test('blocks and zones are checked', async () => {
    await refused(ec2.createVpc({ CidrBlock: '10.0.0.0/8' }), 'InvalidVpc.Range');
    await refused(ec2.createVpc({ CidrBlock: '10.0.0.300/16' }), 'InvalidParameterValue', 'not a valid CIDR block');
    const { VpcId } = (await ec2.createVpc({ CidrBlock: '10.0.0.0/16' })).Vpc;
    await ec2.createSubnet({ VpcId, CidrBlock: '10.0.1.0/24' });
    await refused(ec2.createSubnet({ VpcId, CidrBlock: '10.0.0.0/20' }), 'InvalidSubnet.Conflict');
    await refused(ec2.createSubnet({ VpcId, CidrBlock: '10.0.2.0/29' }), 'InvalidSubnet.Range');
    await refused(
      ec2.createSubnet({ VpcId, CidrBlock: '10.0.2.0/24', AvailabilityZone: 'eu-west-2d' }),
      'InvalidParameterValue',
      'eu-west-2a, eu-west-2b, eu-west-2c.',
    );
  });

  test('a network is built, and comes apart only in order', async () => {
    const TagSpecifications = [{ ResourceType: 'vpc', Tags: [{ Key: 'Name', Value: 'mine' }] }];
    const { VpcId } = (await ec2.createVpc({ CidrBlock: '10.0.0.0/16', TagSpecifications })).Vpc;
    const { SubnetId } = (await ec2.createSubnet({ VpcId, CidrBlock: '10.0.1.0/24' })).Subnet;
    const { InternetGatewayId } = (await ec2.createInternetGateway({})).InternetGateway;
    const { RouteTableId } = (await ec2.createRouteTable({ VpcId })).RouteTable;
    const route = { RouteTableId, DestinationCidrBlock: '0.0.0.0/0', GatewayId: InternetGatewayId };
    await refused(ec2.createRoute(route), 'InvalidParameterValue', 'belong to different networks');
    await ec2.attachInternetGateway({ VpcId, InternetGatewayId });
    await ec2.createRoute(route);
    await refused(ec2.createRoute(route), 'RouteAlreadyExists');
    const { AssociationId } = await ec2.associateRouteTable({ RouteTableId, SubnetId });
    const InstanceId = await launch({ SubnetId });
    const local = { RouteTableId, DestinationCidrBlock: '10.0.0.0/16' };
    await refused(ec2.createRoute({ ...local, InstanceId }), 'RouteAlreadyExists');
    await refused(ec2.deleteRoute(local), 'InvalidParameterValue', 'cannot remove local route');
    const { AllocationId, PublicIp } = await ec2.allocateAddress({});
    await ec2.associateAddress({ AllocationId, InstanceId });
    expect(compute.guestPlan(InstanceId).publicAddress).toBe(PublicIp);
    expect((await ec2.describeAddresses({ PublicIps: [PublicIp] })).Addresses).toMatchObject([{ InstanceId }]);
    expect((await ec2.describeVpcs(filter({ 'tag:Name': 'mine' }))).Vpcs).toMatchObject([{ VpcId }]);

    const steps = [
      () => ec2.detachInternetGateway({ VpcId, InternetGatewayId }),
      () => ec2.deleteInternetGateway({ InternetGatewayId }),
      () => ec2.deleteRouteTable({ RouteTableId }),
      () => ec2.deleteSubnet({ SubnetId }),
      () => ec2.deleteVpc({ VpcId }),
    ];
    for (const step of steps) await refused(step(), 'DependencyViolation');
    await refused(ec2.releaseAddress({ AllocationId }), 'InvalidIPAddress.InUse');
    await ec2.disassociateAddress({ PublicIp });
    await ec2.releaseAddress({ AllocationId });
    await ec2.deleteRoute({ RouteTableId, DestinationCidrBlock: '0.0.0.0/0' });
    await ec2.disassociateRouteTable({ AssociationId });
    await gateway.services.ec2.instances.command(InstanceId, 'terminate');
    for (const step of steps) await step();
    expect((await ec2.describeVpcs({})).Vpcs).toMatchObject([{ IsDefault: true }]);
    expect(await instances(filter({ 'group-name': '*' }))).toEqual([]);
    expect(await instances({})).toMatchObject([{ InstanceId, State: { Name: 'terminated' } }]);
  });

  test('a rule has reached the router by the time of the reply', async () => {
    const { GroupId } = await ec2.createSecurityGroup({ GroupName: 'web', Description: 'web' });
    await refused(ec2.createSecurityGroup({ GroupName: 'WEB', Description: 'web' }), 'InvalidGroup.Duplicate');
    await launch({ SecurityGroups: ['web'] });
    const ingress = () => [...compute.plans.values()][0].securityGroups.find(({ id }) => id === GroupId).ingress;
    const http = { IpProtocol: 'tcp', FromPort: 80, ToPort: 80 };
    const rule = { GroupName: 'web', ...http, CidrIp: '0.0.0.0/0' };

    await ec2.authorizeSecurityGroupIngress(rule);
    expect(ingress()).toHaveLength(1);
    await refused(
      ec2.authorizeSecurityGroupIngress(rule),
      'InvalidPermission.Duplicate',
      'the specified rule "peer: 0.0.0.0/0, TCP, from port: 80, to port: 80, ALLOW" already exists',
    );
    const IpPermissions = [{ ...http, UserIdGroupPairs: [{ GroupId }] }];
    const { SecurityGroupRules } = await ec2.authorizeSecurityGroupIngress({ GroupId, IpPermissions });
    expect(
      (await ec2.describeSecurityGroups(filter({ 'ip-permission.from-port': '80' }))).SecurityGroups,
    ).toMatchObject([{ GroupId, IpPermissions: [{ ...IpPermissions[0], IpRanges: [{ CidrIp: '0.0.0.0/0' }] }] }]);

    await ec2.revokeSecurityGroupIngress(rule);
    await ec2.revokeSecurityGroupIngress({
      GroupId,
      SecurityGroupRuleIds: [SecurityGroupRules[0].SecurityGroupRuleId],
    });
    expect(ingress()).toEqual([]);
    await refused(ec2.revokeSecurityGroupIngress(rule), 'InvalidPermission.NotFound');
    await refused(
      ec2.deleteSecurityGroup({ GroupId }),
      'DependencyViolation',
      `resource ${GroupId} has a dependent object`,
    );
  });
});

test('images are listed, and any well-formed id is described', async () => {
  const { Images } = await ec2.describeImages({ Owners: ['099720109477'], ...filter({ architecture: 'x86_64' }) });
  expect(Images.map(({ Description }) => Description)).toEqual(['Ubuntu 22.04', 'Ubuntu 24.04']);
  expect((await ec2.describeImages({ ImageIds: [IMAGE] })).Images).toMatchObject([
    { ImageId: IMAGE, State: 'available' },
  ]);
  await refused(ec2.describeImages({ ImageIds: ['ami-1'] }), 'InvalidAMIID.Malformed');
});
