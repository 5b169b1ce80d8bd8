import { setTimeout as sleep } from 'node:timers/promises';
import type { Attributes, Resource } from '../../../engine/contract.ts';
import { ApiError } from '../../../lib/api-error.ts';
import type { JsonPath } from '../../../lib/json.ts';
import type { Handler } from '../../common/resources/handler.ts';
import type { Ec2 } from '../ec2.ts';
import type { Declaration } from '../model.ts';
import type { Region } from '../region.ts';

const RETRY_INTERVAL_MS = 50;
const IDLE_RETRIES = 60;

/**
 * The steps of a resource type that only stores documents, and so waits for no guest. Each step is one atomic write.
 */
export interface Lifecycle<Properties> extends Pick<Handler<Properties>, 'replaces' | 'nameProperty'> {
  /**
   * The types to wait for first. These are types that templates often leave out of DependsOn, because on AWS they are
   * ready in time.
   */
  after?: string[];
  /** Makes the resource and returns its physical id. */
  make(region: Region, resource: Resource<Properties>): string;
  /** Applies the properties that can change in place. It follows `make`, and is the whole of an update. */
  configure(region: Region, id: string, resource: Resource<Properties>, previous?: Properties): Attributes;
  remove(region: Region, id: string, properties: Properties, resource: Resource<Properties>, policy?: string): void;
}

export function ec2Handler<Properties>(lifecycle: Lifecycle<Properties>): Handler<Properties> {
  const apply = async (
    resource: Resource<Properties>,
    { ec2 }: { ec2: Ec2 },
    previous?: Properties,
  ): Promise<Attributes> => {
    if (lifecycle.after) await resource.siblingsSettled(lifecycle.after);
    return ec2.change(resource.stack.region, (region) => {
      const id = resource.physicalId ?? resource.identify(lifecycle.make(region, resource));
      return lifecycle.configure(region, id, resource, previous);
    });
  };
  return {
    replaces: lifecycle.replaces,
    nameProperty: lifecycle.nameProperty,
    create: apply,
    update: apply,
    delete: (resource, { ec2 }, policy) =>
      removeWhenFree(ec2, resource, (region) =>
        lifecycle.remove(region, resource.physicalId, resource.properties, resource, policy),
      ),
  };
}

/** Describes the resource as the source of launch data. `dataPath` leads to the properties that hold its user data. */
export function declarationOf({ stack, logicalId, metadata }: Resource<unknown>, dataPath: JsonPath): Declaration {
  return { stackId: stack.id, logicalId, metadata, userDataPath: ['Resources', logicalId, ...dataPath, 'UserData'] };
}

/**
 * Retries a deletion that a dependency blocks, since the dependency may be about to go. CloudFormation retries for many
 * minutes. Here only guests and routers are slow, so we retry while any is starting or stopping, and for a moment more.
 */
async function removeWhenFree(ec2: Ec2, resource: Resource<unknown>, remove: (region: Region) => void): Promise<void> {
  for (let idleRetries = 0; ; idleRetries = ec2.instances.isBusy ? 0 : idleRetries + 1) {
    try {
      return await ec2.change(resource.stack.region, remove);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (/\.(NotFound|NotAttached)$/.test(error.code)) return;
      if (!['DependencyViolation', 'VolumeInUse'].includes(error.code) || idleRetries === IDLE_RETRIES) throw error;
    }
    await sleep(RETRY_INTERVAL_MS, undefined, { signal: resource.abort });
  }
}
