import * as sdk from '@aws-sdk/client-iam';
import { authorize } from '../../../api/auth/authorize.ts';
import type { Call } from '../../../api/call.ts';
import { action } from '../../../api/service-api.ts';
import { newEntity, on, onPath, page } from './requests.ts';
import { describeProfile, describeRole, forListing } from './shapes.ts';

function createRole(input: sdk.CreateRoleRequest, call: Call): sdk.CreateRoleResponse {
  const settings = {
    trustPolicy: input.AssumeRolePolicyDocument!,
    description: input.Description,
    maxSessionSeconds: input.MaxSessionDuration,
  };
  const role = call.services.iam.createRole(newEntity(input, 'role', call), settings, input.PermissionsBoundary);
  return { Role: { ...describeRole(role), Description: undefined, MaxSessionDuration: undefined } };
}

function getRole({ RoleName }: sdk.GetRoleRequest, { services }: Call): sdk.GetRoleResponse {
  return { Role: { ...describeRole(services.iam.roles.get(RoleName!)), RoleLastUsed: {} } };
}

function listRoles(input: sdk.ListRolesRequest, { services }: Call): sdk.ListRolesResponse {
  return page('Roles', services.iam.roles.list().map(forListing), input, describeRole);
}

function updateRole(input: sdk.UpdateRoleRequest, { services }: Call): sdk.UpdateRoleDescriptionResponse {
  const settings = { description: input.Description, maxSessionSeconds: input.MaxSessionDuration };
  return { Role: describeRole(services.iam.updateRole(input.RoleName!, settings)) };
}

function updateTrust({ RoleName, PolicyDocument }: sdk.UpdateAssumeRolePolicyRequest, { services }: Call): void {
  services.iam.updateRole(RoleName!, { trustPolicy: PolicyDocument });
}

function deleteRole({ RoleName }: sdk.DeleteRoleRequest, { services }: Call): void {
  services.iam.deleteRole(RoleName!);
}

function createProfile(input: sdk.CreateInstanceProfileRequest, call: Call): sdk.CreateInstanceProfileResponse {
  const { iam } = call.services;
  return { InstanceProfile: describeProfile(iam.profiles.create(newEntity(input, 'instance-profile', call), {}), iam) };
}

function getProfile(input: sdk.GetInstanceProfileRequest, { services: { iam } }: Call): sdk.GetInstanceProfileResponse {
  const profile = iam.profiles.get(input.InstanceProfileName!);
  return { InstanceProfile: { ...describeProfile(profile, iam), Tags: profile.tags } };
}

function listProfiles(
  input: sdk.ListInstanceProfilesRequest & { RoleName?: string },
  { services: { iam } }: Call,
): sdk.ListInstanceProfilesResponse {
  const profiles = input.RoleName === undefined ? iam.profiles.list() : iam.profilesOf(input.RoleName);
  return page('InstanceProfiles', profiles, input, (profile) => describeProfile({ ...profile, tags: [] }, iam));
}

function addToProfile({ InstanceProfileName, RoleName }: sdk.AddRoleToInstanceProfileRequest, call: Call): void {
  const { iam } = call.services;
  authorize(call, {
    action: 'iam:PassRole',
    resource: iam.roles.get(RoleName!).arn,
    context: { 'iam:PassedToService': 'ec2.amazonaws.com' },
  });
  iam.addToProfile(InstanceProfileName!, RoleName!);
}

function removeFromProfile(input: sdk.RemoveRoleFromInstanceProfileRequest, { services }: Call): void {
  services.iam.removeFromProfile(input.InstanceProfileName!, input.RoleName!);
}

function deleteProfile({ InstanceProfileName }: sdk.DeleteInstanceProfileRequest, { services }: Call): void {
  services.iam.deleteProfile(InstanceProfileName!);
}

export const roleActions = [
  action(sdk.CreateRole$, createRole, on('role')),
  action(sdk.GetRole$, getRole, on('role')),
  action(sdk.ListRoles$, listRoles, onPath('role')),
  action(sdk.UpdateRole$, updateRole, on('role')),
  action(sdk.UpdateRoleDescription$, updateRole, on('role')),
  action(sdk.UpdateAssumeRolePolicy$, updateTrust, on('role')),
  action(sdk.DeleteRole$, deleteRole, on('role')),
  action(sdk.CreateInstanceProfile$, createProfile, on('instance-profile')),
  action(sdk.GetInstanceProfile$, getProfile, on('instance-profile')),
  action(sdk.ListInstanceProfiles$, listProfiles, onPath('instance-profile')),
  action(sdk.ListInstanceProfilesForRole$, listProfiles, on('role')),
  action(sdk.AddRoleToInstanceProfile$, addToProfile, on('instance-profile')),
  action(sdk.RemoveRoleFromInstanceProfile$, removeFromProfile, on('instance-profile')),
  action(sdk.DeleteInstanceProfile$, deleteProfile, on('instance-profile')),
];
