import { jsonText } from '../../../lib/json-text.ts';
import type { Needs, Permissions, PermissionsByType, Target } from '../../common/resources/permissions.ts';
import { isSystemTag } from '../../common/tags.ts';
import { versionOf } from '../managed-policies.ts';
import type { HolderKind, PolicyHolder } from '../model.ts';
import type { Document, HolderProperties, Targets } from './holder.ts';

// An update sets all that its template declares. So these declarations compare with what IAM holds now, and not with
// the previous template, or a harmless update could restore what an administrator had taken away.

const TITLES = { role: 'Role', user: 'User', group: 'Group' } as const;
const LISTS = { role: 'Roles', user: 'Users', group: 'Groups' } as const;
const KINDS = ['role', 'user', 'group'] as const;
const LONGEST_NAMES = { role: 64, user: 64, group: 128 };

interface Holder extends Target {
  kind: HolderKind;
  name: string;
  now: PolicyHolder | undefined;
  /** The boundary that it has when its policies are changed. */
  boundaryArn: string | undefined;
}

interface Properties extends HolderProperties, Partial<Record<'RoleName' | 'UserName' | 'GroupName', string>> {
  AssumeRolePolicyDocument?: Document;
  Description?: string;
  MaxSessionDuration?: number;
  Groups?: string[];
  LoginProfile?: object;
}

function holderNamed({ services, region }: Needs<unknown>, kind: HolderKind, name: string, path?: string): Holder {
  const holders = services.iam.holders(kind);
  const now = holders.find(name);
  const arn = now?.arn ?? holders.arnOf({ region, name, path });
  return { kind, name, now, arn, tags: now?.tags ?? [], boundaryArn: now?.boundaryArn };
}

/** Adds an action, such as `Put` a role's policy, with the keys that policies test to keep it within a boundary. */
function onPolicy(needs: Needs<unknown>, verb: string, holder: Holder, property: string, policyArn?: string): void {
  const keys = { 'iam:PermissionsBoundary': holder.boundaryArn, 'iam:PolicyARN': policyArn };
  needs.add(`iam:${verb}${TITLES[holder.kind]}Policy`, holder, { keys, property });
}

function dropPolicies(needs: Needs<Properties>, holder: Holder, old: HolderProperties, kept: HolderProperties): void {
  for (const { PolicyName } of old.Policies ?? []) {
    const isHeld = holder.now?.inlinePolicies.some(({ name }) => name.toLowerCase() === PolicyName.toLowerCase());
    if (isHeld && !kept.Policies?.some((each) => each.PolicyName === PolicyName))
      onPolicy(needs, 'Delete', holder, 'Policies');
  }
  for (const arn of old.ManagedPolicyArns ?? []) {
    if (holder.now?.attachedPolicyArns.includes(arn) && !kept.ManagedPolicyArns?.includes(arn))
      onPolicy(needs, 'Detach', holder, 'ManagedPolicyArns', arn);
  }
}

function holdsInline({ now }: Holder, policyName: string, document: Document): boolean {
  return now?.inlinePolicies.some((each) => each.name === policyName && each.document === jsonText(document)) ?? false;
}

function grantPolicies(needs: Needs<Properties>, holder: Holder): void {
  const { Policies = [], ManagedPolicyArns = [] } = needs.properties;
  if (Policies.some((each) => !holdsInline(holder, each.PolicyName, each.PolicyDocument)))
    onPolicy(needs, 'Put', holder, 'Policies');
  for (const arn of ManagedPolicyArns) {
    if (!holder.now?.attachedPolicyArns.includes(arn)) onPolicy(needs, 'Attach', holder, 'ManagedPolicyArns', arn);
  }
}

/** Adds the joining of `joined` and the leaving of `left`, for whichever of those memberships would change. */
function memberships(needs: Needs<unknown>, user: string, joined: string[], left: string[], property: string): void {
  const isMember = (group: Holder): boolean =>
    needs.services.iam.users.find(user)?.groupNames.includes(group.now?.name ?? '') ?? false;
  const groups = (names: string[]): Holder[] => names.map((name) => holderNamed(needs, 'group', name));
  needs.add(
    'iam:AddUserToGroup',
    groups(joined).filter((group) => needs.step.action === 'create' || !isMember(group)),
    { property },
  );
  needs.add('iam:RemoveUserFromGroup', groups(left).filter(isMember), { property });
}

