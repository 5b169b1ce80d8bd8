import { type DocumentStep, stepsIn, substituted } from '../../../bootstrap/documents.ts';
import { ApiError } from '../../../lib/api-error.ts';
import { type Json, type JsonObject, listOf } from '../../../lib/json.ts';
import { parseJson } from '../../../lib/json-text.ts';
import { firstMismatch, translateJavaPattern } from '../../../template/java-pattern.ts';
import { didYouMean } from '../../../template/suggest.ts';
import { mapChildren, objectOf, own, textOf } from '../../../template/values.ts';
import type { Services } from '../../services.ts';

// This file checks the values that a document is given, and fills them into its steps.

const STORE_REFERENCE = /\{\{\s*ssm:([\w./:-]+)\s*\}\}/g;
const PATTERN_TIMEOUT_MS = 250;

export interface BoundDocument {
  steps: DocumentStep[];
  /** The parameters whose `interpolationType` is ENV_VAR, by the variables' names. */
  environment: Record<string, string>;
}

export function bindDocument(
  services: Services,
  region: string,
  content: JsonObject,
  given: JsonObject,
): BoundDocument {
  const declared = objectOf(content.parameters);
  const names = Object.keys(declared);
  const unknown = Object.keys(given).find((name) => !names.includes(name));
  if (unknown !== undefined) {
    throw invalid(`The document has no parameter ${unknown}.${didYouMean(unknown, names)}`, unknown);
  }
  const environment: Record<string, string> = {};
  const values = names.map((name): [string, Json] => {
    const declaration = objectOf(declared[name]);
    const value = fromStore(services, region, valueOf(name, declaration, own(given, name)));
    const allowed = listOf(declaration.allowedValues).map(textOf);
    if (allowed.length > 0 && own(given, name) && !listOf(value).every((each) => allowed.includes(textOf(each)))) {
      throw invalid(`${name} must be one of ${allowed.join(', ')}.`, name);
    }
    const pattern = textOf(declaration.allowedPattern);
    if (pattern && own(given, name) !== undefined && breaksPattern(value, pattern)) {
      throw invalid(`${name} must match ${pattern}.`, name);
    }
    if (declaration.interpolationType !== 'ENV_VAR') return [name, value];
    environment[`SSM_${name}`] = textOf(value) ?? '';
    return [name, `$SSM_${name}`];
  });
  const parameters = Object.fromEntries(values);
  const filled = (value: JsonObject): JsonObject =>
    objectOf(substituted(fromStore(services, region, value), parameters));
  const steps = stepsIn(content).map((step) => ({
    ...step,
    inputs: filled(step.inputs),
    precondition: step.precondition && filled(step.precondition),
  }));
  return { steps, environment };
}

/** The API takes every value as a list of texts, whatever its type. */
function valueOf(name: string, declaration: JsonObject, given: Json | undefined): Json {
  if (given === undefined) {
    if (declaration.default === undefined) throw invalid(`The document needs a value for ${name}.`);
    return declaration.default;
  }
  const items = listOf(given);
  const parsed = (item: Json): Json => (typeof item === 'string' ? (parseJson(item) ?? item) : item);
  if (declaration.type === 'StringList') return items;
  if (declaration.type === 'MapList') return items.map(parsed);
  if (items.length > 1) throw invalid(`${name} takes one value, and is given ${items.length}.`, name);
  return declaration.type === 'StringMap' ? parsed(items[0] ?? {}) : (items[0] ?? '');
}

/**
 * As in the agent, a pattern may match any part of a text. One that cannot be judged here refuses nothing: it is too
 * slow, or has syntax that only Go knows, such as `[[:alpha:]]`.
 */
function breaksPattern(value: Json, pattern: string): boolean {
  if (/\[:\^?[a-z]+:\]/.test(pattern)) return false;
  const texts = listOf(value).filter((each) => typeof each === 'string');
  try {
    return firstMismatch(translateJavaPattern(pattern), texts, PATTERN_TIMEOUT_MS) !== undefined;
  } catch {
    return false;
  }
}

/** Fills in `{{ssm:name}}` from Parameter Store. */
function fromStore(services: Services, region: string, value: Json): Json {
  if (typeof value !== 'string') return mapChildren(value, (child) => fromStore(services, region, child));
  return value.replace(STORE_REFERENCE, (_, name: string) => {
    const found = services.ssm.find(region, name);
    if (!found) throw invalid(`Parameter Store has no ${name}.`);
    if (found.type !== 'SecureString') return found.value;
    throw invalid(`A document cannot read ${name}, which is a SecureString. Have its script call get-parameter.`);
  });
}

function invalid(explanation: string, name?: string): ApiError {
  return new ApiError('InvalidParameters', 'Parameters provided in document are invalid or not supported.', {
    explanation,
    member: name === undefined ? ['Name'] : ['Parameters', name],
  });
}
