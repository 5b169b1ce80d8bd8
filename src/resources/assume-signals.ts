import type { Resource } from '../engine/contract.ts';
import type { Json } from '../protocol/json.ts';
import type { Services } from '../services/services.ts';
import { bootstrapText, handlesSignalledBy, resourcesSignalledBy } from './bootstrap-text.ts';
import type { Handler } from './handler.ts';

/** For when nothing boots: the signals that a resource's bootstrap would send are taken as sent, and no others. */
export function assumingSignals(handler: Handler<unknown>): Handler<unknown> {
  const assume = (resource: Resource<unknown>, { waitHandles }: Services): void => {
    const text = bootstrapText(resource.properties as Json, resource.metadata);
    if (text === '' && !handler.acceptsSignals) return;
    resource.assumeSignals(resourcesSignalledBy(text));
    for (const url of handlesSignalledBy(text)) waitHandles.mark(url, { assumed: true });
  };
  return {
    ...handler,
    create(resource, services) {
      assume(resource, services);
      return handler.create(resource, services);
    },
    update(resource, services, previous) {
      // An instance does not run its new user data. What a launch template's new version launches does.
      if (!handler.acceptsSignals) assume(resource, services);
      return handler.update(resource, services, previous);
    },
  };
}
