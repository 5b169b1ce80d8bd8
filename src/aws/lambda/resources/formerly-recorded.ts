import type { Attributes, Resource } from '../../../engine/contract.ts';
import type { JsonObject } from '../../../lib/json.ts';
import type { Handler } from '../../common/resources/handler.ts';
import { recorded } from '../../common/resources/recorded.ts';
import type { Services } from '../../services.ts';

/**
 * A function of store format 1 stays a recorded resource, which Lambda does not know. A version, an alias or a permission
 * that an update gives it is then recorded too.
 */
export function orRecorded<Properties extends { FunctionName: string }>(
  handler: Handler<Properties>,
): Handler<Properties> {
  function asRecorded(
    resource: Resource<Properties>,
    services: Services,
  ): Attributes | Promise<Attributes> | undefined {
    const { functions } = services.lambda;
    const { stack, properties } = resource;
    const name = functions.arnOf(stack.region, properties.FunctionName).split(':')[6] ?? '';
    const wasRecorded = services.context.store.collection('lambda.recorded-functions').get('', name);
    if (!wasRecorded || functions.find(stack.region, name)) return undefined;
    return recorded.create(resource as unknown as Resource<JsonObject>, services);
  }
  return {
    ...handler,
    create: (resource, services) => asRecorded(resource, services) ?? handler.create(resource, services),
    update: (resource, services, previous) =>
      asRecorded(resource, services) ?? handler.update(resource, services, previous),
  };
}
