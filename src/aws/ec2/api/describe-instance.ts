import type * as Sdk from '@aws-sdk/client-ec2';
import { USUAL_ROOT } from '../../../schemas/requests/block-devices.ts';
import { architectureOfType } from '../../../schemas/requests/launches.ts';
import { elasticAddressOf } from '../elastic-addresses.ts';
import { privateDnsNameOf, publicDnsNameOf } from '../host-names.ts';
import { derivedId } from '../ids.ts';
import { stateOf } from '../instance-states.ts';
import type { Instance } from '../model.ts';
import type { Region } from '../region.ts';
import { volumesOf } from '../volume-contents.ts';
import { groupIdentifiers, tagSet } from './actions.ts';
import type { Fields } from './filters.ts';

// This file describes an instance as DescribeInstances does, and lists that action's filters.

const reservationOf = ({ id, reservation }: Instance): string => reservation?.id ?? derivedId('r', id);

export function describeReservations(region: Region, instances: Instance[]): Sdk.Reservation[] {
  const reservations = new Map<string, Sdk.Instance[]>();
  for (const instance of instances) {
    const id = reservationOf(instance);
    reservations.set(id, [...(reservations.get(id) ?? []), describeInstance(region, instance)]);
  }
  const OwnerId = region.account.id;
  return Array.from(reservations, ([ReservationId, Instances]) => ({ ReservationId, OwnerId, Groups: [], Instances }));
}

export function describeInstance(region: Region, instance: Instance): Sdk.Instance {
  const { metadataOptions, instanceProfileArn: Arn, stateReason: reason } = instance;
  return {
    InstanceId: instance.id,
    ImageId: instance.imageId,
    InstanceType: instance.type as Sdk._InstanceType,
    InstanceLifecycle: instance.spot ? 'spot' : undefined,
    KeyName: instance.key?.name,
    State: stateOf(instance),
    StateReason: reason && { Code: reason.code, Message: `${reason.code}: ${reason.message}` },
    StateTransitionReason: reason?.code.startsWith('Client.') ? 'User initiated' : '',
    LaunchTime: new Date(instance.launchedAt),
    ClientToken: instance.token,
    AmiLaunchIndex: instance.reservation?.index ?? 0,
    Architecture: architectureOfType(instance.type),
    Placement: { AvailabilityZone: instance.zone, GroupName: '', Tenancy: 'default' },
    IamInstanceProfile: Arn ? { Arn, Id: region.account.findInstanceProfile(Arn)?.id } : undefined,
    MetadataOptions: {
      State: 'applied',
      HttpEndpoint: metadataOptions.enabled ? 'enabled' : 'disabled',
      HttpTokens: metadataOptions.tokensRequired ? 'required' : 'optional',
      HttpPutResponseHopLimit: metadataOptions.hopLimit,
      HttpProtocolIpv6: 'disabled',
      InstanceMetadataTags: metadataOptions.servesTags ? 'enabled' : 'disabled',
    },
    Monitoring: { State: 'disabled' },
    PlatformDetails: 'Linux/UNIX',
    RootDeviceName: instance.rootDevice ?? USUAL_ROOT.device,
    RootDeviceType: 'ebs',
    VirtualizationType: 'hvm',
    Hypervisor: 'xen',
    EbsOptimized: false,
    BlockDeviceMappings: volumesOf(region, instance.id).map(({ volume, attachment }) => ({
      DeviceName: attachment.device,
      Ebs: {
        VolumeId: volume.id,
        Status: 'attached',
        AttachTime: new Date(attachment.attachedAt),
        DeleteOnTermination: attachment.deleteOnTermination,
      },
    })),
    ProductCodes: [],
    Tags: tagSet(instance),
    ...(instance.state === 'terminated'
      ? { PrivateDnsName: '', PublicDnsName: '', SecurityGroups: [], NetworkInterfaces: [] }
      : describeNetwork(region, instance)),
  };
}

