import type { Role } from './model.ts';

/** An IAM user, or a session of a role. */
export interface Principal {
  kind: 'principal';
  arn: string;
  userId: string;
  /** The policies that were passed to AssumeRole. The session may do only what both these and the role allow. */
  sessionPolicies?: { document?: string | undefined; arns: string[] } | undefined;
}

/** Whoever holds a key. */
export type Identity = { kind: 'root' } | Principal;

export interface KeyHolder {
  secretAccessKey: string;
  identity: Identity;
  /** When a temporary key expires, in epoch milliseconds. */
  expiresAt?: number;
}

export function sessionOf(role: Role, sessionName: string): Principal {
  const [, partition, , , account] = role.arn.split(':');
  const arn = `arn:${partition}:sts::${account}:assumed-role/${role.name}/${sessionName}`;
  return { kind: 'principal', arn, userId: `${role.id}:${sessionName}` };
}

/** Returns the name of the role that a principal is a session of, or undefined for a user. */
export function assumedRoleName({ arn }: Principal): string | undefined {
  return /^arn:[^:]+:sts::\d*:assumed-role\/([^/]+)/.exec(arn)?.[1];
}
