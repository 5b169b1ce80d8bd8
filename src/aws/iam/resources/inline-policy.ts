import { ResourceFailure } from '../../../engine/contract.ts';
import { jsonText } from '../../../lib/json-text.ts';
import type { Handler } from '../../common/resources/handler.ts';
import { sameName } from '../directory.ts';
import { ignoreMissing } from '../errors.ts';
import type { Iam } from '../iam.ts';
import type { HolderKind } from '../model.ts';
import type { Document } from './holder.ts';

type Properties<NameKey extends string> = Record<NameKey, string> & { PolicyName: string; PolicyDocument?: Document };

/** Builds the handler of RolePolicy, UserPolicy or GroupPolicy, which differ only in what holds the policy. */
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
