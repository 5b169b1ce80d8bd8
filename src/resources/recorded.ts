import type { Attributes, Resource } from '../engine/contract.ts';
import type { JsonObject } from '../protocol/json.ts';
import type { Services } from '../services/services.ts';
import type { Handler } from './handler.ts';
import { inventAttributes, inventId } from './recorded-values.ts';

/** Any type in AWS's schemas that has no handler of its own: it gets an id and attributes, and does nothing. */
export const recorded: Handler<JsonObject> = {
  create(resource, services) {
    resource.identify(resource.physicalId ?? inventId(resource, services.context.accountId));
    return describe(resource, services);
  },
  update: describe,
  delete() {},
  recorded: true,
};

function describe(resource: Resource<JsonObject>, { context }: Services): Attributes {
  resource.notice({
    kind: 'recorded',
    message: `${resource.type} is only recorded: it is checked and does nothing.`,
    path: ['Type'],
  });
  return inventAttributes(resource, context.accountId);
}
