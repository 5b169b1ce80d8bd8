import type { Handler } from '../../common/resources/handler.ts';
import type { Properties } from './apply-association.ts';

export const association: Handler<Properties> = {
  create: async (resource, services) => (await import('./apply-association.ts')).applyAssociation(resource, services),
  update: async (resource, services) => (await import('./apply-association.ts')).applyAssociation(resource, services),
  delete: ({ stack, physicalId }, { runCommand }) => runCommand.associations.delete(stack.region, physicalId),
};
