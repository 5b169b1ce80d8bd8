import type * as Sdk from '@aws-sdk/client-ec2';
import {
  AllocateAddress$,
  AssociateAddress$,
  DescribeAddresses$,
  DisassociateAddress$,
  ReleaseAddress$,
} from '@aws-sdk/client-ec2';
import { ApiError } from '../../../lib/api-error.ts';
import {
  allocateAddress,
  associateAddress,
  disassociateAddress,
  findAssociated,
  instanceWith,
  releaseAddress,
  resolveAddress,
} from '../elastic-addresses.ts';
import type { ElasticAddress } from '../model.ts';
import type { Region } from '../region.ts';
import { createTagged, ec2Action, tagSet } from './actions.ts';
import { byIds, select } from './filters.ts';

function describeAddress(region: Region, address: ElasticAddress): Sdk.Address {
  const { association } = address;
  const instance = association && instanceWith(region, association.interfaceId);
  const natGateway = region.natGateways.list().find(({ interfaceId }) => interfaceId === association?.interfaceId);
  return {
    AllocationId: address.id,
    PublicIp: address.address,
    Domain: 'vpc',
    PublicIpv4Pool: 'amazon',
    NetworkBorderGroup: region.name,
    Tags: tagSet(address),
    ...(association && {
      AssociationId: association.id,
      InstanceId: instance?.id,
      NetworkInterfaceId: association.interfaceId,
      NetworkInterfaceOwnerId: region.account.id,
      PrivateIpAddress: (instance ?? natGateway ?? region.interfaces.get(association.interfaceId)).privateAddress,
    }),
  };
}

export const addressActions = [
  ec2Action<Sdk.AllocateAddressRequest, Sdk.AllocateAddressResult>(AllocateAddress$, (input, region) => {
    const address = createTagged(region.addresses, input, () => allocateAddress(region));
    return describeAddress(region, address);
  }),

  ec2Action<Sdk.ReleaseAddressRequest>(ReleaseAddress$, (input, region) =>
    releaseAddress(region, resolveAddress(region, input)),
  ),

  ec2Action<Sdk.AssociateAddressRequest, Sdk.AssociateAddressResult>(AssociateAddress$, (input, region) => {
    const address = resolveAddress(region, input);
    if (address.association && input.AllowReassociation === false) {
      throw new ApiError(
        'Resource.AlreadyAssociated',
        `resource ${address.id} is already associated with associate-id ${address.association.id}`,
      );
    }
    return { AssociationId: associateAddress(region, address, input) };
  }),

  ec2Action<Sdk.DisassociateAddressRequest>(DisassociateAddress$, (input, region) => {
    const { AssociationId } = input;
    const address = AssociationId ? findAssociated(region, AssociationId) : resolveAddress(region, input);
    if (address) return disassociateAddress(region, address);
    throw new ApiError('InvalidAssociationID.NotFound', `The association ID '${AssociationId}' does not exist`);
  }),

  ec2Action<Sdk.DescribeAddressesRequest, Sdk.DescribeAddressesResult>(DescribeAddresses$, (input, region) => {
    const named = input.PublicIps?.map((PublicIp) => resolveAddress(region, { PublicIp }).id) ?? [];
    const { page } = select(byIds(region.addresses, [...named, ...(input.AllocationIds ?? [])]), input, {
      'allocation-id': (address) => address.id,
      'association-id': (address) => address.association?.id,
      domain: () => 'vpc',
      'instance-id': (address) => describeAddress(region, address).InstanceId,
      'network-interface-id': (address) => address.association?.interfaceId,
      'private-ip-address': (address) => describeAddress(region, address).PrivateIpAddress,
      'public-ip': (address) => address.address,
    });
    return { Addresses: page.map((address) => describeAddress(region, address)) };
  }),
];
