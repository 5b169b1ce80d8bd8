import {
  associateAddress,
  disassociateAddress,
  findAssociated,
  resolveAddress,
} from '../../services/ec2/elastic-addresses.ts';
import { ec2Handler } from './lifecycle.ts';

interface Properties {
  AllocationId?: string;
  EIP?: string;
  InstanceId?: string;
  NetworkInterfaceId?: string;
}

export const eipAssociation = ec2Handler<Properties>({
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
