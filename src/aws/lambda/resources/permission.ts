import type { Handler } from '../../common/resources/handler.ts';
import { type Grant, withoutPermission, withPermission } from '../permissions.ts';

export const permission: Handler<Grant & { FunctionName: string }> = {
  create(resource, { lambda: { functions } }) {
    const { properties, stack, physicalId } = resource;
    if (physicalId) return { Id: physicalId };
    const id = resource.generateName(100);
    functions.save(withPermission(functions.get(stack.region, properties.FunctionName), id, properties));
    return { Id: resource.identify(id) };
  },

  update: ({ attributes }) => attributes,

  delete({ properties, stack, physicalId }, { lambda: { functions } }) {
    const target = functions.find(stack.region, properties.FunctionName);
    if (target) functions.save(withoutPermission(target, physicalId));
  },
};
