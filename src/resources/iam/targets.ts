import type { Holders } from '../../services/iam/holders.ts';
import type { Iam } from '../../services/iam/iam.ts';
import type { PolicyHolder } from '../../services/iam/model.ts';

export interface Targets {
  Roles?: string[];
  Users?: string[];
  Groups?: string[];
}

/** Each role, user and group that a policy resource names. */
export function targetsOf(
  iam: Iam,
  { Roles = [], Users = [], Groups = [] }: Targets,
): [Holders<PolicyHolder>, string][] {
  const within = (holders: Holders<PolicyHolder>, names: string[]): [Holders<PolicyHolder>, string][] =>
    names.map((name) => [holders, name]);
  return [...within(iam.roles, Roles), ...within(iam.users, Users), ...within(iam.groups, Groups)];
}

/** After a failed create, a target's name may not exist, or even be valid. */
export function existingTargetsOf(iam: Iam, targets: Targets): [Holders<PolicyHolder>, string][] {
  return targetsOf(iam, targets).filter(([holders, name]) => holders.find(name));
}
