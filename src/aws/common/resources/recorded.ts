import type { Attributes, Resource } from '../../../engine/contract.ts';
import type { JsonObject } from '../../../lib/json.ts';
import type { Services } from '../../services.ts';
import type { Handler } from './handler.ts';
import { inventAttributes, inventId } from './recorded-attributes.ts';
import { COMPANIONS } from './recorded-companions.ts';

/** Any type in AWS's schemas that has no handler of its own: it gets an id and attributes, and does nothing. */
export const recorded: Handler<JsonObject> = {
  create(resource, services) {
    resource.identify(resource.physicalId ?? inventId(resource, services.context.accountId));
    return describe(resource, services);
  },
  update: describe,
  delete: (resource, services) => COMPANIONS.get(resource.type)?.remove(resource, services),
  recorded: true,
  // These are the passwords of Aurora, DocumentDB, Redshift, ElastiCache and Directory Service.
  secretProperties: ['MasterUserPassword', 'AdminUserPassword', 'AuthToken', 'Password'],
};

async function describe(resource: Resource<JsonObject>, services: Services): Promise<Attributes> {
  resource.notice({
    kind: 'recorded',
    message: `${resource.type} is only recorded: it is checked and does nothing.`,
    path: ['Type'],
  });
  return {
    ...inventAttributes(resource, services),
    ...(await COMPANIONS.get(resource.type)?.make(resource, services)),
  };
}
