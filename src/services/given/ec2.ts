import type { Given, GivenKeyPair, GivenSecurityGroup, GivenVpc } from '../../protocol/given.ts';
import { parseBlock } from '../ec2/cidr.ts';
import { generateKey, type KeyMaterial, readPublicKey } from '../ec2/key-material.ts';
import { addKeyPair, findKeyPair } from '../ec2/key-pairs.ts';
import type { Rule } from '../ec2/model.ts';
import type { Region } from '../ec2/region.ts';
import { buildRule, distinctRules, ruleKey } from '../ec2/rules.ts';
import { authorize, createGroup } from '../ec2/security-groups.ts';
import { createVpc, defaultVpc } from '../ec2/vpcs.ts';
import { conflict, eachGiven, refusalOf, requireSame } from './conflict.ts';
import { supplySubnet } from './subnets.ts';

const USUAL_BLOCK = '10.0.0.0/16';

type Key = GivenKeyPair & { material: KeyMaterial };

/** Comes first, so that the rest can be one synchronous write. */
export function prepareKeys(keyPairs: GivenKeyPair[]): Promise<Key[]> {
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

export function supplyEc2(region: Region, given: Given, keys: Key[], undo: (() => void)[]): void {
  undo.push(restorerOf(region));
  eachGiven(given.vpcs, (vpc) => supplyVpc(region, vpc));
  // Those that name their blocks go first, or a block that we choose might be in their way.
  const subnets = given.subnets.toSorted((a, b) => Number(a.cidr === undefined) - Number(b.cidr === undefined));
  eachGiven(subnets, (subnet) => supplySubnet(region, subnet));
  const known = new Set(region.groups.list().map(({ id }) => id));
  eachGiven(given.securityGroups, (group) => supplyGroup(region, group));
  // A rule may name a group that comes later in the file.
  eachGiven(given.securityGroups, (group) => supplyRules(region, group, known.has(group.name)));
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
  else region.vpcs.update(createVpc(region, cidr ?? USUAL_BLOCK, 'default', name).id, { dnsHostnames: true });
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
  // It may have more rules than these: stacks add their own.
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