export function instanceFields(region: Region): Fields<Instance> {
  const live = (instance: Instance): Instance | undefined => (instance.state === 'terminated' ? undefined : instance);
  const groupIds = (instance: Instance): string[] => live(instance)?.securityGroupIds ?? [];
  const groupNames = (instance: Instance): string[] => groupIds(instance).map((id) => region.groups.get(id).name);
  return {
    architecture: (instance) => architectureOfType(instance.type),
    'availability-zone': (instance) => instance.zone,
    'block-device-mapping.device-name': ({ id }) => volumesOf(region, id).map(({ attachment }) => attachment.device),
    'block-device-mapping.volume-id': ({ id }) => volumesOf(region, id).map(({ volume }) => volume.id),
    'client-token': (instance) => instance.token,
    'dns-name': (instance) => publicDnsNameOf(region, instance),
    'group-id': groupIds,
    'group-name': groupNames,
    'iam-instance-profile.arn': (instance) => instance.instanceProfileArn,
    'iam-instance-profile.name': (instance) => instance.instanceProfileArn?.split('/').at(-1),
    'image-id': (instance) => instance.imageId,
    'instance-id': (instance) => instance.id,
    'instance-lifecycle': () => undefined,
    'instance-state-code': (instance) => stateOf(instance).Code,
    'instance-state-name': (instance) => instance.state,
    'instance-type': (instance) => instance.type,
    'instance.group-id': groupIds,
    'instance.group-name': groupNames,
    'ip-address': (instance) => instance.publicAddress,
    'key-name': (instance) => instance.key?.name,
    'launch-time': (instance) => new Date(instance.launchedAt).toISOString(),
    'metadata-options.http-tokens': (instance) => (instance.metadataOptions.tokensRequired ? 'required' : 'optional'),
    'network-interface.addresses.association.public-ip': (instance) => instance.publicAddress,
    'network-interface.addresses.private-ip-address': (instance) => live(instance)?.privateAddress,
    'network-interface.association.public-ip': (instance) => instance.publicAddress,
    'network-interface.group-id': groupIds,
    'network-interface.group-name': groupNames,
    'network-interface.mac-address': (instance) => live(instance)?.mac,
    'network-interface.network-interface-id': (instance) => live(instance)?.interfaceId,
    'network-interface.subnet-id': (instance) => live(instance)?.subnetId,
    'network-interface.vpc-id': (instance) => live(instance)?.vpcId,
    'owner-id': () => region.account.id,
    platform: () => undefined,
    'private-dns-name': (instance) => live(instance) && privateDnsNameOf(instance),
    'private-ip-address': (instance) => live(instance)?.privateAddress,
    'reservation-id': reservationOf,
    'root-device-type': () => 'ebs',
    'source-dest-check': (instance) => live(instance)?.sourceDestCheck,
    'subnet-id': (instance) => live(instance)?.subnetId,
    'vpc-id': (instance) => live(instance)?.vpcId,
  };
}

function describeNetwork(region: Region, instance: Instance): Sdk.Instance {
  const { publicAddress: PublicIp, interfaceId } = instance;
  const PublicDnsName = publicDnsNameOf(region, instance);
  const Groups = groupIdentifiers(region, instance.securityGroupIds);
  const IpOwnerId = elasticAddressOf(region, interfaceId) ? region.account.id : 'amazon';
  const Association = PublicIp ? { PublicIp, PublicDnsName, IpOwnerId } : undefined;
  const address = { PrivateIpAddress: instance.privateAddress, PrivateDnsName: privateDnsNameOf(instance) };
  const place = { VpcId: instance.vpcId, SubnetId: instance.subnetId, SourceDestCheck: instance.sourceDestCheck };
  const primary: Sdk.InstanceNetworkInterface = {
    ...address,
    ...place,
    NetworkInterfaceId: interfaceId,
    MacAddress: instance.mac,
    OwnerId: region.account.id,
    Status: 'in-use',
    InterfaceType: 'interface',
    Description: '',
    Groups,
    Association,
    Attachment: {
      AttachmentId: derivedId('eni-attach', instance.id),
      DeviceIndex: 0,
      Status: 'attached',
      DeleteOnTermination: !region.interfaces.find(interfaceId),
    },
    PrivateIpAddresses: [{ ...address, Primary: true, Association }],
    Ipv6Addresses: [],
  };
  return {
    ...address,
    ...place,
    PublicIpAddress: PublicIp,
    PublicDnsName,
    SecurityGroups: Groups,
    NetworkInterfaces: [primary],
  };
}
