import { isDeepStrictEqual } from 'node:util';
import type { Attributes, Resource, Tag } from '../../../engine/contract.ts';
import type { Handler } from '../../common/resources/handler.ts';
import { toTagList } from '../../common/tags.ts';
import type { FoundParameter } from '../model.ts';
import type { Ssm } from '../ssm.ts';

interface Properties {
  Name?: string;
  Type: string;
  Value: string;
  Description?: string;
  AllowedPattern?: string;
  Tier?: string;
  DataType?: string;
  Policies?: string;
  Tags?: Record<string, string>;
}

/** A generated name leaves the stack's out, as on AWS, since that might start with the reserved `aws` or `ssm`. */
export function parameterName(resource: Resource<{ Name?: string }>): string {
  return resource.properties.Name ?? `CFN-${resource.logicalId}-${resource.generateName(128).split('-').pop()}`;
}

export const parameter: Handler<Properties> = {
  nameProperty: 'Name',

  create(resource, { ssm }) {
    if (resource.physicalId !== undefined) return attributesOf(ssm.get(resource.stack.region, resource.physicalId));
    const made = put(resource, ssm, parameterName(resource), false);
    resource.identify(made.name);
    return attributesOf(made);
  },

  update(resource, { ssm }, previous) {
    const { physicalId, properties, stack } = resource;
    const isNewVersion = !isDeepStrictEqual({ ...properties, Tags: {} }, { ...previous, Tags: {} });
    if (isNewVersion) return attributesOf(put(resource, ssm, physicalId, true));
    ssm.retag(stack.region, { ...ssm.getParameter(stack.region, physicalId), tags: [] }, { add: tagsOf(resource) });
    return attributesOf(ssm.get(stack.region, physicalId));
  },

  delete: (resource, { ssm }) => ssm.delete(resource.stack.region, resource.physicalId),
};

function put(resource: Resource<Properties>, ssm: Ssm, name: string, overwrite: boolean): FoundParameter {
  const { Type, Value, Description = '', AllowedPattern = '', Tier, DataType, Policies } = resource.properties;
  if (Policies !== undefined) {
    const message = 'Parameter policies are not applied: the parameter does not expire.';
    resource.notice({ kind: 'ignored-property', message, path: ['Properties', 'Policies'] });
  }
  return ssm.put(
    resource.stack.region,
    {
      name,
      type: Type,
      value: Value,
      description: Description,
      allowedPattern: AllowedPattern,
      tier: Tier,
      dataType: DataType,
    },
    { overwrite, tags: tagsOf(resource) },
  );
}

function tagsOf({ stackTags, properties }: Resource<Properties>): Tag[] {
  return [...stackTags, ...toTagList(properties.Tags)];
}

function attributesOf({ arn, type, value }: FoundParameter): Attributes {
  return { Arn: arn, Type: type, Value: value };
}
