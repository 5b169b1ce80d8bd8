import { Address6 } from 'ip-address';
import { ApiError, invalidValue } from '../../lib/api-error.ts';
import { EVERYWHERE, parseBlock } from './cidr.ts';
import { invalidParameter, refuseIfUsed, required } from './errors.ts';
import { derivedId, newId } from './ids.ts';
import type { AclAssociation, AclEntry, Direction, NetworkAcl } from './model.ts';
import type { Region } from './region.ts';
import { checkPorts, protocolName, protocolNumber } from './security-group-rules.ts';

const LAST_NUMBER = 32766;
/** The highest quota of entries that AWS grants, in each direction. */
const MAX_ENTRIES = 40;

export interface EntryKey {
  NetworkAclId?: string;
  RuleNumber?: number;
  Egress?: boolean;
}

export interface EntryRequest extends EntryKey {
  Protocol?: string | number;
  RuleAction?: string;
  CidrBlock?: string;
  Ipv6CidrBlock?: string;
  PortRange?: { From?: number; To?: number };
  Icmp?: { Type?: number; Code?: number };
}

/** Creates a network ACL, which denies everything until it has entries. */
export function createAcl(region: Region, vpcId: string): NetworkAcl {
  return region.acls.put({ id: newId('acl'), vpcId: region.vpcs.get(vpcId).id, entries: [], tags: [] });
}

/** Makes an ACL that admits everything, as a VPC's default one does. */
export function createOpenAcl(region: Region, vpcId: string, number = 100, id = newId('acl')): NetworkAcl {
  const all = { number, allow: true, protocol: -1, from: -1, to: -1, cidr: EVERYWHERE };
  const entries = (['egress', 'ingress'] as const).map((direction) => ({ direction, ...all }));
  return region.acls.put({ id, vpcId, entries, tags: [] });
}

export function deleteAcl(region: Region, id: string): void {
  if (region.vpcs.get(region.acls.get(id).vpcId).defaultAclId === id) {
    throw invalidValue(`cannot delete default network ACL ${id}`);
  }
  refuseIfUsed(
    `The networkAcl '${id}' has dependencies and cannot be deleted.`,
    region.aclAssociations.list().filter(({ aclId }) => aclId === id),
  );
  region.acls.delete(id);
}

export function createEntry(region: Region, request: EntryRequest): void {
  const { acl, others, found } = lookUp(region, request);
  const entry = entryOf(request);
  if (found) {
    const message = `The network acl entry identified by ${entry.number} already exists.`;
    throw new ApiError('NetworkAclEntryAlreadyExists', message);
  }
  if (others.filter(({ direction }) => direction === entry.direction).length >= MAX_ENTRIES) {
    throw new ApiError('NetworkAclEntryLimitExceeded', 'The maximum number of network acl entries has been reached.');
  }
  region.acls.update(acl.id, { entries: [...others, entry] });
}

/** Replaces an entry or, with no `replacement`, deletes it. */
export function replaceEntry(region: Region, key: EntryKey, replacement?: EntryRequest): void {
  const { acl, others, found } = lookUp(region, key);
  if (!found) {
    const message = `The network acl entry identified by ${key.RuleNumber} does not exist.`;
    throw new ApiError('InvalidNetworkAclEntry.NotFound', message);
  }
  region.acls.update(acl.id, { entries: replacement ? [...others, entryOf(replacement)] : others });
}

/** The newest association of a subnet counts, so deleting it in a rollback brings the older back. */
export function associateAcl(region: Region, aclId: string, subnetId: string): AclAssociation {
  const { vpcId } = region.acls.get(aclId);
  if (region.subnets.get(subnetId).vpcId !== vpcId) {
    throw invalidValue(`Network ACL ${aclId} and subnet ${subnetId} belong to different networks`);
  }
  return region.aclAssociations.put({ id: newId('aclassoc'), vpcId, aclId, subnetId, tags: [] });
}

export function aclAssociationOf(region: Region, subnetId: string): Pick<AclAssociation, 'id' | 'aclId'> {
  const own = region.aclAssociations.list().findLast((association) => association.subnetId === subnetId);
  const { defaultAclId } = region.vpcs.get(region.subnets.get(subnetId).vpcId);
  return own ?? { id: derivedId('aclassoc', subnetId), aclId: defaultAclId };
}

export function aclOf(region: Region, subnetId: string): NetworkAcl {
  return region.acls.get(aclAssociationOf(region, subnetId).aclId);
}

export function directionOf({ Egress }: EntryKey): Direction {
  return Egress ? 'egress' : 'ingress';
}

function lookUp(region: Region, key: EntryKey): { acl: NetworkAcl; others: AclEntry[]; found: boolean } {
  const acl = region.acls.get(required('NetworkAclId', key.NetworkAclId));
  const others = acl.entries.filter((each) => each.number !== key.RuleNumber || each.direction !== directionOf(key));
  return { acl, others, found: others.length < acl.entries.length };
}

function entryOf(request: EntryRequest): AclEntry {
  const { RuleNumber: number = 0, RuleAction = '', PortRange, Icmp } = request;
  if (number < 1 || number > LAST_NUMBER) {
    throw invalidParameter('ruleNumber', number, `It must be between 1 and ${LAST_NUMBER}.`);
  }
  if (!/^(allow|deny)$/i.test(RuleAction)) {
    throw invalidParameter('ruleAction', RuleAction, 'Valid values are allow and deny.');
  }
  const protocol = protocolName(String(required('Protocol', request.Protocol)));
  const [fromPort, toPort] = protocol.startsWith('icmp') ? [Icmp?.Type, Icmp?.Code] : [PortRange?.From, PortRange?.To];
  const ports = checkPorts(protocol, { fromPort, toPort });
  return {
    direction: directionOf(request),
    number,
    allow: RuleAction.toLowerCase() === 'allow',
    protocol: protocolNumber(protocol),
    from: ports.fromPort,
    to: ports.toPort,
    cidr: blockIn(request),
  };
}

function blockIn({ CidrBlock, Ipv6CidrBlock }: EntryRequest): string {
  if (!Ipv6CidrBlock) return parseBlock('cidrBlock', required('cidrBlock or ipv6CidrBlock', CidrBlock)).cidr;
  if (Address6.isValid(Ipv6CidrBlock)) return Ipv6CidrBlock;
  throw invalidParameter('ipv6CidrBlock', Ipv6CidrBlock, 'This is not a valid CIDR block.');
}
