import { checkLimits } from '../common/constraints.ts';
import type { ServiceContext } from '../common/context.ts';
import { isoToTheSecond } from '../common/timestamps.ts';
import { AccessKeys } from './access-keys.ts';
import { Directory, type NewEntity, sameName } from './directory.ts';
import { deleteConflict, INVALID, malformedPolicy, noSuchEntity, quotaExceeded } from './errors.ts';
import { Holders, NO_POLICIES } from './holders.ts';
import { assumedRoleName, type KeyHolder, type Principal, sessionOf } from './identity.ts';
import { ManagedPolicies } from './managed-policies.ts';
import type { HolderKind, InstanceProfile, PolicyHolder, Role, User } from './model.ts';
import { trustsService } from './policy/evaluate.ts';
import { checkPolicy, policySize } from './policy/grammar.ts';
import { principalsOf } from './policy/statements.ts';
import { instanceSession, openSession } from './sessions.ts';

const MAX_TRUST_SIZE = 2048;
const MAX_GROUPS = 10;

export type RoleSettings = Partial<Pick<Role, 'trustPolicy' | 'description' | 'maxSessionSeconds'>>;

/** IAM's entities, and the rules that span more than one kind of them. */
export class Iam {
  readonly policies: ManagedPolicies;
  readonly roles: Holders<Role>;
  readonly users: Holders<User>;
  readonly groups: Holders<PolicyHolder>;
  readonly profiles: Directory<InstanceProfile>;
  readonly keys: AccessKeys;

  constructor(readonly context: ServiceContext) {
    this.policies = new ManagedPolicies(context);
    this.roles = new Holders(context, 'role', this.policies);
    this.users = new Holders(context, 'user', this.policies);
    this.groups = new Holders(context, 'group', this.policies);
    this.profiles = new Directory(context, 'instance-profile');
    this.keys = new AccessKeys(context);
  }

  holders(kind: HolderKind): Holders<PolicyHolder> {
    return { role: this.roles, user: this.users, group: this.groups }[kind];
  }

  createRole(request: NewEntity, settings: RoleSettings & { trustPolicy: string }, boundaryArn?: string): Role {
    const { trustPolicy, description, maxSessionSeconds = 3600 } = this.checkRole(settings);
    const fields = { trustPolicy, description, maxSessionSeconds, boundaryArn: this.roles.checkBoundary(boundaryArn) };
    return this.roles.create(request, { ...NO_POLICIES, ...fields });
  }

  /** Updates a role. A setting that is left out stays as it is. */
  updateRole(name: string, settings: RoleSettings): Role {
    const role = this.roles.get(name);
    const {
      trustPolicy = role.trustPolicy,
      description = role.description,
      maxSessionSeconds = role.maxSessionSeconds,
    } = this.checkRole(settings);
    return this.roles.save({ ...role, trustPolicy, description, maxSessionSeconds });
  }

  deleteRole(name: string): void {
    if (this.profilesOf(name).length > 0)
      throw deleteConflict('Cannot delete entity, must remove roles from instance profile first.');
    this.roles.remove(name);
  }

  createUser(request: NewEntity, boundaryArn?: string): User {
    return this.users.create(request, {
      ...NO_POLICIES,
      groupNames: [],
      boundaryArn: this.users.checkBoundary(boundaryArn),
    });
  }

  deleteUser(name: string): void {
    const user = this.users.get(name);
    if (user.groupNames.length > 0) throw deleteConflict('Cannot delete entity, must remove users from group first.');
    if (this.keys.of(user).length > 0) throw deleteConflict('Cannot delete entity, must delete access keys first.');
    this.users.remove(name);
  }

  membersOf(groupName: string): User[] {
    const { name } = this.groups.get(groupName);
    return this.users.list().filter((user) => user.groupNames.includes(name));
  }

  addToGroup(groupName: string, userName: string): void {
    const user = this.users.get(userName);
    const groupNames = [...new Set([...user.groupNames, this.groups.get(groupName).name])];
    if (groupNames.length > MAX_GROUPS) throw quotaExceeded('GroupsPerUser', MAX_GROUPS);
    this.users.save({ ...user, groupNames });
  }

  removeFromGroup(groupName: string, userName: string): void {
    const [user, group] = [this.users.get(userName), this.groups.get(groupName)];
    this.users.save({ ...user, groupNames: user.groupNames.filter((name) => name !== group.name) });
  }

  deleteGroup(name: string): void {
    if (this.membersOf(name).length > 0)
      throw deleteConflict('Cannot delete entity, must remove users from group first.');
    this.groups.remove(name);
  }

  /** Counts the uses of managed policies by ARN, from one reading of the store. */
  usageCounter(): (arn: string) => { attachments: number; boundaries: number } {
    const holders = [...this.roles.list(), ...this.users.list(), ...this.groups.list()];
    return (arn) => ({
      attachments: holders.filter((holder) => holder.attachedPolicyArns.includes(arn)).length,
      boundaries: holders.filter((holder) => holder.boundaryArn === arn).length,
    });
  }

