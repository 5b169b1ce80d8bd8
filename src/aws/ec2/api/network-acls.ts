import type * as Sdk from '@aws-sdk/client-ec2';
import {
  CreateNetworkAcl$,
  CreateNetworkAclEntry$,
  DeleteNetworkAcl$,
  DeleteNetworkAclEntry$,
  DescribeNetworkAcls$,
  ReplaceNetworkAclAssociation$,
  ReplaceNetworkAclEntry$,
} from '@aws-sdk/client-ec2';
import { EVERYWHERE, isCidr } from '../cidr.ts';
import type { AclEntry, NetworkAcl } from '../model.ts';
import { aclAssociationOf, associateAcl, createAcl, createEntry, deleteAcl, replaceEntry } from '../network-acls.ts';
import type { Region } from '../region.ts';
import { ICMP, TCP, UDP } from '../security-group-rules.ts';
import { createTagged, ec2Action } from './actions.ts';
import { byIds, select } from './filters.ts';

const DENY_THE_REST = { number: 32767, allow: false, protocol: -1, from: -1, to: -1, cidr: EVERYWHERE };

function describeEntry({ direction, number, allow, protocol, from, to, cidr }: AclEntry): Sdk.NetworkAclEntry {
  return {
    Egress: direction === 'egress',
    RuleNumber: number,
    RuleAction: allow ? 'allow' : 'deny',
    Protocol: String(protocol),
    [isCidr(cidr) ? 'CidrBlock' : 'Ipv6CidrBlock']: cidr,
    PortRange: protocol === TCP || protocol === UDP ? { From: from, To: to } : undefined,
    IcmpTypeCode: protocol === ICMP ? { Type: from, Code: to } : undefined,
  };
}

function associationsOf(region: Region, { id, vpcId }: NetworkAcl): Sdk.NetworkAclAssociation[] {
  return region.subnets.inVpc(vpcId).flatMap(({ id: SubnetId }) => {
    const association = aclAssociationOf(region, SubnetId);
    return association.aclId === id ? [{ NetworkAclAssociationId: association.id, NetworkAclId: id, SubnetId }] : [];
  });
}

function describeAcl(region: Region, acl: NetworkAcl): Sdk.NetworkAcl {
  const entries = (['egress', 'ingress'] as const).flatMap((direction) => [
    ...acl.entries.filter((entry) => entry.direction === direction).sort((a, b) => a.number - b.number),
    { direction, ...DENY_THE_REST },
  ]);
  return {
    NetworkAclId: acl.id,
    VpcId: acl.vpcId,
    IsDefault: region.vpcs.get(acl.vpcId).defaultAclId === acl.id,
    OwnerId: region.account.id,
    Entries: entries.map(describeEntry),
    Associations: associationsOf(region, acl),
    Tags: acl.tags,
  };
}

export const networkAclActions = [
  ec2Action<Sdk.CreateNetworkAclRequest, Sdk.CreateNetworkAclResult>(CreateNetworkAcl$, (input, region) => {
    const acl = createTagged(region.acls, input, () => createAcl(region, input.VpcId ?? ''));
    return { NetworkAcl: describeAcl(region, acl) };
  }),

  ec2Action<Sdk.DeleteNetworkAclRequest>(DeleteNetworkAcl$, ({ NetworkAclId = '' }, region) =>
    deleteAcl(region, NetworkAclId),
  ),

  ec2Action<Sdk.CreateNetworkAclEntryRequest>(CreateNetworkAclEntry$, (input, region) =>
    createEntry(region, { ...input, Icmp: input.IcmpTypeCode }),
  ),

  ec2Action<Sdk.ReplaceNetworkAclEntryRequest>(ReplaceNetworkAclEntry$, (input, region) =>
    replaceEntry(region, input, { ...input, Icmp: input.IcmpTypeCode }),
  ),

  ec2Action<Sdk.DeleteNetworkAclEntryRequest>(DeleteNetworkAclEntry$, (input, region) => replaceEntry(region, input)),

  ec2Action<Sdk.ReplaceNetworkAclAssociationRequest, Sdk.ReplaceNetworkAclAssociationResult>(
    ReplaceNetworkAclAssociation$,
    ({ AssociationId = '', NetworkAclId = '' }, region) => {
      const subnet = region.subnets.list().find(({ id }) => aclAssociationOf(region, id).id === AssociationId);
      const { id } = associateAcl(
        region,
        NetworkAclId,
        subnet?.id ?? region.aclAssociations.get(AssociationId).subnetId,
      );
      region.aclAssociations.delete(AssociationId);
      return { NewAssociationId: id };
    },
  ),

  ec2Action<Sdk.DescribeNetworkAclsRequest, Sdk.DescribeNetworkAclsResult>(DescribeNetworkAcls$, (input, region) => {
    const { page, NextToken } = select(byIds(region.acls, input.NetworkAclIds), input, {
      'association.association-id': (acl) => associationsOf(region, acl).map((each) => each.NetworkAclAssociationId),
      'association.subnet-id': (acl) => associationsOf(region, acl).map((each) => each.SubnetId),
      default: (acl) => describeAcl(region, acl).IsDefault,
      'entry.cidr': (acl) => acl.entries.map(({ cidr }) => cidr),
      'entry.rule-number': (acl) => acl.entries.map(({ number }) => number),
      'network-acl-id': (acl) => acl.id,
      'owner-id': () => region.account.id,
      'vpc-id': (acl) => acl.vpcId,
    });
    return { NetworkAcls: page.map((acl) => describeAcl(region, acl)), NextToken };
  }),
];
