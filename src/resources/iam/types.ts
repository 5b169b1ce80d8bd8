import type { Handlers } from '../handler.ts';
import { accessKey } from './access-key.ts';
import { group } from './group.ts';
import { inlinePolicy } from './inline-policy.ts';
import { instanceProfile } from './instance-profile.ts';
import { managedPolicy } from './managed-policy.ts';
import { policy } from './policy.ts';
import { role } from './role.ts';
import { user } from './user.ts';
import { userToGroupAddition } from './user-to-group-addition.ts';

export const iamTypes: Handlers = {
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
};
