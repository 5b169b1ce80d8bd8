import { ResourceFailure } from '../../engine/contract.ts';
import { sameName } from '../../services/iam/directory.ts';
import { ignoreMissing } from '../../services/iam/errors.ts';
import type { Iam } from '../../services/iam/iam.ts';
import type { HolderKind } from '../../services/iam/model.ts';
import { jsonText } from '../../services/json-text.ts';
import type { Handler } from '../handler.ts';
import type { Document } from './holder.ts';

type Properties<NameKey extends string> = Record<NameKey, string> & { PolicyName: string; PolicyDocument?: Document };

/** RolePolicy, UserPolicy and GroupPolicy, which differ only in what holds the policy. */
export function inlinePolicy<NameKey extends string>(kind: HolderKind, nameKey: NameKey): Handler<Properties<NameKey>> {
  function put(iam: Iam, properties: Properties<NameKey>): void {
    iam.holders(kind).putInline(properties[nameKey], properties.PolicyName, jsonText(properties.PolicyDocument ?? ''));
  }

  return {
    create(resource, { iam }) {
      if (resource.physicalId !== undefined) return {};
      const { properties } = resource;
      const holder = iam.holders(kind).get(properties[nameKey]);
      if (holder.inlinePolicies.some((each) => sameName(each.name, properties.PolicyName))) {
        throw new ResourceFailure(`The policy ${properties.PolicyName} already exists on the ${kind} ${holder.name}.`);
      }
      put(iam, properties);
      resource.identify(`${properties.PolicyName}|${properties[nameKey]}`);
      return {};
    },

    update({ properties }, { iam }) {
      put(iam, properties);
      return {};
    },

    delete({ properties }, { iam }) {
      ignoreMissing(() => iam.holders(kind).deleteInline(properties[nameKey], properties.PolicyName));
    },
  };
}
