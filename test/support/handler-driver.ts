import { randomUUID } from 'node:crypto';
import { generateName } from '../../src/engine/generate-name.ts';

/** One resource as its handler sees it, with the operations on it. `run` makes each call to the handler. */
export function drivenResource(handler, members, run) {
  const resource = {
    token: randomUUID(),
    startedAt: Date.now(),
    checkpoint: {},
    shortcuts: {},
    abort: new AbortController().signal,
    notices: [],
    get ref() {
      return resource.physicalId;
    },
    identify: (id) => (resource.physicalId = id),
    saveCheckpoint: (values) => Object.assign(resource.checkpoint, values),
    generateName: (maxLength) => generateName(resource.stack.name, resource.logicalId, resource.token, maxLength),
    metadataOf: () => undefined,
    declared: () => [],
    progress: () => {},
    notice: (notice) => resource.notices.push(notice),
    siblingsSettled: async () => {},
    ...members,

    create: () => run((services) => handler.create(resource, services), keep),
    update(changes) {
      const previous = resource.properties;
      resource.properties = { ...previous, ...changes };
      return run((services) => handler.update(resource, services, previous), keep);
    },
    delete: () =>
      run(
        (services) => handler.delete(resource, services),
        (result) => result,
      ),
  };
  const keep = (attributes) => Object.assign(resource, { attributes });
  return resource;
}

/** Drives one synchronous handler as the engine does after a kill: every operation that succeeds is run again. */
export function resourceOf(handler, services, properties, stackName = 'demo') {
  const members = {
    stack: { id: 'stack-id', name: stackName, region: 'us-east-1', strict: false },
    logicalId: 'Thing',
    properties,
    stackTags: [
      { Key: 'team', Value: 'web' },
      { Key: 'aws:cloudformation:stack-name', Value: stackName },
    ],
  };
  const resource = drivenResource(handler, members, (operation, finish) => {
    resource.checkpoint = {};
    operation(services);
    return finish(operation(services));
  });
  return resource;
}
