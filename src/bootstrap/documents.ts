import { CORE_SCHEMA, load, YAMLException } from 'js-yaml';
import { isJsonObject, type Json, type JsonObject, type JsonPath, listOf } from '../lib/json.ts';
import { JSON_LIMITS, parseJsonObject } from '../lib/json-text.ts';
import { mapChildren, objectOf, own, textOf } from '../template/values.ts';

// This file reads Systems Manager's Command documents: their steps, their parameters, and what AWS refuses in them.

export const DOCUMENT = 'AWS::SSM::Document';
export const ASSOCIATION = 'AWS::SSM::Association';
export const RUN_SHELL_SCRIPT = 'aws:runShellScript';
export const PLACEHOLDER = /\{\{\s*(\w+)\s*\}\}/g;

const SCHEMA_VERSIONS = ['1.0', '1.2', '2.0', '2.2'];

export interface DocumentStep {
  name: string;
  action: string;
  /** The agent reads the keys in any case. Here each begins with a small letter. */
  inputs: JsonObject;
  precondition?: JsonObject;
  /** Where the step and its inputs are, from the document's root. */
  path: JsonPath;
  inputsPath: JsonPath;
}

/** Why CreateDocument refuses a document, in AWS's words. */
export interface ContentFault {
  code: string;
  message: string;
  path: JsonPath;
}

/** Reads content that is an object, or JSON or YAML text. It gives undefined for anything else. */
export function parseContent(content: Json | undefined): JsonObject | undefined {
  if (typeof content !== 'string') return isJsonObject(content) ? content : undefined;
  try {
    const value = parseJsonObject(content) ?? load(content, { schema: CORE_SCHEMA, json: true });
    return isJsonObject(value) && isBounded(value) ? value : undefined;
  } catch (error) {
    if (error instanceof YAMLException || error instanceof RangeError) return undefined;
    throw error;
  }
}

/** YAML's aliases let a short text stand for a huge or an endless value. */
function isBounded(root: Json): boolean {
  const found: [Json, number][] = [[root, 0]];
  for (const [value, depth] of found) {
    if (depth > JSON_LIMITS.depth || found.length > JSON_LIMITS.values) return false;
    if (typeof value === 'object') for (const member of Object.values(value ?? {})) found.push([member, depth + 1]);
  }
  return true;
}

export function withSmallKeys(value: Json | undefined): JsonObject {
  const small = (key: string): string => key.charAt(0).toLowerCase() + key.slice(1);
  return Object.fromEntries(Object.entries(objectOf(value)).map(([key, member]) => [small(key), member]));
}

/** Lists the `mainSteps` of schema 2, or the `runtimeConfig` of schema 1, where a step is named by its action. */
export function stepsIn(content: JsonObject): DocumentStep[] {
  const older = Object.entries(objectOf(content.runtimeConfig)).flatMap(([action, plugin]) => {
    const { properties } = objectOf(plugin);
    return listOf(properties).map((inputs, index): DocumentStep => {
      const path = ['runtimeConfig', action];
      const inputsPath = [...path, 'properties', ...(Array.isArray(properties) ? [index] : [])];
      return { name: action, action, inputs: withSmallKeys(inputs), path, inputsPath };
    });
  });
  const newer = listOf(content.mainSteps).map((step, index): DocumentStep => {
    const { name, action, inputs, precondition } = objectOf(step);
    return {
      name: textOf(name) ?? '',
      action: textOf(action) ?? '',
      inputs: withSmallKeys(inputs),
      precondition: isJsonObject(precondition) ? precondition : undefined,
      path: ['mainSteps', index],
      inputsPath: ['mainSteps', index, 'inputs'],
    };
  });
  return [...older, ...newer];
}

export function contentFaultOf(content: JsonObject): ContentFault | undefined {
  const invalid = (message: string, ...path: JsonPath): ContentFault => ({
    code: 'InvalidDocumentContent',
    message,
    path,
  });
  // YAML reads an unquoted 2.0 as the number 2.
  const version = textOf(content.schemaVersion)?.replace(/^\d$/, '$&.0');
  if (version === undefined) return invalid('Missing "schemaVersion" in the document.');
  if (!SCHEMA_VERSIONS.includes(version)) {
    const message = `Document schema version, ${version}, is not supported by document type, Command`;
    return { code: 'InvalidDocumentSchemaVersion', message, path: ['schemaVersion'] };
  }
  const section = version.startsWith('1') ? 'runtimeConfig' : 'mainSteps';
  if (content[section] === undefined) return invalid(`Missing "${section}" in the document.`);
  const names = new Set<string>();
  for (const { name, action, path } of section === 'mainSteps' ? stepsIn(content) : []) {
    if (!name || !action) return invalid(`Missing "${name ? 'action' : 'name'}" in a step.`, ...path);
    if (names.has(name)) return invalid(`Duplicate step name "${name}" in the document.`, ...path, 'name');
    names.add(name);
  }
  return undefined;
}

/** Fills in `{{ name }}`. A text that is nothing else becomes the value itself, which may be a list or a map. */
export function substituted(value: Json, parameters: JsonObject): Json {
  if (typeof value !== 'string') return mapChildren(value, (child) => substituted(child, parameters));
  const whole = /^\{\{\s*(\w+)\s*\}\}$/.exec(value)?.[1];
  if (whole !== undefined) return own(parameters, whole) ?? value;
  return value.replace(PLACEHOLDER, (written, name: string) => {
    const given = own(parameters, name);
    return given === undefined ? written : (textOf(given) ?? JSON.stringify(given));
  });
}

/** The script that the agent makes of a `runCommand`. */
export function scriptOf(runCommand: Json | undefined): string {
  return `${listOf(runCommand)
    .flat()
    .map((line) => textOf(line) ?? '')
    .join('\n')}\n`;
}

/** The shell scripts in the properties of a document, or of an association that passes commands to one. */
export function scriptsOfResource(type: string, properties: JsonObject): string[] {
  if (type === ASSOCIATION) {
    const { commands, commandLine } = objectOf(properties.Parameters);
    return [commands, commandLine].flatMap((lines) => (lines === undefined ? [] : scriptOf(lines)));
  }
  const content = (type === DOCUMENT && parseContent(properties.Content)) || {};
  const defaults = Object.entries(objectOf(content.parameters)).flatMap(([name, declared]): [string, Json][] => {
    const value = objectOf(declared).default;
    return value === undefined ? [] : [[name, value]];
  });
  return stepsIn(content)
    .filter(({ action }) => action === RUN_SHELL_SCRIPT)
    .map(({ inputs }) => scriptOf(substituted(inputs.runCommand ?? [], Object.fromEntries(defaults))));
}
