import type { Resource, Tag } from '../../engine/contract.ts';
import type { JsonObject } from '../../protocol/json.ts';
import { checkedTags, type NewEntity } from '../../services/iam/directory.ts';
import { ignoreMissing } from '../../services/iam/errors.ts';
import type { Holders } from '../../services/iam/holders.ts';
import type { PolicyHolder } from '../../services/iam/model.ts';
import { jsonText } from '../../services/json-text.ts';
import { isSystemTag } from '../../services/tags.ts';

export type Document = JsonObject | string;

/** What roles, users and groups have in common. */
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

/** Swaps the policies that the template gave before for those it gives now. Others' policies stay. */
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

/** For roles and users. IAM takes the stack's tags, but not CloudFormation's own. */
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
