import { type Tagged, tagsOf } from '../../common/resources/tags.ts';
import { aclEntryId } from '../ids.ts';
import {
  associateAcl,
  createAcl,
  createEntry,
  deleteAcl,
  directionOf,
  type EntryRequest,
  replaceEntry,
} from '../network-acls.ts';
import { declareTags } from '../tags.ts';
import { ec2Handler } from './lifecycle.ts';

export const networkAcl = ec2Handler<{ VpcId: string } & Tagged>({
  make: (region, { properties }) => createAcl(region, properties.VpcId).id,

  configure(region, id, resource) {
    declareTags(region.acls, id, tagsOf(resource, resource.properties.Tags));
    return { Id: id };
  },

  remove: deleteAcl,
});

export const networkAclEntry = ec2Handler<EntryRequest & { NetworkAclId: string; RuleNumber: number }>({
  make(region, { properties }) {
    createEntry(region, properties);
    return aclEntryId(properties.NetworkAclId, directionOf(properties), properties.RuleNumber);
  },

  configure(region, id, { properties }) {
    replaceEntry(region, properties, properties);
    return { Id: id };
  },

  remove: (region, _id, properties) => replaceEntry(region, properties),
});

export const subnetNetworkAclAssociation = ec2Handler<{ NetworkAclId: string; SubnetId: string }>({
  make: (region, { properties }) => associateAcl(region, properties.NetworkAclId, properties.SubnetId).id,

  configure: (_region, id) => ({ AssociationId: id }),

  remove: (region, id) => region.aclAssociations.delete(id),
});
