import type { Resource } from '../../../engine/contract.ts';
import { ignored } from '../../common/resources/notices.ts';
import { type Tagged, tagsOf } from '../../common/resources/tags.ts';
import {
  allocateAddress,
  associateAddress,
  disassociateAddress,
  findAssociated,
  releaseAddress,
  resolveAddress,
} from '../elastic-addresses.ts';
import { declareTags } from '../tags.ts';
import { ec2Handler } from './lifecycle.ts';

interface Properties extends Tagged {
  InstanceId?: string;
  Address?: string;
  TransferAddress?: string;
}

function noteChosenAddress(resource: Resource<Properties>): void {
  for (const name of ['Address', 'TransferAddress'] as const) {
    if (resource.properties[name]) ignored(resource, name, 'public addresses are loopback addresses of this machine');
  }
}

export const eip = ec2Handler<Properties>({
  after: ['AWS::EC2::VPCGatewayAttachment'],

  make: (region) => allocateAddress(region).address,

  configure(region, id, resource, previous) {
    const { InstanceId, Tags } = resource.properties;
    const address = resolveAddress(region, { PublicIp: id });
    noteChosenAddress(resource);
    if (InstanceId) associateAddress(region, address, { InstanceId });
    else if (previous?.InstanceId) disassociateAddress(region, address);
    declareTags(region.addresses, address.id, tagsOf(resource, Tags));
    return { PublicIp: id, AllocationId: address.id };
  },

  remove(region, id) {
    disassociateAddress(region, resolveAddress(region, { PublicIp: id }));
    releaseAddress(region, resolveAddress(region, { PublicIp: id }));
  },
});

interface EipAssociationProperties {
  AllocationId?: string;
  EIP?: string;
  InstanceId?: string;
  NetworkInterfaceId?: string;
}

export const eipAssociation = ec2Handler<EipAssociationProperties>({
  after: ['AWS::EC2::VPCGatewayAttachment'],

  make(region, { properties }) {
    const address = resolveAddress(region, { AllocationId: properties.AllocationId, PublicIp: properties.EIP });
    return associateAddress(region, address, properties);
  },

  configure: (_region, id) => ({ Id: id }),

  remove(region, id) {
    const address = findAssociated(region, id);
    if (address) disassociateAddress(region, address);
  },
});
