import { ApiError } from '../../lib/api-error.ts';
import { contains, overlaps, parseBlock } from './cidr.ts';
import { invalidParameter, refuseIfUsed } from './errors.ts';
import { newId } from './ids.ts';
import type { Subnet, Vpc } from './model.ts';
import { createOpenAcl } from './network-acls.ts';
import type { Region } from './region.ts';
import { defaultRules } from './security-group-rules.ts';

const RESERVED_BLOCKS = ['0.0.0.0/8', '127.0.0.0/8', '169.254.0.0/16', '224.0.0.0/4'];

/** Makes a VPC with its main route table, default security group and default network ACL. */
export function createVpc(region: Region, cidrBlock: string, tenancy = 'default', vpcId = newId('vpc')): Vpc {
  const cidr = checkBlock(cidrBlock);
  if (tenancy !== 'default' && tenancy !== 'dedicated') {
    throw invalidParameter('instanceTenancy', tenancy, 'The tenancy value is not supported.');
  }
  const defaultGroupId = newId('sg');
  region.groups.put({
    id: defaultGroupId,
    vpcId,
    name: 'default',
    description: 'default VPC security group',
    rules: defaultRules(defaultGroupId),
    tags: [],
  });
  return region.vpcs.put({
    id: vpcId,
    vpcId,
    cidr,
    extraBlocks: [],
    isDefault: false,
    dnsSupport: true,
    dnsHostnames: false,
    tenancy,
    defaultGroupId,
    defaultAclId: createOpenAcl(region, vpcId).id,
    mainRouteTableId: region.routeTables.put({ id: newId('rtb'), vpcId, routes: [], tags: [] }).id,
    tags: [],
  });
}

export function deleteVpc(region: Region, id: string): void {
  const vpc = region.vpcs.get(id);
  const members = [region.subnets, region.gateways, region.routeTables, region.groups, region.endpoints, region.acls]
    .flatMap((table): { id: string }[] => table.inVpc(id))
    .filter((member) => ![vpc.defaultGroupId, vpc.mainRouteTableId, vpc.defaultAclId].includes(member.id));
  refuseIfUsed(`The vpc '${id}' has dependencies and cannot be deleted.`, members);
  region.groups.delete(vpc.defaultGroupId);
  region.routeTables.delete(vpc.mainRouteTableId);
  region.acls.delete(vpc.defaultAclId);
  region.vpcs.delete(id);
}

export function blocksOf(vpc: Vpc): string[] {
  return [vpc.cidr, ...vpc.extraBlocks.map((block) => block.cidr)];
}

export function isLocal(vpc: Vpc, cidr: string): boolean {
  return blocksOf(vpc).some((block) => contains(block, cidr));
}

/** Adds a CIDR block to a VPC, and returns the association's id. */
export function addBlock(region: Region, vpcId: string, cidrBlock: string): string {
  const vpc = region.vpcs.get(vpcId);
  const block = { id: newId('vpc-cidr-assoc'), cidr: checkBlock(cidrBlock) };
  if (blocksOf(vpc).some((cidr) => overlaps(cidr, block.cidr))) {
    throw new ApiError('CidrConflict', `The CIDR '${cidrBlock}' conflicts with an existing CIDR block of ${vpcId}`);
  }
  region.vpcs.update(vpcId, { extraBlocks: [...vpc.extraBlocks, block] });
  return block.id;
}

export function removeBlock(region: Region, vpcId: string, associationId: string): void {
  const { extraBlocks } = region.vpcs.get(vpcId);
  const block = extraBlocks.find(({ id }) => id === associationId);
  if (!block) return;
  refuseIfUsed(
    `The vpc ${vpcId} currently has a subnet within CIDR block ${block.cidr}`,
    region.subnets.inVpc(vpcId).filter((subnet) => overlaps(subnet.cidr, block.cidr)),
  );
  region.vpcs.update(vpcId, { extraBlocks: extraBlocks.filter((other) => other !== block) });
}

export function defaultVpc(region: Region): Vpc {
  const vpc = region.vpcs.list().find(({ isDefault }) => isDefault);
  if (vpc) return vpc;
  throw new ApiError('VPCIdNotSpecified', 'No default VPC for this user');
}

/** Returns the default subnets. Each zone has one, unless it has been deleted. */
export function defaultSubnets(region: Region): Subnet[] {
  return region.subnets.inVpc(defaultVpc(region).id).filter(({ isDefault }) => isDefault);
}

/** Public host names, private zones, private endpoints and file systems all need both DNS settings on. */
export function hasDnsNames(vpc: Vpc | undefined): boolean {
  return vpc !== undefined && vpc.dnsSupport && vpc.dnsHostnames;
}

function checkBlock(text: string): string {
  const { cidr, prefixLength } = parseBlock('cidrBlock', text);
  if (prefixLength < 16 || prefixLength > 28 || RESERVED_BLOCKS.some((reserved) => overlaps(reserved, cidr))) {
    throw new ApiError('InvalidVpc.Range', `The CIDR '${text}' is invalid.`, {
      explanation: `A VPC's block is between /16 and /28, and outside ${RESERVED_BLOCKS.join(', ')}.`,
    });
  }
  return cidr;
}
