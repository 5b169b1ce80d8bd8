import type { JsonObject } from '../../protocol/json.ts';

/** An IAM user, or a session of a role. */
export interface Principal {
  kind: 'principal';
  arn: string;
  userId: string;
  /** Given when a role was assumed. The session may do only what both these and the role allow. */
  sessionPolicies?: JsonObject[];
}

/** Whoever holds a key. */
export type Identity = { kind: 'root' } | Principal;

export interface KeyHolder {
  secretAccessKey: string;
  identity: Identity;
  /** For temporary keys, in epoch milliseconds. */
  expiresAt?: number;
}
