import { type Attributes, type ChildRequest, ResourceFailure, type Tag } from '../../../engine/contract.ts';
import type { Handler } from '../../common/resources/handler.ts';

interface Properties {
  TemplateURL?: string;
  Parameters?: Record<string, string>;
  Tags?: Tag[];
  NotificationARNs?: string[];
  TimeoutInMinutes?: number;
}

export const stack: Handler<Properties> = {
  create: async ({ child, properties }) => attributesOf(await child.create(childRequest(properties))),
  update: async ({ child, properties }) => attributesOf(await child.update(childRequest(properties))),
  delete: ({ child }) => child.delete(),
  childRequest,
};

function childRequest(properties: Properties): ChildRequest {
  if (properties.TemplateURL === undefined) throw new ResourceFailure('Property TemplateURL cannot be empty.');
  return {
    templateUrl: properties.TemplateURL,
    parameters: properties.Parameters ?? {},
    tags: properties.Tags ?? [],
    notificationArns: properties.NotificationARNs,
    timeoutInMinutes: properties.TimeoutInMinutes,
  };
}

function attributesOf(outputs: Record<string, string>): Attributes {
  return Object.fromEntries(Object.entries(outputs).map(([key, value]) => [`Outputs.${key}`, value]));
}
