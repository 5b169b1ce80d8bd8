import type { Tag } from '../common/tags.ts';

// These are IAM's stored records.

/** Anything in IAM that has a name and a path. */
export interface Entity {
  name: string;
  path: string;
  id: string;
  arn: string;
  createdAt: number;
  tags: Tag[];
}

export type HolderKind = 'role' | 'user' | 'group';

/** A role, user or group. Documents are JSON text, as they were given. */
export interface PolicyHolder extends Entity {
  inlinePolicies: { name: string; document: string }[];
  attachedPolicyArns: string[];
  boundaryArn?: string | undefined;
}

export interface Role extends PolicyHolder {
  trustPolicy: string;
  description?: string | undefined;
  maxSessionSeconds: number;
}

export interface User extends PolicyHolder {
  groupNames: string[];
}

export interface InstanceProfile extends Entity {
  roleName?: string | undefined;
}

export interface PolicyVersion {
  id: string;
  document: string;
  createdAt: number;
}

export interface ManagedPolicy extends Entity {
  description?: string | undefined;
  /** The versions, oldest first. */
  versions: PolicyVersion[];
  defaultVersionId: string;
  /** How many versions were ever made. The ids of deleted versions are not used again. */
  versionsMade: number;
}

export interface UserKey {
  id: string;
  secret: string;
  userName: string;
  status: 'Active' | 'Inactive';
  createdAt: number;
}
