import type { Handler } from '../../common/resources/handler.ts';
import type { Iam } from '../iam.ts';

interface Properties {
  GroupName: string;
  Users: string[];
}

export const userToGroupAddition: Handler<Properties> = {
  create(resource, { iam }) {
    const id = resource.physicalId ?? resource.identify(resource.generateName(24));
    add(iam, resource.properties);
    return { Id: id };
  },

  update({ physicalId, properties }, { iam }, previous) {
    remove(iam, previous);
    add(iam, properties);
    return { Id: physicalId };
  },

  delete: ({ properties }, { iam }) => remove(iam, properties),
};

function add(iam: Iam, { GroupName, Users }: Properties): void {
  for (const user of Users) iam.addToGroup(GroupName, user);
}

function remove(iam: Iam, { GroupName, Users }: Properties): void {
  if (!iam.groups.find(GroupName)) return;
  for (const user of Users.filter((name) => iam.users.find(name))) iam.removeFromGroup(GroupName, user);
}
