import type { Handler } from '../handler.ts';

export const waitConditionHandle: Handler<unknown> = {
  create(resource, { waitHandles }) {
    const { stack, logicalId } = resource;
    resource.identify(resource.physicalId ?? waitHandles.create(stack.region, `${stack.id}/${logicalId}`));
    return {};
  },

  update: () => ({}),

  delete({ physicalId }, { waitHandles }) {
    waitHandles.delete(physicalId);
  },

  signalledAs: 'AWS_CLOUDFORMATION_WAIT_CONDITION_HANDLE_V3',
};
