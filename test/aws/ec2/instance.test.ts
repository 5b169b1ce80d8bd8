import { describe, expect, test } from 'vitest';
import { verifyIdentity } from '../../../src/aws/ec2/instance-identity.ts';
import { publicImageParameter } from '../../../src/aws/ec2/public-images.ts';
import { base64, REGION, STACK_ID, startWorld } from './world.ts';

const AL2023 = publicImageParameter('/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-6.1-x86_64', REGION);

describe('launching', () => {
  test('an instance boots in the default VPC with a public address and a route out', async () => {
    const { launch, create, compute, ec2 } = startWorld();
    const SecurityGroupIngress = [{ IpProtocol: 'tcp', FromPort: 80, ToPort: 80, CidrIp: '0.0.0.0/0' }];
    const group = await create('SecurityGroup', { GroupDescription: 'web', SecurityGroupIngress });
    const { physicalId: id, attributes } = await launch({
      SecurityGroups: [group.physicalId],
      UserData: base64('#!/bin/sh'),
    });

    expect(compute.guests.get(id)).toBe('running');
    expect(attributes).toMatchObject({
      AvailabilityZone: 'eu-west-2a',
      PrivateIp: '172.31.15.254',
      PrivateDnsName: 'ip-172-31-15-254.eu-west-2.compute.internal',
      PublicIp: expect.stringMatching(/^127\.(6[4-9]|[7-9]\d|1[01]\d|12[0-7])\./),
      PublicDnsName: attributes.PublicIp,
      State: { Code: '16', Name: 'running' },
    });
    expect(compute.guestPlan(id)).toMatchObject({
      publicAddress: attributes.PublicIp,
      securityGroupIds: [group.attributes.GroupId],
      imds: { userDataBase64: base64('#!/bin/sh'), tokensRequired: false },
    });
    expect(compute.plans.get(ec2.defaults(REGION).vpcId).securityGroups).toContainEqual({
      id: group.attributes.GroupId,
      ingress: [{ protocol: 6, from: 80, to: 80, peer: { cidr: '0.0.0.0/0' } }],
      egress: [{ protocol: -1, from: -1, to: -1, peer: { cidr: '0.0.0.0/0' } }],
    });
  });

  test('metadata describes the instance, and its identity verifies', async () => {
    const { launch, create, compute, context } = startWorld();
    await create('KeyPair', { KeyName: 'deploy', KeyType: 'ed25519' });
    const { physicalId: id } = await launch({
      KeyName: 'deploy',
      Tags: [{ Key: 'Name', Value: 'web' }],
      MetadataOptions: { InstanceMetadataTags: 'enabled' },
    });
    const { mac, imds } = compute.guestPlan(id);
    expect(imds.entries).toMatchObject({
      'meta-data/instance-id': id,
      'meta-data/placement/availability-zone-id': 'euw2-az1',
      'meta-data/security-groups': 'default',
      'meta-data/tags/instance/Name': 'web',
      'meta-data/public-keys/': '0=deploy',
      'meta-data/public-keys/0/openssh-key': expect.stringMatching(/^ssh-ed25519 \S+ deploy\n$/),
      [`meta-data/network/interfaces/macs/${mac}/subnet-ipv4-cidr-block`]: '172.31.0.0/20',
    });
    expect(imds.entries).not.toHaveProperty(['meta-data/iam/info']);
    const [document, signature] = ['document', 'signature'].map(
      (name) => imds.entries[`dynamic/instance-identity/${name}`],
    );
    expect(document).toContain('"region" : "eu-west-2"');
    expect(verifyIdentity(context.secret, document, signature)).toEqual({ instanceId: id, region: REGION });
  });

  test('Amazon Linux 2023 requires metadata tokens unless told otherwise', async () => {
    const { launch, compute } = startWorld();
    const strict = await launch({ ImageId: AL2023 });
    const relaxed = await launch({ ImageId: AL2023, MetadataOptions: { HttpTokens: 'optional' } });
    expect(compute.guestPlan(strict.physicalId).imds.tokensRequired).toBe(true);
    expect(compute.guestPlan(relaxed.physicalId).imds.tokensRequired).toBe(false);
  });

  test("an instance's own properties override the version of its launch template", async () => {
    const { launch, create, ec2 } = startWorld();
    const TagSpecifications = [{ ResourceType: 'instance', Tags: [{ Key: 'Tier', Value: 'web' }] }];
    const data = { ImageId: 'ami-87654321', InstanceType: 't3.micro', UserData: base64('one'), TagSpecifications };
    const template = await create('LaunchTemplate', { LaunchTemplateData: data });
    await template.update({ LaunchTemplateData: { ...data, UserData: base64('two') } });
    await template.update({});
    expect(template.attributes).toMatchObject({ LatestVersionNumber: '2', DefaultVersionNumber: '1' });

    const from = (Version) => ({
      ImageId: undefined,
      LaunchTemplate: { LaunchTemplateId: template.physicalId, Version },
    });
    const { physicalId } = await launch({ ...from('2'), InstanceType: 't3.large' });
    expect(ec2.instances.find(physicalId)).toMatchObject({
      imageId: 'ami-87654321',
      type: 't3.large',
      userData: base64('two'),
      tags: expect.arrayContaining([{ Key: 'Tier', Value: 'web' }]),
    });
    await expect(launch(from('3'))).rejects.toThrow('Launch template version 3 does not exist.');
  });

  test('it does not boot until the routes of its stack are in place', async () => {
    const { launch, network, compute } = startWorld();
    const { SubnetId, GatewayId, route } = await network({ MapPublicIpOnLaunch: true });
    const reachedInternet = [];
    compute.before.startGuest = (id) => reachedInternet.push(compute.guestPlan(id).publicAddress !== undefined);
    await launch({ SubnetId }, { siblingsSettled: () => route({ GatewayId }) });
    expect(reachedInternet).toEqual([true]);
  });

  test('without Compute it is a record that still stops, starts and terminates', async () => {
    const { launch, ec2 } = startWorld({ compute: null });
    const instance = await launch({ UserData: base64('one') });
    await instance.update({ UserData: base64('two') });
    expect(ec2.instances.find(instance.physicalId)).toMatchObject({ state: 'running', userData: base64('two') });
    await instance.delete();
    expect(ec2.instances.ofStack(STACK_ID).map(({ state }) => state)).toEqual(['terminated']);
    expect(await ec2.instances.logs(instance.physicalId)).toEqual([]);
  });

  test.each([
    [{ ImageId: undefined }, 'The request must contain the parameter ImageId'],
    [{ ImageId: 'ubuntu' }, 'Invalid id: "ubuntu" (expecting "ami-...")'],
    [{ InstanceType: 't3micro' }, "Invalid value 't3micro' for InstanceType."],
    [{ ImageId: AL2023, InstanceType: 't4g.nano' }, "The architecture 'arm64' of the specified instance type"],
    [{ BlockDeviceMappings: [{ DeviceName: '/dev/xvda', Ebs: { VolumeType: 'gp4' } }] }, "volume type 'gp4'"],
    [{ MetadataOptions: { HttpPutResponseHopLimit: 65 } }, 'Specify a value between 1 and 64.'],
    [{ InstanceType: 'm5.large', CreditSpecification: { CPUCredits: 'standard' } }, 'does not support T2 Unlimited'],
    [{ KeyName: 'lost' }, "The key pair 'lost' does not exist"],
    [{ UserData: '#!/bin/sh\necho plain' }, 'Invalid BASE64 encoding of user data.'],
    [{ UserData: base64('x'.repeat(16385)) }, 'User data is limited to 16384 bytes'],
    [{ IamInstanceProfile: 'lost' }, 'Invalid IAM Instance Profile name'],
    [{ SubnetId: 'subnet-0123' }, "The subnet ID 'subnet-0123' does not exist"],
    [{ AvailabilityZone: 'us-east-1a' }, 'Invalid availability zone: [us-east-1a]'],
    [{ SecurityGroups: ['lost'] }, "The security group 'lost' does not exist in default VPC"],
    [{ PrivateIpAddress: '10.0.0.9' }, "does not fall within the subnet's address range"],
    [{ PrivateIpAddress: '172.31.0.2' }, "is in subnet's reserved address range"],
    [{ Tags: [{ Key: 'aws:mine', Value: '' }] }, 'reserved for internal use'],
    [{ SecurityGroups: ['default'], NetworkInterfaces: [{ DeviceIndex: '0' }] }, 'instance-level security groups'],
  ])('%j is refused before anything is made', async (properties, message) => {
    const { launch, ec2, compute } = startWorld();
    await expect(launch(properties)).rejects.toThrow(message);
    expect(ec2.instances.ofStack(STACK_ID)).toEqual([]);
    expect(compute.calls).toEqual([]);
  });

  test("a subnet takes neither a group's name nor a group of another VPC", async () => {
    const { launch, network, ec2 } = startWorld();
    const { SubnetId } = await network();
    await expect(launch({ SubnetId, SecurityGroups: ['default'] })).rejects.toThrow(
      'The parameter groupName cannot be used with the parameter subnet',
    );
    await expect(launch({ SubnetId, SecurityGroupIds: [ec2.defaults(REGION).securityGroupId] })).rejects.toThrow(
      'belong to different networks',
    );
  });

  test('a full subnet refuses another instance until one is terminated', async () => {
    const { launch, network } = startWorld({ compute: null });
    const { SubnetId } = await network({ CidrBlock: '10.0.1.0/28' });
    const [first] = await Promise.all(Array.from({ length: 11 }, () => launch({ SubnetId })));
    await expect(launch({ SubnetId })).rejects.toMatchObject({ code: 'InsufficientFreeAddressesInSubnet' });
    await first.delete();
    expect((await launch({ SubnetId })).attributes.PrivateIp).toBe(first.attributes.PrivateIp);
  });
});

