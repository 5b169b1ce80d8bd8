import type { Attributes, Resource } from '../../../engine/contract.ts';
import type { JsonObject } from '../../../lib/json.ts';
import { jsonText } from '../../../lib/json-text.ts';
import type { Handler } from '../../common/resources/handler.ts';
import type { Services } from '../../services.ts';
import { setResourcePolicy } from '../resource-policy.ts';

interface Properties {
  SecretId: string;
  ResourcePolicy: JsonObject | string;
  BlockPublicPolicy?: boolean;
}

export const resourcePolicy: Handler<Properties> = {
  create: put,
  update: put,

  delete({ stack, physicalId }, { secrets }) {
    const secret = secrets.find(stack.region, physicalId);
    if (secret) secrets.save({ ...secret, resourcePolicy: undefined });
  },
};

function put(resource: Resource<Properties>, { secrets }: Services): Attributes {
  const { SecretId, ResourcePolicy, BlockPublicPolicy } = resource.properties;
  const secret = secrets.getActive(resource.stack.region, SecretId);
  setResourcePolicy(secret, jsonText(ResourcePolicy), BlockPublicPolicy);
  secrets.save(secret);
  return { Id: resource.physicalId ?? resource.identify(secret.arn) };
}
