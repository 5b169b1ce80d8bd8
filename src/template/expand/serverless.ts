import type { Json, JsonObject } from '../../lib/json.ts';
import { usesOf } from '../functions/uses.ts';
import { mapChildren, mapMembers, objectOf, textOf } from '../values.ts';

export const SERVERLESS = 'AWS::Serverless-2016-10-31';
export const PLACEHOLDER_TYPE = 'Custom::Serverless';

function isServerless(definition: Json | undefined): boolean {
  return textOf(objectOf(definition).Type)?.startsWith('AWS::Serverless::') ?? false;
}

/** Whether SAM's translator has anything to do. Many templates declare the transform and use none of it. */
export function usesServerless({ Globals, Resources }: JsonObject): boolean {
  const resources = Object.values(objectOf(Resources));
  return Globals !== undefined || resources.some((each) => isServerless(each) || 'Connectors' in objectOf(each));
}

/**
 * Lets `check` read the rest of a SAM template. Each of SAM's resources, and each that the translator may make for one,
 * becomes a custom resource, which can have any attribute.
 */
export function withServerlessPlaceholders(template: JsonObject): JsonObject {
  const { Globals: _globals, ...document } = template;
  const written = objectOf(document.Resources);
  const owners = Object.keys(written).filter((name) => isServerless(written[name]));
  const resources = mapMembers(written, (definition) => {
    if (!isServerless(definition) && !('Connectors' in objectOf(definition))) return definition;
    const { Connectors: _connectors, IgnoreGlobals: _ignored, ...kept } = objectOf(definition);
    if (!isServerless(definition)) return kept;
    const { InlineCode } = objectOf(kept.Properties);
    // Other rules look into a function's code for the signals that it may send.
    return { ...kept, ...placeholder(InlineCode === undefined ? {} : { InlineCode }) };
  });

  // SAM lets `Ref` name a part of a resource, as in `Function.Alias`.
  const withoutParts = (value: Json): Json => {
    const [owner = '', part] = textOf(objectOf(value).Ref)?.split('.') ?? [];
    return part !== undefined && owners.includes(owner) ? { Ref: owner } : mapChildren(value, withoutParts);
  };
  const result = objectOf(withoutParts({ ...document, Resources: resources }));
  const named = [
    ...usesOf(result, []).flatMap(({ kind, name }) => (kind === 'condition' ? [] : name)),
    ...Object.values(resources).flatMap((each) => [objectOf(each).DependsOn ?? []].flat().map(String)),
  ];
  const generated = named.filter(
    (name) =>
      !Object.hasOwn(written, name) &&
      !Object.hasOwn(objectOf(document.Parameters), name) &&
      ['Serverless', ...owners].some((prefix) => name.startsWith(prefix)),
  );
  const added = Object.fromEntries(generated.map((name) => [name, placeholder({})]));
  return { ...result, Resources: { ...objectOf(result.Resources), ...added } };
}

function placeholder(properties: JsonObject): JsonObject {
  return { Type: PLACEHOLDER_TYPE, Properties: { ServiceToken: { Ref: 'AWS::StackId' }, ...properties } };
}
