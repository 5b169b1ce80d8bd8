import type { Handler } from '../../common/resources/handler.ts';

/** The CDK's usage note. It does nothing on AWS either. */
export const cdkMetadata: Handler<unknown> = {
  create(resource) {
    resource.identify(resource.token);
    return {};
  },
  update: () => ({}),
  delete() {},
};
