import { isJsonObject, type JsonObject, type JsonPath, listOf } from '../../lib/json.ts';
import type { Problems } from '../diagnostic.ts';
import { QUOTAS } from '../limits.ts';
import { isScalar } from '../values.ts';
import { checkMembers, formatError } from './sections.ts';

export function checkMappings(document: JsonObject, problems: Problems): void {
  for (const [name, mapping] of checkMembers(document, 'Mappings', problems)) {
    checkCount(mapping, ['Mappings', name], problems);
    for (const [key, attributes] of Object.entries(mapping)) {
      const path = ['Mappings', name, key];
      if (!/^[a-z\d.-]+$/i.test(key)) {
        formatError(
          problems,
          path,
          `Mappings element name '${key}' must be non-empty and can contain only alphanumerics, '-' or '.'`,
          'A first-level key may hold only letters, digits, hyphens and full stops.',
        );
      }
      if (isJsonObject(attributes)) {
        checkAttributes(attributes, path, problems);
      } else {
        const explanation = `A mapping has two levels of keys. Put the value of ${key} under a second key.`;
        formatError(problems, path, `Every Mappings member ${key} must be a map`, explanation);
      }
    }
  }
}

function checkAttributes(attributes: JsonObject, path: JsonPath, problems: Problems): void {
  checkCount(attributes, path, problems);
  for (const [name, value] of Object.entries(attributes)) {
    if (!listOf(value).every(isScalar)) {
      formatError(
        problems,
        [...path, name],
        'Every Mappings attribute must be a String or a List.',
        'A mapping has two levels of keys, then a string or a list of strings. Functions do not work in it.',
      );
    } else if (!/^[a-z\d]+$/i.test(name)) {
      formatError(
        problems,
        [...path, name],
        `Mappings attribute name '${name}' must contain only alphanumeric characters.`,
        'A second-level key may hold only letters and digits. One with hyphens or full stops has to be on the first level.',
      );
    }
  }
}

function checkCount(level: JsonObject, path: JsonPath, problems: Problems): void {
  const count = Object.keys(level).length;
  if (count <= QUOTAS.mappingAttributes) return;
  problems.add(
    'quota',
    path,
    `Template format error: Number of attributes in mapping ${path[1]}, ${count}, is greater than maximum allowed, ${QUOTAS.mappingAttributes}`,
    `A level of a mapping may have ${QUOTAS.mappingAttributes} keys. Split the mapping.`,
  );
}
