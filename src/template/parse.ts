import { isJsonObject, type JsonObject } from '../lib/json.ts';
import { checkConditions, checkRuleDefinitions } from './checks/conditions.ts';
import { checkMappings } from './checks/mappings.ts';
import { readDeclarations } from './checks/parameters.ts';
import { checkReferences } from './checks/references.ts';
import { checkResources } from './checks/resources.ts';
import { checkNoNulls, checkOutputs, checkSectionNames, checkTopLevel } from './checks/sections.ts';
import { fail, Problems } from './diagnostic.ts';
import { declaredTransforms } from './expand/declared-transforms.ts';
import { checkShapes } from './functions/shapes.ts';
import type { Template } from './model.ts';
import { readDocument } from './read/document.ts';
import { formatOf } from './read/syntax.ts';
import { objectOf, textOf } from './values.ts';

/** Reads a template and checks what can be checked without parameter values. Throws a `TemplateError`. */
export function parseTemplate(text: string): Template {
  const document = readDocument(text);
  if (!isJsonObject(document)) {
    fail(
      'template-format',
      [],
      'Template format error: unsupported structure.',
      'A template is a JSON or YAML object with a Resources section. The AWS CLI reads a file only after file://.',
    );
  }
  const problems = new Problems();
  const transforms = [...new Set(declaredTransforms(document).map(({ name }) => name))];
  if (transforms.length === 0) checkNoNulls(document, [], problems);
  else checkNoNulls(document.Parameters ?? {}, ['Parameters'], problems);
  problems.throwIfAny();

  checkTopLevel(document, problems);
  const template: Template = {
    format: formatOf(text),
    document,
    description: textOf(document.Description),
    transforms,
    parameters: readDeclarations(document, problems),
    resourceTypes: resourceTypesOf(document),
  };
  if (transforms.length === 0) checkExpanded(template, problems);
  problems.throwIfAny();
  return template;
}

function resourceTypesOf(document: JsonObject): Map<string, string> {
  const types = new Map<string, string>();
  for (const [name, definition] of Object.entries(objectOf(document.Resources))) {
    const type = textOf(objectOf(definition).Type);
    if (type !== undefined) types.set(name, type);
  }
  return types;
}

function checkExpanded(template: Template, problems: Problems): void {
  const { document } = template;
  checkSectionNames(document, problems);
  checkMappings(document, problems);
  checkConditions(document, problems);
  checkRuleDefinitions(document, problems);
  checkResources(template, problems);
  checkOutputs(document, problems);
  for (const section of ['Resources', 'Outputs']) checkShapes(document[section] ?? {}, [section], problems);
  // References can be followed only through what is well formed.
  problems.throwIfAny();
  checkReferences(template, problems);
}
