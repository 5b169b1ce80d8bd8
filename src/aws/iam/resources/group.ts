import type { Handler } from '../../common/resources/handler.ts';
import { ignoreMissing } from '../errors.ts';
import { NO_POLICIES } from '../holders.ts';
import { applyPolicies, type HolderProperties, newEntity } from './holder.ts';

interface Properties extends HolderProperties {
  GroupName?: string;
}

export const group: Handler<Properties> = {
  nameProperty: 'GroupName',

  create(resource, { iam }) {
    const { properties } = resource;
    const name =
      resource.physicalId ??
      resource.identify(iam.groups.create(newEntity(resource, properties.GroupName, 128), NO_POLICIES).name);
    applyPolicies(iam.groups, name, {}, properties);
    return { Arn: iam.groups.get(name).arn };
  },

  update({ physicalId, properties, stack }, { iam }, previous) {
    applyPolicies(iam.groups, physicalId, previous, properties);
    return { Arn: iam.groups.move(stack.region, physicalId, properties.Path).arn };
  },

  delete({ physicalId, properties }, { iam }) {
    applyPolicies(iam.groups, physicalId, properties, {});
    ignoreMissing(() => iam.deleteGroup(physicalId));
  },
};