  /** The API refuses a policy with several versions; CloudFormation deletes them with it. */
  deletePolicy(arn: string): void {
    const { name } = this.policies.getOwn(arn);
    const { attachments, boundaries } = this.usageCounter()(arn);
    if (attachments + boundaries > 0) {
      throw deleteConflict('Cannot delete a policy attached to entities.');
    }
    this.policies.remove(name);
  }

  findInstanceProfile(nameOrArn: string): InstanceProfile | undefined {
    return nameOrArn.startsWith('arn:') ? this.profiles.findByArn(nameOrArn) : this.profiles.find(nameOrArn);
  }

  profilesOf(roleName: string): InstanceProfile[] {
    const { name } = this.roles.get(roleName);
    return this.profiles.list().filter((profile) => profile.roleName === name);
  }

  addToProfile(profileName: string, roleName: string): void {
    const [profile, role] = [this.profiles.get(profileName), this.roles.get(roleName)];
    if (profile.roleName) throw quotaExceeded('InstanceSessionsPerInstanceProfile', 1);
    this.profiles.save({ ...profile, roleName: role.name });
  }

  removeFromProfile(profileName: string, roleName: string): void {
    const profile = this.profiles.get(profileName);
    if (!sameName(profile.roleName, roleName)) throw noSuchEntity(`The role with name ${roleName} cannot be found.`);
    this.profiles.save({ ...profile, roleName: undefined });
  }

  deleteProfile(name: string): void {
    if (this.profiles.get(name).roleName)
      throw deleteConflict('Cannot delete entity, must remove roles from instance profile first.');
    this.profiles.remove(name);
  }

  /** Returns what instance metadata serves for a role, if the profile holds that role and the role trusts EC2. */
  instanceCredentials(
    instanceProfileArn: string,
    roleName: string,
    instanceId: string,
  ): Record<string, string> | undefined {
    if (this.profiles.findByArn(instanceProfileArn)?.roleName !== roleName) return undefined;
    const role = this.roles.get(roleName);
    if (!trustsService(role.trustPolicy, 'ec2', this.context.accountId)) return undefined;
    const key = instanceSession(this.context.secret, sessionOf(role, instanceId));
    return {
      Code: 'Success',
      LastUpdated: isoToTheSecond(key.issuedAt),
      Type: 'AWS-HMAC',
      AccessKeyId: key.accessKeyId,
      SecretAccessKey: key.secretAccessKey,
      Token: key.sessionToken,
      Expiration: isoToTheSecond(key.expiresAt),
    };
  }

  /**
   * Finds who holds a key. Returns undefined if the key is unknown or inactive, or its role or user has been deleted.
   */
  findKey(accessKeyId: string, sessionToken?: string): KeyHolder | undefined {
    const { rootKey, secret } = this.context;
    if (sessionToken !== undefined) {
      const holder = openSession(secret, accessKeyId, sessionToken);
      return holder?.identity.kind === 'principal' && !this.entityOf(holder.identity) ? undefined : holder;
    }
    if (accessKeyId === rootKey.accessKeyId)
      return { secretAccessKey: rootKey.secretAccessKey, identity: { kind: 'root' } };
    const key = this.keys.find(accessKeyId);
    if (key?.status !== 'Active') return undefined;
    const user = this.users.get(key.userName);
    return { secretAccessKey: key.secret, identity: { kind: 'principal', arn: user.arn, userId: user.id } };
  }

  /** Finds a principal's role or user. An entity that was created again under the same name does not count. */
  entityOf(principal: Principal): Role | User | undefined {
    const roleName = assumedRoleName(principal);
    const entity = roleName ? this.roles.find(roleName) : this.users.find(principal.arn.split('/').pop()!);
    return entity?.id === principal.userId.split(':')[0] ? entity : undefined;
  }

  private checkRole<Settings extends RoleSettings>(settings: Settings): Settings {
    const { trustPolicy, description } = settings;
    checkLimits(INVALID, 'description', description, {
      max: 1000,
      pattern: String.raw`[\u0009\u000A\u000D\u0020-\u007E\u00A1-\u00FF]*`,
    });
    if (trustPolicy === undefined) return settings;
    const statements = checkPolicy(trustPolicy, 'trust');
    if (policySize(trustPolicy) > MAX_TRUST_SIZE) throw quotaExceeded('ACLSizePerRole', MAX_TRUST_SIZE);
    for (const arn of statements.flatMap((statement) => principalsOf(statement.Principal, 'AWS'))) {
      const kind = new RegExp(`:iam::${this.context.accountId}:(role|user)/`).exec(arn)?.[1] as HolderKind | undefined;
      if (kind && !this.holders(kind).findByArn(arn)) {
        throw malformedPolicy(`Invalid principal in policy: "AWS":"${arn}"`, `The account has no such ${kind}.`);
      }
    }
    return settings;
  }
}
