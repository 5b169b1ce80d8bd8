import type { Resource, Tag } from '../../../engine/contract.ts';
import type { JsonObject } from '../../../lib/json.ts';
import { jsonText } from '../../../lib/json-text.ts';
import { isSystemTag } from '../../common/tags.ts';
import { checkedTags, type NewEntity } from '../directory.ts';
import { ignoreMissing } from '../errors.ts';
import type { Holders } from '../holders.ts';
import type { Iam } from '../iam.ts';
import type { PolicyHolder } from '../model.ts';

// These helpers are shared by the types that hold policies and the types that attach them.

export type Document = JsonObject | string;

/** The properties that roles, users and groups have in common. */
export interface HolderProperties {
  Path?: string;
  Policies?: { PolicyName: string; PolicyDocument: Document }[];
  ManagedPolicyArns?: string[];
  PermissionsBoundary?: string;
  Tags?: Tag[];
}

export function newEntity(
  resource: Resource<{ Path?: string }>,
  name: string | undefined,
  maxLength: number,
): NewEntity {
  return {
    region: resource.stack.region,
    name: name ?? resource.generateName(maxLength),
    path: resource.properties.Path,
  };
}

/**
 * Swaps the policies that the template gave before for those it gives now. Policies that were added in other ways stay.
 */
export function applyPolicies(
  holders: Holders<PolicyHolder>,
  name: string,
  previous: HolderProperties,
  next: HolderProperties,
): void {
  for (const { PolicyName } of previous.Policies ?? []) ignoreMissing(() => holders.deleteInline(name, PolicyName));
  for (const arn of previous.ManagedPolicyArns ?? []) ignoreMissing(() => holders.detach(name, arn));
  for (const { PolicyName, PolicyDocument } of next.Policies ?? [])
    holders.putInline(name, PolicyName, jsonText(PolicyDocument));
  for (const arn of next.ManagedPolicyArns ?? []) holders.attach(name, arn);
}

/** Sets a role's or a user's tags and boundary. IAM takes the stack's tags, but not CloudFormation's own. */
export function applyTagsAndBoundary(
  holders: Holders<PolicyHolder>,
  name: string,
  resource: Resource<HolderProperties>,
): void {
  const { Tags = [], PermissionsBoundary } = resource.properties;
  holders.setBoundary(name, PermissionsBoundary);
  holders.save({
    ...holders.get(name),
    tags: checkedTags([...resource.stackTags.filter((tag) => !isSystemTag(tag)), ...Tags]),
  });
}

export interface Targets {
  Roles?: string[];
  Users?: string[];
  Groups?: string[];
}

/** Lists each role, user and group that a policy resource names. */
export function targetsOf(
  iam: Iam,
  { Roles = [], Users = [], Groups = [] }: Targets,
): [Holders<PolicyHolder>, string][] {
  const within = (holders: Holders<PolicyHolder>, names: string[]): [Holders<PolicyHolder>, string][] =>
    names.map((name) => [holders, name]);
  return [...within(iam.roles, Roles), ...within(iam.users, Users), ...within(iam.groups, Groups)];
}

/** Lists only the targets that exist. After a failed create, a target's name may not even be valid. */
export function existingTargetsOf(iam: Iam, targets: Targets): [Holders<PolicyHolder>, string][] {
  return targetsOf(iam, targets).filter(([holders, name]) => holders.find(name));
}
