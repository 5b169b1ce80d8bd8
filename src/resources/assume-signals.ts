import type { Json } from '../protocol/json.ts';
import { bootstrapText, handlesSignalledBy, resourcesSignalledBy } from './bootstrap-text.ts';
import type { Handler } from './handler.ts';

/** For when nothing boots: the signals that a resource's bootstrap would send are taken as sent, and no others. */
export function assumingSignals(handler: Handler<unknown>): Handler<unknown> {
  return {
    ...handler,
    create(resource, services) {
      const text = bootstrapText(resource.properties as Json, resource.metadata);
      if (text !== '' || handler.acceptsSignals) {
        resource.assumeSignals(resourcesSignalledBy(text));
        for (const url of handlesSignalledBy(text)) services.waitHandles.mark(url, { assumed: true });
      }
      return handler.create(resource, services);
    },
  };
}