function holderPermissions(kind: HolderKind): Permissions<Properties> {
  const title = TITLES[kind];
  return {
    create(needs) {
      const { Path = '/', PermissionsBoundary, Tags = [], Groups = [], LoginProfile } = needs.properties;
      const name = needs.properties[`${title}Name`] ?? needs.resource.generateName(LONGEST_NAMES[kind]);
      const tags = kind === 'group' ? [] : [...needs.resource.stackTags.filter((tag) => !isSystemTag(tag)), ...Tags];
      const holder = { ...holderNamed(needs, kind, name, Path), tags, boundaryArn: PermissionsBoundary };
      if (kind === 'group') needs.add('iam:CreateGroup', holder);
      else
        needs.addTagged(`iam:Create${title}`, holder, `iam:Tag${title}`, {
          'iam:PermissionsBoundary': PermissionsBoundary,
        });
      grantPolicies(needs, holder);
      memberships(needs, name, Groups, [], 'Groups');
      if (LoginProfile) needs.add('iam:CreateLoginProfile', holder, { property: 'LoginProfile' });
    },

    update(needs) {
      const { properties, previous } = needs;
      const { PermissionsBoundary: boundaryArn, LoginProfile } = properties;
      const before = holderNamed(needs, kind, needs.id);
      const holder = { ...before, boundaryArn };
      if (boundaryArn !== before.boundaryArn) {
        const keys = { 'iam:PermissionsBoundary': boundaryArn ?? before.boundaryArn };
        needs.add(`iam:${boundaryArn ? 'Put' : 'Delete'}${title}PermissionsBoundary`, holder, {
          keys,
          property: 'PermissionsBoundary',
        });
      }
      if (kind === 'role') roleSettings(needs, holder);
      else needs.addIfChanged(holder, { Path: `iam:Update${title}` });
      if (kind !== 'group') needs.addTagging(holder, `iam:Tag${title}`, `iam:Untag${title}`);
      dropPolicies(needs, holder, previous, properties);
      grantPolicies(needs, holder);
      memberships(needs, needs.id, properties.Groups ?? [], needs.removed('Groups'), 'Groups');
      const verb = LoginProfile ? (previous.LoginProfile ? 'Update' : 'Create') : 'Delete';
      needs.addIfChanged(holder, { LoginProfile: `iam:${verb}LoginProfile` });
    },

    delete(needs) {
      const holder = holderNamed(needs, kind, needs.id, needs.properties.Path);
      dropPolicies(needs, holder, needs.properties, {});
      memberships(needs, needs.id, [], needs.properties.Groups ?? [], 'Groups');
      needs.add(`iam:Delete${title}`, holder, { keys: { 'iam:PermissionsBoundary': holder.boundaryArn } });
    },
  };
}

function roleSettings(needs: Needs<Properties>, role: Holder): void {
  const keys = { 'iam:PermissionsBoundary': role.boundaryArn };
  if (
    jsonText(needs.properties.AssumeRolePolicyDocument ?? '') !== needs.services.iam.roles.find(role.name)?.trustPolicy
  )
    needs.add('iam:UpdateAssumeRolePolicy', role, { keys, property: 'AssumeRolePolicyDocument' });
  if (needs.changed('Description'))
    needs.add('iam:UpdateRoleDescription', role, { keys, alternative: 'iam:UpdateRole', property: 'Description' });
  needs.addIfChanged(role, { MaxSessionDuration: 'iam:UpdateRole' }, keys);
}

/** Lists the roles, users and groups that a policy resource names. */
function holdersIn(needs: Needs<unknown>, targets: Targets): Holder[] {
  return KINDS.flatMap((kind) => (targets[LISTS[kind]] ?? []).map((name) => holderNamed(needs, kind, name)));
}

function holdersDropped(needs: Needs<Targets>): Holder[] {
  return holdersIn(needs, {
    Roles: needs.removed('Roles'),
    Users: needs.removed('Users'),
    Groups: needs.removed('Groups'),
  });
}

type Inline = Targets & { PolicyName: string; PolicyDocument: Document };

function putPolicy(needs: Needs<Inline>): void {
  const { properties, previous } = needs;
  for (const holder of holdersIn(needs, properties)) {
    if (needs.step.action === 'create' || !holdsInline(holder, properties.PolicyName, properties.PolicyDocument))
      onPolicy(needs, 'Put', holder, LISTS[holder.kind]);
  }
  deletePolicy(
    needs,
    needs.changed('PolicyName') ? holdersIn(needs, previous) : holdersDropped(needs),
    previous.PolicyName,
  );
}

function deletePolicy(needs: Needs<unknown>, holders: Holder[], policyName = ''): void {
  for (const holder of holders) {
    if (holder.now?.inlinePolicies.some(({ name }) => name.toLowerCase() === policyName.toLowerCase()))
      onPolicy(needs, 'Delete', holder, LISTS[holder.kind]);
  }
}

const policy: Permissions<Inline> = {
  create: putPolicy,
  update: putPolicy,
  delete: (needs) => deletePolicy(needs, holdersIn(needs, needs.properties), needs.properties.PolicyName),
};

function inlinePolicy(kind: HolderKind): Permissions<Properties> {
  const property = `${TITLES[kind]}Name` as const;
  const doing =
    (verb: string) =>
    (needs: Needs<Properties>): void =>
      onPolicy(needs, verb, holderNamed(needs, kind, needs.properties[property] ?? ''), property);
  return { create: doing('Put'), update: doing('Put'), delete: doing('Delete') };
}

type Managed = Targets & { ManagedPolicyName?: string; Path?: string; PolicyDocument: Document };

