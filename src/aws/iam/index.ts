import type { Service } from '../service.ts';
import { Iam } from './iam.ts';
import { accessKey } from './resources/access-key.ts';
import { group } from './resources/group.ts';
import { inlinePolicy } from './resources/inline-policy.ts';
import { instanceProfile } from './resources/instance-profile.ts';
import { managedPolicy } from './resources/managed-policy.ts';
import { policy } from './resources/policy.ts';
import { role } from './resources/role.ts';
import { user } from './resources/user.ts';
import { userToGroupAddition } from './resources/user-to-group-addition.ts';

export const iamService: Service<{ iam: Iam }> = {
  name: 'iam',
  create: (context) => ({ iam: new Iam(context) }),
  api: async () => (await import('./api/api.ts')).iamApi,
  givens: async (request, services) => (await import('./given.ts')).prepareGivens(request, services),
  permissions: async () => (await import('./resources/permissions.ts')).permissions,
  types: {
    'AWS::IAM::AccessKey': accessKey,
    'AWS::IAM::Group': group,
    'AWS::IAM::GroupPolicy': inlinePolicy('group', 'GroupName'),
    'AWS::IAM::InstanceProfile': instanceProfile,
    'AWS::IAM::ManagedPolicy': managedPolicy,
    'AWS::IAM::Policy': policy,
    'AWS::IAM::Role': role,
    'AWS::IAM::RolePolicy': inlinePolicy('role', 'RoleName'),
    'AWS::IAM::User': user,
    'AWS::IAM::UserPolicy': inlinePolicy('user', 'UserName'),
    'AWS::IAM::UserToGroupAddition': userToGroupAddition,
  },
};
