import type { Attributes } from '../../../engine/contract.ts';
import type { Handler } from '../../common/resources/handler.ts';
import type { Iam } from '../iam.ts';

interface Properties {
  UserName: string;
  Status?: string;
}

export const accessKey: Handler<Properties> = {
  secretAttributes: ['SecretAccessKey'],

  create(resource, { iam }) {
    const id =
      resource.physicalId ?? resource.identify(iam.keys.create(iam.users.get(resource.properties.UserName)).id);
    return apply(iam, id, resource.properties);
  },

  update: ({ physicalId, properties }, { iam }) => apply(iam, physicalId, properties),

  delete: ({ physicalId }, { iam }) => iam.keys.delete(physicalId),
};

function apply(iam: Iam, id: string, { Status = 'Active' }: Properties): Attributes {
  const key = iam.keys.get(id);
  iam.keys.setStatus(key, Status);
  return { Id: id, SecretAccessKey: key.secret };
}
