import { isJsonObject, type JsonObject, type JsonPath, listOf } from '../../lib/json.ts';
import { resourceSchema, resourceTypeNames } from '../../schemas/resource-schemas.ts';
import { bracketed, type Problems } from '../diagnostic.ts';
import type { Template } from '../model.ts';
import { didYouMean } from '../suggest.ts';
import { pointer } from '../values.ts';
import { checkKeys, checkMembers, checkText, formatError, wantsObject } from './sections.ts';

const OBJECTS = ['Properties', 'Metadata', 'CreationPolicy', 'UpdatePolicy'];
const TEXTS = ['Type', 'Condition', 'Version', 'Description'];
const KEYS = [...TEXTS, ...OBJECTS, 'DependsOn', 'DeletionPolicy', 'UpdateReplacePolicy'];

/** A custom resource takes any property and may have any attribute. */
export function isCustomType(type: string): boolean {
  return type === 'AWS::CloudFormation::CustomResource' || /^Custom::[\w@-]{1,60}$/.test(type);
}

export function checkResources(template: Template, problems: Problems): void {
  for (const [name, definition] of checkMembers(template.document, 'Resources', problems)) {
    const path = ['Resources', name];
    checkDefinition(definition, path, problems);
    if (template.parameters.has(name)) {
      problems.add(
        'duplicate-name',
        path,
        `Template error: all resources and parameters must have unique names. Common name(s):[${name}]`,
        `${name} is also a parameter, so a Ref to it would be ambiguous. Rename one of them.`,
      );
    }
  }
  const unknown = [...template.resourceTypes].filter(([, type]) => !isCustomType(type) && !resourceSchema(type));
  for (const [name, type] of unknown) {
    problems.add(
      'unknown-resource-type',
      ['Resources', name, 'Type'],
      `Template format error: Unrecognized resource types: ${bracketed(unknown.map(([, each]) => each))}`,
      explainUnknownType(type),
    );
  }
}

function checkDefinition(definition: JsonObject, path: JsonPath, problems: Problems): void {
  if (definition.Type === undefined) {
    const awsMessage = `[${pointer(path)}] Every Resources object must contain a Type member.`;
    formatError(problems, path, awsMessage, `${path[1]} has no Type. If it is not a resource, check its indentation.`);
  }
  checkKeys(definition, KEYS, 'resource', path, problems);
  for (const key of TEXTS) checkText(definition, key, path, problems);
  for (const key of OBJECTS) {
    const value = definition[key];
    if (value === undefined || isJsonObject(value)) continue;
    formatError(problems, [...path, key], `Any ${key} member must be a JSON object.`, wantsObject(key, value));
  }
  if (!listOf(definition.DependsOn).every((name) => typeof name === 'string')) {
    formatError(
      problems,
      [...path, 'DependsOn'],
      Array.isArray(definition.DependsOn)
        ? 'Every DependsOn value must be a string.'
        : 'DependsOn must be a string or list of strings.',
      'DependsOn takes the bare names of resources, with no Ref or other function.',
    );
  }
}

function explainUnknownType(type: string): string {
  if (type.startsWith('AWS::Serverless::')) return `${type} needs the Serverless transform, which Stackyard lacks.`;
  const advice = didYouMean(type, resourceTypeNames()) || ' Stackyard has no registry of third-party types or modules.';
  return `AWS has no resource type ${type}.${advice}`;
}
