import { afterEach, beforeEach, expect, test } from 'vitest';
import { Iam } from '../../../src/aws/iam/iam.ts';
import { iamService } from '../../../src/aws/iam/index.ts';
import { scratchContext } from '../../support/context.ts';
import { resourceOf } from '../../support/handler-driver.ts';
import { allow, policyOf, trust } from '../../support/policies.ts';

const AssumeRolePolicyDocument = policyOf(trust({ Service: ['ec2.amazonaws.com'] }));
const PolicyDocument = policyOf(allow('s3:GetObject'));
const READ_ONLY = 'arn:aws:iam::aws:policy/ReadOnlyAccess';
let iam;

beforeEach(() => {
  iam = new Iam(scratchContext());
});
afterEach(() => iam.context.dispose());

const declare = (type, properties) => resourceOf(iamService.types[`AWS::IAM::${type}`], { iam }, properties);
const make = (type, properties = {}) => declare(type, properties).create();
const inlineNames = (holders, { ref }) => holders.get(ref).inlinePolicies.map(({ name }) => name);

test("a role's update changes its own policies and leaves those of other resources", () => {
  const role = make('Role', {
    AssumeRolePolicyDocument,
    Policies: [{ PolicyName: 'own', PolicyDocument }],
    ManagedPolicyArns: [READ_ONLY],
  });
  expect(role.attributes).toEqual({
    Arn: `arn:aws:iam::123456789012:role/${role.ref}`,
    RoleId: expect.stringMatching(/^AROA/),
  });
  const shared = make('Policy', { PolicyName: 'shared', PolicyDocument, Roles: [role.ref] });
  const single = make('RolePolicy', { PolicyName: 'single', PolicyDocument, RoleName: role.ref });
  const profile = make('InstanceProfile', { Roles: [role.ref] });
  expect(iam.findInstanceProfile(profile.attributes.Arn)).toMatchObject({ name: profile.ref, roleName: role.ref });

  role.update({
    Policies: [{ PolicyName: 'renamed', PolicyDocument: JSON.stringify(PolicyDocument) }],
    ManagedPolicyArns: [],
  });
  shared.update({ PolicyName: 'moved' });
  expect(inlineNames(iam.roles, role)).toEqual(['single', 'renamed', 'moved']);
  expect(iam.roles.get(role.ref)).toMatchObject({ attachedPolicyArns: [], tags: [{ Key: 'team', Value: 'web' }] });

  for (const resource of [profile, single, shared, role]) resource.delete();
  expect([...iam.roles.list(), ...iam.profiles.list()]).toEqual([]);
});

test('users, groups and keys are linked and unlinked', () => {
  const [first, second] = [make('Group'), make('Group')];
  const user = make('User', { Groups: [first.ref] });
  const addition = make('UserToGroupAddition', { GroupName: second.ref, Users: [user.ref] });
  const key = make('AccessKey', { UserName: user.ref });
  expect(iam.findKey(key.ref).secretAccessKey).toBe(key.attributes.SecretAccessKey);

  user.update({ Groups: [], Path: '/staff/' });
  key.update({ Status: 'Inactive' });
  expect(user.attributes.Arn).toContain(':user/staff/');
  expect(iam.users.get(user.ref).groupNames).toEqual([second.ref]);
  expect(iam.findKey(key.ref)).toBeUndefined();

  for (const resource of [key, addition, user, first, second]) resource.delete();
  expect([...iam.users.list(), ...iam.groups.list()]).toEqual([]);
});

test('a managed policy can be updated more often than it can have versions', () => {
  const group = make('Group');
  const policy = make('ManagedPolicy', { PolicyDocument, Groups: [group.ref] });
  for (let count = 0; count < 6; count++) policy.update({ PolicyDocument: policyOf(allow(`s3:Get${count}`)) });
  expect(policy.attributes).toMatchObject({ PolicyArn: policy.ref, DefaultVersionId: 'v7', AttachmentCount: 1 });
  policy.delete();
  expect(iam.groups.get(group.ref).attachedPolicyArns).toEqual([]);
  expect(iam.policies.list()).toEqual([]);
});

test.each([
  [
    'Role',
    { AssumeRolePolicyDocument, ManagedPolicyArns: [READ_ONLY, `${READ_ONLY}s`] },
    'does not exist or is not attachable',
  ],
  ['Role', { AssumeRolePolicyDocument, Policies: [{ PolicyName: 'a b', PolicyDocument }] }, 'policyName is invalid'],
  ['User', { Tags: [{ Key: 'aws:mine', Value: 'x' }] }, 'not allowed for external use'],
  ['User', { Groups: ['no such group'] }, 'groupName is invalid'],
  ['InstanceProfile', { Roles: ['arn:aws:iam::123456789012:role/web'] }, 'roleName is invalid'],
  ['ManagedPolicy', { PolicyDocument, Roles: ['missing'] }, 'The role with name missing cannot be found.'],
  ['Policy', { PolicyName: 'p', PolicyDocument, Roles: ['a/b'] }, 'roleName is invalid'],
])('a %s that fails half way leaves nothing when it is deleted', (type, properties, message) => {
  const resource = declare(type, properties);
  expect(() => resource.create()).toThrow(message);
  resource.delete();
  expect([iam.roles, iam.users, iam.profiles, iam.policies].flatMap((directory) => directory.list())).toEqual([]);
});

test('a Policy for nobody can be neither created nor deleted', () => {
  const policy = declare('Policy', { PolicyName: 'p', PolicyDocument });
  expect(() => policy.create()).toThrow('must be non-empty');
  expect(() => policy.delete()).toThrow('must be non-empty');
});

test('a name that is taken fails before the resource claims it', () => {
  make('Role', { RoleName: 'web', AssumeRolePolicyDocument });
  const second = declare('Role', { RoleName: 'web', AssumeRolePolicyDocument });
  expect(() => second.create()).toThrow('Role with name web already exists.');
  expect(second.ref).toBeUndefined();
});
