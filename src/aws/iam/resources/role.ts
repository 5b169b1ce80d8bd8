import type { Attributes, Resource } from '../../../engine/contract.ts';
import { jsonText } from '../../../lib/json-text.ts';
import type { Handler } from '../../common/resources/handler.ts';
import { ignoreMissing } from '../errors.ts';
import type { Iam, RoleSettings } from '../iam.ts';
import { applyPolicies, applyTagsAndBoundary, type Document, type HolderProperties, newEntity } from './holder.ts';

interface Properties extends HolderProperties {
  RoleName?: string;
  AssumeRolePolicyDocument: Document;
  Description?: string;
  MaxSessionDuration?: number;
}

export const role: Handler<Properties> = {
  nameProperty: 'RoleName',

  create(resource, { iam }) {
    const { properties } = resource;
    const name =
      resource.physicalId ??
      resource.identify(iam.createRole(newEntity(resource, properties.RoleName, 64), settingsOf(properties)).name);
    return apply(resource, iam, name, {});
  },

  update(resource, { iam }, previous) {
    iam.updateRole(resource.physicalId, settingsOf(resource.properties));
    return apply(resource, iam, resource.physicalId, previous);
  },

  delete({ physicalId, properties }, { iam }) {
    applyPolicies(iam.roles, physicalId, properties, {});
    ignoreMissing(() => iam.deleteRole(physicalId));
  },
};

function settingsOf({
  AssumeRolePolicyDocument,
  Description = '',
  MaxSessionDuration = 3600,
}: Properties): Required<RoleSettings> {
  return {
    trustPolicy: jsonText(AssumeRolePolicyDocument),
    description: Description,
    maxSessionSeconds: MaxSessionDuration,
  };
}

function apply(resource: Resource<Properties>, iam: Iam, name: string, previous: HolderProperties): Attributes {
  applyTagsAndBoundary(iam.roles, name, resource);
  applyPolicies(iam.roles, name, previous, resource.properties);
  const { arn, id } = iam.roles.get(name);
  return { Arn: arn, RoleId: id };
}
