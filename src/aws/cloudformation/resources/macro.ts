import { ResourceFailure } from '../../../engine/contract.ts';
import type { Handler } from '../../common/resources/handler.ts';

export interface Macro {
  Name: string;
  /** A function's name or ARN. */
  FunctionName: string;
}

export const macro: Handler<Macro> = {
  nameProperty: 'Name',

  create(resource, { macros }) {
    const { stack, properties, physicalId } = resource;
    if (physicalId === undefined && macros.get(stack.region, properties.Name)) {
      throw new ResourceFailure(`${properties.Name} already exists`, {
        explanation: "A macro's name is unique in its account and region.",
        path: ['Properties', 'Name'],
      });
    }
    macros.put(stack.region, properties.Name, properties);
    return { Id: resource.identify(properties.Name) };
  },

  update({ stack, properties, physicalId }, { macros }) {
    macros.put(stack.region, physicalId, properties);
    return { Id: physicalId };
  },

  delete({ stack, physicalId }, { macros }) {
    macros.delete(stack.region, physicalId);
  },
};