describe('notices', () => {
  const kinds = ({ notices }) =>
    notices.filter(({ path }) => path[1] !== 'InstanceType').map(({ kind, path }) => [kind, path[1]]);

  test('name a stand-in and each property that would matter on AWS', async () => {
    const { launch } = startWorld();
    const root = { DeviceName: '/dev/xvda', Ebs: { VolumeSize: 30 } };
    expect(kinds(await launch({ ImageId: AL2023, Monitoring: true, BlockDeviceMappings: [root] }))).toEqual([]);
    expect(kinds(await launch({ Ipv6AddressCount: 1, BlockDeviceMappings: [{ DeviceName: '/dev/sdf' }] }))).toEqual([
      ['ignored-property', 'Ipv6AddressCount'],
      ['stand-in', 'ImageId'],
    ]);
  });

  test("name a group's id where AWS takes a name", async () => {
    const { launch, ec2 } = startWorld();
    const instance = await launch({ ImageId: AL2023, SecurityGroups: [ec2.defaults(REGION).securityGroupId] });
    expect(kinds(instance)).toEqual([['lenient', 'SecurityGroups']]);
  });

  test('name an architecture other than that of the host', async () => {
    const { launch } = startWorld();
    const { notices } = await launch({ InstanceType: process.arch === 'arm64' ? 't3.nano' : 't4g.nano' });
    expect(notices.at(-1).message).toMatch(/nano is \w+ on AWS, and runs as \w+ here/);
  });

  test('a strict stack refuses a stand-in, also one that only the build reveals', async () => {
    const { launch, compute } = startWorld();
    const strict = { stack: { id: STACK_ID, region: REGION, strict: true } };
    await expect(launch({}, strict)).rejects.toThrow('Stackyard refuses a stand-in image in a strict stack.');
    expect(compute.calls).toEqual([]);
    compute.substitution = 'No registry is reachable.';
    await expect(launch({ ImageId: AL2023 }, strict)).rejects.toThrow('No registry is reachable.');
    expect(compute.guests.size).toBe(0);
  });
});

test("an instance's metadata lists the volumes that it was launched with", async () => {
  const { launch, create, ec2 } = startWorld();
  const BlockDeviceMappings = [{ DeviceName: '/dev/sdf', Ebs: { VolumeSize: 1 } }];
  const { physicalId: InstanceId, attributes } = await launch({ BlockDeviceMappings });
  const { VolumeId } = (await create('Volume', { AvailabilityZone: attributes.AvailabilityZone, Size: 1 })).attributes;
  await create('VolumeAttachment', { InstanceId, VolumeId, Device: '/dev/sdg' });
  const { entries } = ec2.networkPlan(REGION, attributes.VpcId).guests[0].imds;
  expect(Object.entries(entries).filter(([path]) => path.includes('block-device'))).toEqual([
    ['meta-data/block-device-mapping/ami', '/dev/xvda'],
    ['meta-data/block-device-mapping/ebs1', 'sdf'],
    ['meta-data/block-device-mapping/root', '/dev/xvda'],
  ]);
});
