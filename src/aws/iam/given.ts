import { partitionOf } from '../../lib/regions.ts';
import type { GivenInstanceProfile, GivenRequest, GivenRole } from '../../protocol/control/given.ts';
import { eachGiven, type PreparedGivens, requireSame, type Undo } from '../common/given.ts';
import type { Services } from '../services.ts';
import { NO_POLICIES } from './holders.ts';
import type { Iam } from './iam.ts';

const ALLOWING_ALL = { Version: '2012-10-17', Statement: [{ Effect: 'Allow', Action: '*', Resource: '*' }] };

/** Prepares the given policies, roles, instance profiles, users and groups. */
export function prepareGivens({ region, given }: GivenRequest, { iam }: Services): PreparedGivens {
  return {
    make(undo) {
      eachGiven(given.policies, ({ name, path }) => {
        const existing = iam.policies.find(name);
        if (existing) return requireSame('iam delete-policy', { 'the path': [existing.path, path] });
        iam.policies.add({ region, name, path, document: JSON.stringify(ALLOWING_ALL) });
        undo.push(() => iam.policies.remove(name));
      });
      eachGiven(given.roles, (role) => supplyRole(iam, region, role, undo));
      eachGiven(given.instanceProfiles, (profile) => supplyProfile(iam, region, profile, undo));
      for (const kind of ['user', 'group'] as const) {
        eachGiven(given[`${kind}s`], ({ name, path }) => {
          const existing = iam.holders(kind).find(name);
          if (existing) return requireSame(`iam delete-${kind}`, { 'the path': [existing.path, path] });
          if (kind === 'user') iam.createUser({ region, name, path });
          else iam.groups.create({ region, name, path }, NO_POLICIES);
          undo.push(() => iam.holders(kind).remove(name));
        });
      }
    },
  };
}

function supplyRole(iam: Iam, region: string, { name, path, trusts, policies }: GivenRole, undo: Undo): void {
  const arns = policies.map((policy) => `arn:${partitionOf(region)}:iam::aws:policy/${policy}`);
  const existing = iam.roles.find(name);
  if (existing) {
    // A role may have more policies than these, because stacks attach their own.
    const attached = policies.filter((_, index) => existing.attachedPolicyArns.includes(arns[index]!));
    return requireSame('iam delete-role', {
      'the path': [existing.path, path],
      'the policies': [attached.join(', ') || 'none', policies.join(', ') || 'none'],
    });
  }
  const Service = trusts.map((service) => (service.includes('.') ? service : `${service}.amazonaws.com`));
  const Statement = [{ Effect: 'Allow', Action: 'sts:AssumeRole', Principal: { Service } }];
  iam.createRole({ region, name, path }, { trustPolicy: JSON.stringify({ Version: '2012-10-17', Statement }) });
  undo.push(() => iam.roles.remove(name));
  for (const arn of arns) {
    iam.roles.attach(name, arn);
    undo.push(() => iam.roles.detach(name, arn));
  }
}

function supplyProfile(iam: Iam, region: string, { name, path, role }: GivenInstanceProfile, undo: Undo): void {
  const existing = iam.profiles.find(name);
  if (existing) {
    return requireSame('iam delete-instance-profile', {
      'the path': [existing.path, path],
      'the role': [existing.roleName ?? 'none', role],
    });
  }
  iam.profiles.create({ region, name, path }, {});
  undo.push(() => iam.profiles.remove(name));
  iam.addToProfile(name, role);
}
