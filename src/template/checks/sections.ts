import { isJsonObject, type Json, type JsonObject, type JsonPath } from '../../lib/json.ts';
import { bracketed, type Problems } from '../diagnostic.ts';
import { callOf } from '../functions/call.ts';
import { QUOTAS } from '../limits.ts';
import { didYouMean, offer } from '../suggest.ts';
import { isScalar, kindOf, objectOf, own, pointer, textOf, walk } from '../values.ts';

// These checks cover a template's top level, and what the members of all its sections have in common.

const MAP_SECTIONS = ['Parameters', 'Rules', 'Mappings', 'Conditions', 'Resources', 'Outputs'];
const SECTIONS = ['AWSTemplateFormatVersion', 'Description', 'Metadata', 'Transform', 'Hooks', ...MAP_SECTIONS];

export function formatError(problems: Problems, path: JsonPath, awsMessage: string, explanation: string): void {
  problems.add('template-format', path, `Template format error: ${awsMessage}`, explanation);
}

export function checkNoNulls(value: Json, path: JsonPath, problems: Problems): void {
  walk(value, path, (node, at) => {
    if (node !== null) return;
    problems.add(
      'null-value',
      [...at],
      `[${pointer(at)}] 'null' values are not allowed in templates`,
      `${at.at(-1)} has no value. Give it one or remove it; if its value is on the next lines, indent them further.`,
    );
  });
}

export function checkSectionNames(document: JsonObject, problems: Problems): void {
  const unknown = Object.keys(document).filter((key) => !SECTIONS.includes(key));
  for (const key of unknown) {
    const advice = didYouMean(key, SECTIONS) || ' If it belongs inside a section, indent it.';
    problems.add(
      'unknown-section',
      [key],
      `Invalid template property or properties ${bracketed(unknown)}`,
      `A template has no section ${key}.${advice}`,
    );
  }
}

/** Checks the rules of the top level that hold whatever a transform makes of the rest. */
export function checkTopLevel(document: JsonObject, problems: Problems): void {
  const { AWSTemplateFormatVersion: version = '2010-09-09', Description: description = '' } = document;
  if (version !== '2010-09-09') {
    formatError(
      problems,
      ['AWSTemplateFormatVersion'],
      `${textOf(version) ?? JSON.stringify(version)} is not a supported value for AWSTemplateFormatVersion.`,
      'The only version is 2010-09-09. It names the format, not the date of the template.',
    );
  }
  checkText(document, 'Description', [], problems);
  if (Buffer.byteLength(textOf(description) ?? '') > QUOTAS.descriptionBytes) {
    formatError(
      problems,
      ['Description'],
      `'Description' length is greater than ${QUOTAS.descriptionBytes}.`,
      `The description may be ${QUOTAS.descriptionBytes} bytes at most. Move the rest to Metadata.`,
    );
  }
  for (const section of MAP_SECTIONS) {
    const value = document[section];
    if (value === undefined || value === null || isJsonObject(value)) continue;
    formatError(problems, [section], `Any ${section} member must be an object.`, wantsObject(section, value));
  }
  if (Object.keys(objectOf(document.Resources)).length === 0) {
    formatError(
      problems,
      ['Resources'],
      'At least one Resources member must be defined.',
      'A template needs a Resources section, at the top level, with at least one resource.',
    );
  }
}

export function wantsObject(name: string, value: Json | undefined): string {
  return `${name} must hold keys and values, but is ${kindOf(value)}.`;
}

/** Checks the number and the names of a section's members, and gives those that are objects. */
export function checkMembers(
  document: JsonObject,
  section: keyof typeof QUOTAS.members,
  problems: Problems,
): [name: string, definition: JsonObject][] {
  const members = Object.entries(objectOf(document[section]));
  const quota = QUOTAS.members[section];
  const noun = section.slice(0, -1);
  if (members.length > quota) {
    problems.add(
      'quota',
      [section],
      section === 'Resources'
        ? `Template format error: Number of resources, ${members.length}, is greater than maximum allowed, ${quota}`
        : `Template format error: ${section === 'Parameters' ? noun : section} count ${members.length} is greater than max allowed ${quota}`,
      `A template may have ${quota} ${section.toLowerCase()}. Move some into a nested stack.`,
    );
  }
  return members.flatMap(([name, definition]): [string, JsonObject][] => {
    const path = [section, name];
    if (name.startsWith('Fn::ForEach::')) {
      const cure = 'Fn::ForEach needs "Transform: AWS::LanguageExtensions" at the top of the template.';
      formatError(problems, path, `[${pointer(path)}] ${noun.toLowerCase()} definition is malformed`, cure);
      return [];
    }
    if (!/^[a-z\d]+$/i.test(name)) {
      const cure = `"${name}" may hold only the letters A to Z and digits.`;
      formatError(problems, path, `${noun} name ${name} is non alphanumeric.`, cure);
    } else if (name.length > QUOTAS.nameLength) {
      const cure = `A name may have ${QUOTAS.nameLength} characters.`;
      formatError(problems, path, `${noun} name ${name} is longer than ${QUOTAS.nameLength} characters.`, cure);
    }
    if (isJsonObject(definition)) return [[name, definition]];
    formatError(problems, path, `Any ${section} member must be an object.`, wantsObject(name, definition));
    return [];
  });
}

/** Refuses unknown keys. `noun` is CloudFormation's word for the object: `resource`, `parameter`. */
export function checkKeys(object: JsonObject, keys: string[], noun: string, path: JsonPath, problems: Problems): void {
  for (const key of Object.keys(object)) {
    if (keys.includes(key)) continue;
    problems.add(
      'unknown-key',
      [...path, key],
      `Invalid template ${noun} property '${key}'`,
      `${key} does not belong directly under ${path.at(-1)}; check its indentation.${offer(key, keys)}`,
    );
  }
}

/** Checks an optional member that must be plain text, with no function. */
export function checkText(object: JsonObject, key: string, path: JsonPath, problems: Problems): void {
  const value = own(object, key);
  if (value === undefined || isScalar(value)) return;
  formatError(
    problems,
    [...path, key],
    `Every ${key} member must be a string.`,
    `${key} must be plain text, but is ${kindOf(value)}. Functions do not work here.`,
  );
}

export function checkOutputs(document: JsonObject, problems: Problems): void {
  for (const [name, definition] of checkMembers(document, 'Outputs', problems)) {
    const path = ['Outputs', name];
    const { Value: value, Export: exported } = definition;
    if (value === undefined) {
      formatError(problems, path, 'Every Outputs member must contain a Value object', `${name} has no Value.`);
    }
    checkKeys(definition, ['Value', 'Description', 'Export', 'Condition'], 'output', path, problems);
    checkText(definition, 'Condition', path, problems);
    checkText(definition, 'Description', path, problems);
    if (!callOf(value)) checkText(definition, 'Value', path, problems);
    if (exported === undefined || callOf(exported)?.name === 'Fn::If') continue;
    if (isJsonObject(exported) && exported.Name !== undefined) {
      checkKeys(exported, ['Name'], 'export', [...path, 'Export'], problems);
    } else {
      formatError(
        problems,
        [...path, 'Export'],
        `Output ${name} is malformed. The Name field of Export is required.`,
        'Export takes an object with one key, Name.',
      );
    }
  }
}
