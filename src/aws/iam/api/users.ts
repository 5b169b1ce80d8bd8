import * as sdk from '@aws-sdk/client-iam';
import { callerArn } from '../../../api/auth/authorize.ts';
import type { Call } from '../../../api/call.ts';
import { action } from '../../../api/service-api.ts';
import { validationError } from '../../../lib/api-error.ts';
import { rememberGuestSecret } from '../../common/guest-secrets.ts';
import { dateToTheSecond } from '../../common/timestamps.ts';
import { NO_POLICIES } from '../holders.ts';
import type { User, UserKey } from '../model.ts';
import { type Named, nameIn, newEntity, on, onPath, page } from './requests.ts';
import { describeGroup, describeUser, forListing } from './shapes.ts';

function userIn(input: Named, call: Call): User {
  const name = nameIn(input, 'user', call);
  if (name === '') throw validationError('Must specify userName when calling with non-User credentials');
  return call.services.iam.users.get(name);
}

function createUser(input: sdk.CreateUserRequest, call: Call): sdk.CreateUserResponse {
  return {
    User: describeUser(call.services.iam.createUser(newEntity(input, 'user', call), input.PermissionsBoundary)),
  };
}

function getUser(input: sdk.GetUserRequest, call: Call): { User: Partial<sdk.User> } {
  if (input.UserName !== undefined || call.caller.kind !== 'root') return { User: describeUser(userIn(input, call)) };
  return { User: { UserId: call.services.context.accountId, Arn: callerArn(call) } };
}

function listUsers(input: sdk.ListUsersRequest, { services }: Call): sdk.ListUsersResponse {
  return page('Users', services.iam.users.list().map(forListing), input, describeUser);
}

function deleteUser({ UserName }: sdk.DeleteUserRequest, { services }: Call): void {
  services.iam.deleteUser(UserName!);
}

function createGroup(input: sdk.CreateGroupRequest, call: Call): sdk.CreateGroupResponse {
  return { Group: describeGroup(call.services.iam.groups.create(newEntity(input, 'group', call), NO_POLICIES)) };
}

function getGroup(input: sdk.GetGroupRequest, { services: { iam } }: Call): sdk.GetGroupResponse {
  const members = page('Users', iam.membersOf(input.GroupName!).map(forListing), input, describeUser);
  return { Group: describeGroup(iam.groups.get(input.GroupName!)), ...members };
}

function listGroups(input: sdk.ListGroupsRequest & Named, { services: { iam } }: Call): sdk.ListGroupsResponse {
  const names = input.UserName === undefined ? undefined : iam.users.get(input.UserName).groupNames;
  return page('Groups', names?.map((name) => iam.groups.get(name)) ?? iam.groups.list(), input, describeGroup);
}

function addToGroup({ GroupName, UserName }: sdk.AddUserToGroupRequest, { services }: Call): void {
  services.iam.addToGroup(GroupName!, UserName!);
}

function removeFromGroup({ GroupName, UserName }: sdk.RemoveUserFromGroupRequest, { services }: Call): void {
  services.iam.removeFromGroup(GroupName!, UserName!);
}

function deleteGroup({ GroupName }: sdk.DeleteGroupRequest, { services }: Call): void {
  services.iam.deleteGroup(GroupName!);
}

function describeKey(key: UserKey): Omit<sdk.AccessKey, 'SecretAccessKey'> {
  return {
    UserName: key.userName,
    AccessKeyId: key.id,
    Status: key.status,
    CreateDate: dateToTheSecond(key.createdAt),
  };
}

function createKey(input: sdk.CreateAccessKeyRequest, call: Call): sdk.CreateAccessKeyResponse {
  const key = call.services.iam.keys.create(userIn(input, call));
  rememberGuestSecret(call, key.secret);
  return { AccessKey: { ...describeKey(key), SecretAccessKey: key.secret } };
}

function listKeys(input: sdk.ListAccessKeysRequest, call: Call): sdk.ListAccessKeysResponse {
  const keys = call.services.iam.keys.of(userIn(input, call));
  return page(
    'AccessKeyMetadata',
    keys.map((key) => ({ ...key, name: key.id })),
    input,
    describeKey,
  );
}

function updateKey(input: sdk.UpdateAccessKeyRequest, call: Call): void {
  const { keys } = call.services.iam;
  keys.setStatus(keys.get(input.AccessKeyId!, userIn(input, call)), input.Status!);
}

function deleteKey(input: sdk.DeleteAccessKeyRequest, call: Call): void {
  const { keys } = call.services.iam;
  keys.delete(keys.get(input.AccessKeyId!, userIn(input, call)).id);
}

export const userActions = [
  action(sdk.CreateUser$, createUser, on('user')),
  action(sdk.GetUser$, getUser, on('user')),
  action(sdk.ListUsers$, listUsers, onPath('user')),
  action(sdk.DeleteUser$, deleteUser, on('user')),
  action(sdk.CreateGroup$, createGroup, on('group')),
  action(sdk.GetGroup$, getGroup, on('group')),
  action(sdk.ListGroups$, listGroups, onPath('group')),
  action(sdk.ListGroupsForUser$, listGroups, on('user')),
  action(sdk.AddUserToGroup$, addToGroup, on('group')),
  action(sdk.RemoveUserFromGroup$, removeFromGroup, on('group')),
  action(sdk.DeleteGroup$, deleteGroup, on('group')),
  action(sdk.CreateAccessKey$, createKey, on('user')),
  action(sdk.ListAccessKeys$, listKeys, on('user')),
  action(sdk.UpdateAccessKey$, updateKey, on('user')),
  action(sdk.DeleteAccessKey$, deleteKey, on('user')),
];
