import type {
  Given,
  GivenInVpc,
  GivenKeyPair,
  GivenLaunchTemplate,
  GivenNetworkInterface,
  GivenRequest,
  GivenSecurityGroup,
  GivenVpc,
} from '../../../protocol/control/given.ts';
import { conflict, eachGiven, type PreparedGivens, refusalOf, requireSame, type Undo } from '../../common/given.ts';
import type { Services } from '../../services.ts';
import { parseBlock } from '../cidr.ts';
import { allocateAddress } from '../elastic-addresses.ts';
import { attachGateway, createGateway } from '../gateways.ts';
import { generateKey, type KeyMaterial, readPublicKey } from '../key-material.ts';
import { addKeyPair, findKeyPair } from '../key-pairs.ts';
import { createLaunchTemplate } from '../launch-templates.ts';
import type { Rule } from '../model.ts';
import { createOpenAcl } from '../network-acls.ts';
import { createInterface, setInterfaceGroups } from '../network-interfaces.ts';
import type { Region } from '../region.ts';
import { createRouteTable } from '../route-tables.ts';
import { buildRule, distinctRules, ruleKey } from '../security-group-rules.ts';
import { authorize, createGroup } from '../security-groups.ts';
import { createVpc, defaultVpc } from '../vpcs.ts';
import { supplySubnet } from './subnets.ts';

const DEFAULT_CIDR_BLOCK = '10.0.0.0/16';
/** A given ACL admits everything by this rule, which comes after any of a template's. */
const LAST_RULE_NUMBER = 32_766;

type Key = GivenKeyPair & { material: KeyMaterial };

/** Prepares the given networks, launch templates and key pairs. */
export async function prepareGivens({ region, given }: GivenRequest, { ec2 }: Services): Promise<PreparedGivens> {
  const keys = await prepareKeys(given.keyPairs);
  return { make: (undo) => supplyEc2(ec2.region(region), given, keys, undo) };
}

function prepareKeys(keyPairs: GivenKeyPair[]): Promise<Key[]> {
  return Promise.all(
    keyPairs.map(async (given) => {
      try {
        const material = await (given.publicKey === undefined
          ? generateKey('ed25519')
          : readPublicKey(given.publicKey));
        return { ...given, material };
      } catch (error) {
        throw refusalOf(given, error);
      }
    }),
  );
}

function supplyEc2(region: Region, given: Given, keys: Key[], undo: Undo): void {
  undo.push(restorerOf(region));
  eachGiven(given.vpcs, (vpc) => supplyVpc(region, vpc));
  eachGiven(given.internetGateways, (gateway) => supplyGateway(region, gateway));
  // Subnets that name their blocks go first, or a block that we choose might be in their way.
  const subnets = given.subnets.toSorted((a, b) => Number(a.cidr === undefined) - Number(b.cidr === undefined));
  eachGiven(subnets, (subnet) => supplySubnet(region, subnet));
  eachGiven(given.routeTables, (table) => supplyRouteTable(region, table));
  eachGiven(given.networkAcls, (acl) => supplyAcl(region, acl));
  const known = new Set(region.groups.list().map(({ id }) => id));
  eachGiven(given.securityGroups, (group) => supplyGroup(region, group));
  // A rule may name a group that comes later in the file.
  eachGiven(given.securityGroups, (group) => supplyRules(region, group, known.has(group.name)));
  eachGiven(given.networkInterfaces, (each) => supplyInterface(region, each));
  eachGiven(given.launchTemplates, (template) => supplyLaunchTemplate(region, template));
  eachGiven(given.addresses, ({ name }) => region.addresses.find(name) ?? allocateAddress(region, name));
  eachGiven(keys, (key) => supplyKey(region, key));
}

/** Givens only add documents, so removing the new ones undoes them. */
function restorerOf({ tables }: Region): () => void {
  const before = new Set(tables.flatMap((table) => table.list()).map(({ id }) => id));
  return () => {
    for (const table of tables) for (const { id } of table.list()) if (!before.has(id)) table.delete(id);
  };
}

