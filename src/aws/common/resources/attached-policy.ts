import type { Attributes, Resource } from '../../../engine/contract.ts';
import type { JsonObject } from '../../../lib/json.ts';
import { jsonText } from '../../../lib/json-text.ts';
import type { Services } from '../../services.ts';
import type { Handler } from './handler.ts';

export interface PolicyProperties {
  PolicyDocument: JsonObject | string;
}

interface Targets<Properties> {
  listedIn(properties: Properties): string[];
  exists(services: Services, region: string, target: string): boolean;
  /** The empty string removes the policy. */
  setPolicy(services: Services, region: string, target: string, policy: string): void;
}

/** A resource that sets one policy on each of a list of queues or topics. */
export function attachedPolicy<Properties extends PolicyProperties>(targets: Targets<Properties>): Handler<Properties> {
  function attach(resource: Resource<Properties>, services: Services): Attributes {
    const { properties, stack, physicalId: id = resource.generateName(256) } = resource;
    for (const target of targets.listedIn(properties)) {
      targets.setPolicy(services, stack.region, target, jsonText(properties.PolicyDocument));
      // The id is recorded only once a policy is set. Otherwise a failure would lead to a delete that removed another's
      // policy.
      resource.identify(id);
    }
    return { Id: resource.identify(id) };
  }

  function detach(services: Services, region: string, from: string[]): void {
    for (const target of from) {
      if (targets.exists(services, region, target)) targets.setPolicy(services, region, target, '');
    }
  }

  return {
    create: attach,
    update(resource, services, previous) {
      const kept = targets.listedIn(resource.properties);
      const dropped = targets.listedIn(previous).filter((target) => !kept.includes(target));
      detach(services, resource.stack.region, dropped);
      return attach(resource, services);
    },
    delete: (resource, services) => detach(services, resource.stack.region, targets.listedIn(resource.properties)),
  };
}
