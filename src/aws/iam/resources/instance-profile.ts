import type { Attributes } from '../../../engine/contract.ts';
import type { Handler } from '../../common/resources/handler.ts';
import type { Iam } from '../iam.ts';
import { newEntity } from './holder.ts';

interface Properties {
  InstanceProfileName?: string;
  Path?: string;
  Roles: string[];
}

export const instanceProfile: Handler<Properties> = {
  nameProperty: 'InstanceProfileName',

  create(resource, { iam }) {
    const { InstanceProfileName, Roles } = resource.properties;
    const name =
      resource.physicalId ??
      resource.identify(iam.profiles.create(newEntity(resource, InstanceProfileName, 128), {}).name);
    return setRoles(iam, name, Roles);
  },

  update: ({ physicalId, properties }, { iam }) => setRoles(iam, physicalId, properties.Roles),

  delete: ({ physicalId }, { iam }) => iam.profiles.remove(physicalId),
};

function setRoles(iam: Iam, name: string, roleNames: string[]): Attributes {
  const { arn, roleName } = iam.profiles.get(name);
  if (roleName) iam.removeFromProfile(name, roleName);
  for (const each of roleNames) iam.addToProfile(name, each);
  return { Arn: arn };
}