function supplyVpc(region: Region, { name, cidr }: GivenVpc): void {
  const existing = region.vpcs.find(name);
  if (existing) requireSame('ec2 delete-vpc', { 'the block': [existing.cidr, cidr && parseBlock('cidr', cidr).cidr] });
  else region.vpcs.update(createVpc(region, cidr ?? DEFAULT_CIDR_BLOCK, 'default', name).id, { dnsHostnames: true });
}

function supplyGateway(region: Region, { name, vpc = defaultVpc(region).id }: GivenInVpc): void {
  const existing = region.gateways.find(name);
  if (existing) requireSame('ec2 delete-internet-gateway', { 'the VPC': [existing.vpcId ?? 'none', vpc] });
  else attachGateway(region, createGateway(region, name).id, vpc);
}

function supplyRouteTable(region: Region, { name, vpc = defaultVpc(region).id }: GivenInVpc): void {
  const existing = region.routeTables.find(name);
  if (existing) requireSame('ec2 delete-route-table', { 'the VPC': [existing.vpcId, vpc] });
  else createRouteTable(region, vpc, name);
}

function supplyAcl(region: Region, { name, vpc = defaultVpc(region).id }: GivenInVpc): void {
  const existing = region.acls.find(name);
  if (existing) requireSame('ec2 delete-network-acl', { 'the VPC': [existing.vpcId, vpc] });
  else createOpenAcl(region, region.vpcs.get(vpc).id, LAST_RULE_NUMBER, name);
}

function supplyInterface(region: Region, { name, subnet, securityGroups }: GivenNetworkInterface): void {
  const existing = region.interfaces.find(name);
  if (existing) requireSame('ec2 delete-network-interface', { 'the subnet': [existing.subnetId, subnet] });
  else setInterfaceGroups(region, createInterface(region, subnet, undefined, name).id, securityGroups);
}

function supplyLaunchTemplate(
  region: Region,
  { name, templateName, imageId, instanceType }: GivenLaunchTemplate,
): void {
  const existing = region.launchTemplates.find(name);
  const data = { ImageId: imageId, InstanceType: instanceType };
  if (!existing) return void createLaunchTemplate(region, templateName ?? `given-${name}`, { data }, name);
  requireSame('ec2 delete-launch-template', {
    'the name': [existing.name, templateName],
    'the image': [existing.versions[0]?.data.ImageId ?? 'none', imageId],
    'the instance type': [existing.versions[0]?.data.InstanceType ?? 'none', instanceType],
  });
}

function supplyGroup(region: Region, { name, vpc, groupName }: GivenSecurityGroup): void {
  const vpcId = vpc ?? defaultVpc(region).id;
  const existing = region.groups.find(name);
  if (!existing) createGroup(region, { name: groupName ?? `given-${name}`, description: 'Given', vpcId }, name);
  else {
    requireSame('ec2 delete-security-group', {
      'the VPC': [existing.vpcId, vpcId],
      'the name': [existing.name, groupName],
    });
  }
}

function supplyRules(region: Region, { name, ingress }: GivenSecurityGroup, existed: boolean): void {
  const group = region.groups.get(name);
  const rules = ingress.map(({ from, ...traffic }): Rule => {
    const peer = { kind: from.startsWith('sg-') ? 'group' : 'ipv4', value: from } as const;
    return buildRule({ direction: 'ingress', ...traffic, peer });
  });
  if (!existed) return authorize(region, group, distinctRules(rules));
  // An existing group may have more rules than these, because stacks add their own.
  const present = new Set(group.rules.map(ruleKey));
  const missing = rules.find((rule) => !present.has(ruleKey(rule)));
  if (missing) throw conflict(`no rule for ${ruleKey(missing)}`, 'ec2 delete-security-group');
}

function supplyKey(region: Region, { name, publicKey, material }: Key): void {
  const existing = findKeyPair(region, name);
  if (!existing) addKeyPair(region, name, material);
  else if (publicKey !== undefined && !existing.publicKey.startsWith(`${material.publicKey} `)) {
    throw conflict('another public key', 'ec2 delete-key-pair');
  }
}