/** Adds `Attach` for the holders that lack the policy, or `Detach` for those that have it. */
function attachments(needs: Needs<unknown>, verb: 'Attach' | 'Detach', holders: Holder[], arn: string): void {
  for (const holder of holders) {
    const isAttached = holder.now?.attachedPolicyArns.includes(arn) ?? false;
    if (isAttached === (verb === 'Detach')) onPolicy(needs, verb, holder, LISTS[holder.kind], arn);
  }
}

const managedPolicy: Permissions<Managed> = {
  create(needs) {
    const { ManagedPolicyName: name = needs.resource.generateName(128), Path: path = '/' } = needs.properties;
    const arn = needs.services.iam.policies.arnOf({ region: needs.region, name, path });
    needs.add('iam:CreatePolicy', { arn, tags: [] });
    attachments(needs, 'Attach', holdersIn(needs, needs.properties), arn);
  },
  update(needs) {
    const now = needs.services.iam.policies.findByArn(needs.id);
    if (!now || versionOf(now).document !== jsonText(needs.properties.PolicyDocument))
      needs.add('iam:CreatePolicyVersion', { arn: needs.id, tags: now?.tags ?? [] }, { property: 'PolicyDocument' });
    attachments(needs, 'Detach', holdersDropped(needs), needs.id);
    attachments(needs, 'Attach', holdersIn(needs, needs.properties), needs.id);
  },
  delete(needs) {
    attachments(needs, 'Detach', holdersIn(needs, needs.properties), needs.id);
    needs.add('iam:DeletePolicy', { arn: needs.id, tags: needs.services.iam.policies.findByArn(needs.id)?.tags ?? [] });
  },
};

type Profile = { InstanceProfileName?: string; Path?: string; Roles: string[] };

function profileOf({ services, resource, properties, region }: Needs<Profile>): Target & { roleName?: string } {
  const name = resource.physicalId ?? properties.InstanceProfileName ?? resource.generateName(128);
  const { profiles } = services.iam;
  return profiles.find(name) ?? { arn: profiles.arnOf({ region, name, path: properties.Path }), tags: [] };
}

function setRoles(needs: Needs<Profile>, roleNames: string[]): void {
  const profile = profileOf(needs);
  const roles = roleNames.map((name) => holderNamed(needs, 'role', name));
  if (profile.roleName && !roles.some(({ now }) => now?.name === profile.roleName))
    needs.add('iam:RemoveRoleFromInstanceProfile', profile, { property: 'Roles' });
  for (const role of roles.filter(({ now }) => !now || now.name !== profile.roleName)) {
    needs.add('iam:AddRoleToInstanceProfile', profile, { property: 'Roles' });
    needs.passRole(role.arn, 'ec2', 'Roles');
  }
}

const instanceProfile: Permissions<Profile> = {
  create(needs) {
    needs.add('iam:CreateInstanceProfile', profileOf(needs));
    setRoles(needs, needs.properties.Roles);
  },
  update: (needs) => setRoles(needs, needs.properties.Roles),
  delete(needs) {
    setRoles(needs, []);
    needs.add('iam:DeleteInstanceProfile', profileOf(needs));
  },
};

const onUser =
  (action: string) =>
  (needs: Needs<{ UserName: string }>): void =>
    needs.add(action, holderNamed(needs, 'user', needs.properties.UserName));

type Addition = { GroupName: string; Users: string[] };

function addUsers(needs: Needs<Addition>): void {
  const { properties, previous } = needs;
  const left = needs.changed('GroupName') ? (previous.Users ?? []) : needs.removed('Users');
  for (const user of left) memberships(needs, user, [], [previous.GroupName ?? ''], 'Users');
  for (const user of properties.Users) memberships(needs, user, [properties.GroupName], [], 'GroupName');
}

const userToGroupAddition: Permissions<Addition> = {
  create: addUsers,
  update: addUsers,
  delete(needs) {
    for (const user of needs.properties.Users) memberships(needs, user, [], [needs.properties.GroupName], 'GroupName');
  },
};

export const permissions: PermissionsByType = {
  'AWS::IAM::AccessKey': {
    create: onUser('iam:CreateAccessKey'),
    update: onUser('iam:UpdateAccessKey'),
    delete: onUser('iam:DeleteAccessKey'),
  },
  'AWS::IAM::Group': holderPermissions('group'),
  'AWS::IAM::GroupPolicy': inlinePolicy('group'),
  'AWS::IAM::InstanceProfile': instanceProfile,
  'AWS::IAM::ManagedPolicy': managedPolicy,
  'AWS::IAM::Policy': policy,
  'AWS::IAM::Role': holderPermissions('role'),
  'AWS::IAM::RolePolicy': inlinePolicy('role'),
  'AWS::IAM::User': holderPermissions('user'),
  'AWS::IAM::UserPolicy': inlinePolicy('user'),
  'AWS::IAM::UserToGroupAddition': userToGroupAddition,
};
