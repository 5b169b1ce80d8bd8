import { associateAcl } from '../../services/ec2/network-acls.ts';
import { ec2Handler } from './lifecycle.ts';

export const subnetNetworkAclAssociation = ec2Handler<{ NetworkAclId: string; SubnetId: string }>({
  make: (region, { properties }) => associateAcl(region, properties.NetworkAclId, properties.SubnetId).id,

  configure: (_region, id) => ({ AssociationId: id }),

  remove: (region, id) => region.aclAssociations.delete(id),
});
