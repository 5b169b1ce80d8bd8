import { type Attributes, type Resource, ResourceFailure } from '../engine/contract.ts';
import type { GivenCustomResource } from '../protocol/given.ts';
import type { JsonObject } from '../protocol/json.ts';
import type { Services } from '../services/services.ts';
import type { Handler } from './handler.ts';

const LONGEST_NAME = 128;

/** No provider runs here, so a custom resource succeeds only if the user has said what its provider would answer. */
export const custom: Handler<JsonObject> = {
  create(resource, services) {
    const { physicalId, attributes } = answerFor(resource, services);
    resource.identify(physicalId ?? resource.generateName(LONGEST_NAME));
    return attributes;
  },
  update(resource, services): Attributes {
    const { physicalId, attributes } = answerFor(resource, services);
    return physicalId === undefined ? attributes : { ...attributes, Ref: physicalId };
  },
  delete() {},
};

function answerFor(resource: Resource<JsonObject>, { customAnswers }: Services): GivenCustomResource {
  const { stack, logicalId, properties } = resource;
  const answer = customAnswers.find(stack.region, stack.name, logicalId);
  if (!answer) {
    throw new ResourceFailure('Custom resources are not supported by Stackyard, which runs no Lambda functions.', {
      rule: 'unsupported',
      explanation:
        'Its outcome cannot be known here. Give its id and attributes under customResources, in a checks file or with --given.',
      path: ['Type'],
    });
  }
  if (typeof properties.ServiceToken !== 'string' || !/^arn:[^:]+:(lambda|sns):/.test(properties.ServiceToken)) {
    throw new ResourceFailure('Invalid service token', {
      rule: 'service-token',
      explanation: "A custom resource's ServiceToken must be the ARN of a Lambda function or an SNS topic.",
      path: ['Properties', 'ServiceToken'],
    });
  }
  resource.notice({ kind: 'note', message: 'Its provider did not run: its id and attributes were given.' });
  return answer;
}
