import { aclEntryId } from '../../protocol/drops.ts';
import { createEntry, directionOf, type EntryRequest, replaceEntry } from '../../services/ec2/network-acls.ts';
import { ec2Handler } from './lifecycle.ts';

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
