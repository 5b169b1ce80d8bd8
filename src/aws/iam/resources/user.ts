import type { Attributes, Resource } from '../../../engine/contract.ts';
import type { Handler } from '../../common/resources/handler.ts';
import { ignoreMissing } from '../errors.ts';
import type { Iam } from '../iam.ts';
import { applyPolicies, applyTagsAndBoundary, type HolderProperties, newEntity } from './holder.ts';

interface Properties extends HolderProperties {
  UserName?: string;
  Groups?: string[];
  LoginProfile?: object;
}

export const user: Handler<Properties> = {
  nameProperty: 'UserName',

  create(resource, { iam }) {
    const name =
      resource.physicalId ??
      resource.identify(iam.createUser(newEntity(resource, resource.properties.UserName, 64)).name);
    return apply(resource, iam, name, {});
  },

  update: (resource, { iam }, previous) => apply(resource, iam, resource.physicalId, previous),

  delete({ physicalId, properties }, { iam }) {
    leaveGroups(iam, physicalId, properties);
    applyPolicies(iam.users, physicalId, properties, {});
    ignoreMissing(() => iam.deleteUser(physicalId));
  },
};

function leaveGroups(iam: Iam, name: string, { Groups = [] }: Properties): void {
  for (const group of Groups.filter((each) => iam.groups.find(each)))
    ignoreMissing(() => iam.removeFromGroup(group, name));
}

function apply(resource: Resource<Properties>, iam: Iam, name: string, previous: Properties): Attributes {
  const { Groups = [], Path, LoginProfile } = resource.properties;
  if (LoginProfile) {
    const message = 'There is no AWS console to sign in to, so the password is neither checked nor kept.';
    resource.notice({ kind: 'note', message, path: ['Properties', 'LoginProfile'] });
  }
  applyTagsAndBoundary(iam.users, name, resource);
  applyPolicies(iam.users, name, previous, resource.properties);
  leaveGroups(iam, name, previous);
  for (const group of Groups) iam.addToGroup(group, name);
  return { Arn: iam.users.move(resource.stack.region, name, Path).arn };
}
