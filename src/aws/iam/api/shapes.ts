import type * as sdk from '@aws-sdk/client-iam';
import type { Tag } from '../../common/tags.ts';
import { dateToTheSecond } from '../../common/timestamps.ts';
import type { Iam } from '../iam.ts';
import type { Entity, InstanceProfile, PolicyHolder, Role, User } from '../model.ts';

// These functions convert IAM's records to the API's replies.

/** IAM sends documents percent-encoded. */
export function encodeDocument(document: string): string {
  return encodeURIComponent(document.toWellFormed());
}

export function describeEntity({ path, arn, createdAt, tags }: Entity): {
  Path: string;
  Arn: string;
  CreateDate: Date;
  Tags: Tag[] | undefined;
} {
  return { Path: path, Arn: arn, CreateDate: dateToTheSecond(createdAt), Tags: tags.length > 0 ? tags : undefined };
}

function describeBoundary({ boundaryArn }: PolicyHolder): sdk.AttachedPermissionsBoundary | undefined {
  // AWS answers `Policy`, which is not the value in its own model.
  const type = 'Policy' as sdk.PermissionsBoundaryAttachmentType;
  return boundaryArn === undefined ? undefined : { PermissionsBoundaryType: type, PermissionsBoundaryArn: boundaryArn };
}

/** Listings leave out tags and boundaries. */
export function forListing<T extends PolicyHolder>(holder: T): T {
  return { ...holder, tags: [], boundaryArn: undefined };
}

export function describeRole(role: Role): sdk.Role {
  return {
    ...describeEntity(role),
    RoleName: role.name,
    RoleId: role.id,
    AssumeRolePolicyDocument: encodeDocument(role.trustPolicy),
    Description: role.description,
    MaxSessionDuration: role.maxSessionSeconds,
    PermissionsBoundary: describeBoundary(role),
  };
}

export function describeUser(user: User): sdk.User {
  return { ...describeEntity(user), UserName: user.name, UserId: user.id, PermissionsBoundary: describeBoundary(user) };
}

export function describeGroup(group: PolicyHolder): sdk.Group {
  return { ...describeEntity(group), GroupName: group.name, GroupId: group.id };
}

export function describeProfile(profile: InstanceProfile, iam: Iam): sdk.InstanceProfile {
  const role = profile.roleName === undefined ? undefined : iam.roles.get(profile.roleName);
  return {
    ...describeEntity(profile),
    InstanceProfileName: profile.name,
    InstanceProfileId: profile.id,
    Roles: role ? [{ ...describeRole(forListing(role)), Description: undefined, MaxSessionDuration: undefined }] : [],
  };
}
