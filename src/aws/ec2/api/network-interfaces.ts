import type * as Sdk from '@aws-sdk/client-ec2';
import { DescribeNetworkInterfaces$, ModifyNetworkInterfaceAttribute$ } from '@aws-sdk/client-ec2';
import { elasticAddressOf, instanceWith } from '../elastic-addresses.ts';
import { endpointInterfaceId } from '../endpoints.ts';
import { invalidCombination } from '../errors.ts';
import { derivedId } from '../ids.ts';
import type { NetworkInterface } from '../model.ts';
import { setInterfaceGroups, setSourceDestCheck } from '../network-interfaces.ts';
import type { Region } from '../region.ts';
import { ec2Action, groupIdentifiers } from './actions.ts';
import { select } from './filters.ts';

type Listed = NetworkInterface & { type?: Sdk.NetworkInterfaceType };

/** Lists all interfaces, including those that instances, NAT gateways and endpoints make for themselves. */
function interfacesOf(region: Region): Listed[] {
  const ofInstances = region
    .liveInstances()
    .filter(({ interfaceId }) => !region.interfaces.find(interfaceId))
    .map((instance) => ({ ...instance, id: instance.interfaceId, type: undefined, tags: [] }));
  const ofGateways = region.natGateways
    .list()
    .filter(({ regional }) => !regional)
    .map(
      (gateway): Listed => ({
        ...gateway,
        id: gateway.interfaceId,
        type: 'natGateway',
        securityGroupIds: [],
        sourceDestCheck: false,
        tags: [],
      }),
    );
  const ofEndpoints = region.endpoints.list().flatMap(({ id, vpcId, securityGroupIds, interfaces }) =>
    interfaces.map(
      (each): Listed => ({
        ...each,
        id: endpointInterfaceId(id, each.subnetId),
        type: 'vpc_endpoint',
        vpcId,
        securityGroupIds,
        sourceDestCheck: true,
        tags: [],
      }),
    ),
  );
  return [...region.interfaces.list(), ...ofInstances, ...ofGateways, ...ofEndpoints];
}

function describeInterface(region: Region, listed: Listed): Sdk.NetworkInterface {
  const { id, privateAddress: PrivateIpAddress, balancer, type } = listed;
  const instance = instanceWith(region, id);
  const elastic = elasticAddressOf(region, id);
  const PublicIp = elastic?.address ?? instance?.publicAddress ?? balancer?.publicAddress;
  const Association = PublicIp
    ? { PublicIp, AllocationId: elastic?.id, AssociationId: elastic?.association?.id }
    : undefined;
  return {
    NetworkInterfaceId: id,
    InterfaceType: type ?? 'interface',
    VpcId: listed.vpcId,
    SubnetId: listed.subnetId,
    AvailabilityZone: region.subnets.get(listed.subnetId).zone,
    OwnerId: region.account.id,
    Status: (instance ?? balancer ?? type) ? 'in-use' : 'available',
    MacAddress: instance?.mac,
    PrivateIpAddress,
    PrivateIpAddresses: [{ PrivateIpAddress, Primary: true, Association }],
    Association,
    Attachment: instance && {
      AttachmentId: derivedId('eni-attach', instance.id),
      InstanceId: instance.id,
      DeviceIndex: 0,
      Status: 'attached',
    },
    Groups: groupIdentifiers(region, listed.securityGroupIds),
    SourceDestCheck: listed.sourceDestCheck,
    TagSet: listed.tags,
  };
}

export const networkInterfaceActions = [
  ec2Action<Sdk.DescribeNetworkInterfacesRequest, Sdk.DescribeNetworkInterfacesResult>(
    DescribeNetworkInterfaces$,
    (input, region) => {
      const all = interfacesOf(region);
      const named = input.NetworkInterfaceIds?.map(
        (id) => all.find((each) => each.id === id) ?? region.interfaces.get(id),
      );
      const { page, NextToken } = select<Listed>(named?.length ? named : all, input, {
        'addresses.private-ip-address': (each) => each.privateAddress,
        'association.public-ip': (each) => describeInterface(region, each).Association?.PublicIp,
        'attachment.device-index': (each) => instanceWith(region, each.id) && 0,
        'attachment.instance-id': (each) => instanceWith(region, each.id)?.id,
        'availability-zone': (each) => region.subnets.get(each.subnetId).zone,
        'group-id': (each) => each.securityGroupIds,
        'interface-type': (each) => each.type ?? 'interface',
        'mac-address': (each) => instanceWith(region, each.id)?.mac,
        'network-interface-id': (each) => each.id,
        'private-ip-address': (each) => each.privateAddress,
        status: (each) => describeInterface(region, each).Status,
        'subnet-id': (each) => each.subnetId,
        'vpc-id': (each) => each.vpcId,
      });
      return { NetworkInterfaces: page.map((each) => describeInterface(region, each)), NextToken };
    },
  ),

  ec2Action<Sdk.ModifyNetworkInterfaceAttributeRequest>(
    ModifyNetworkInterfaceAttribute$,
    ({ NetworkInterfaceId = '', SourceDestCheck, Groups }, region) => {
      if (SourceDestCheck?.Value !== undefined)
        return setSourceDestCheck(region, NetworkInterfaceId, SourceDestCheck.Value);
      if (Groups) return setInterfaceGroups(region, NetworkInterfaceId, Groups);
      throw invalidCombination('No attributes specified that Stackyard can change.');
    },
  ),
];
