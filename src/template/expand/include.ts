import { isJsonObject, type Json, type JsonObject, type JsonPath } from '../../protocol/json.ts';
import { TemplateError } from '../diagnostic.ts';
import type { Evaluator } from '../functions/evaluator.ts';
import { LIMITS, QUOTAS } from '../limits.ts';
import { readDocument } from '../read/document.ts';
import { isScalar, mapChildren, objectOf, pointer } from '../values.ts';
import { declaredTransforms, failTransform, type TransformUse } from './declared.ts';
import { knownValue } from './known.ts';

export const INCLUDE = 'AWS::Include';

/** Puts each included fragment in the place of its `Fn::Transform`, merged with the keys beside that. */
export async function expandIncludes(
  document: JsonObject,
  evaluator: Evaluator,
  fetchInclude: (location: string) => Promise<string>,
): Promise<JsonObject> {
  const fragments = new Map<string, Json[]>();
  const uses = declaredTransforms(document).filter(({ name }) => name === INCLUDE);
  let bytes = 0;
  for (const [count, use] of uses.entries()) {
    if (count === LIMITS.includes) {
      refuse(use.path, 'Too many includes.', `Stackyard includes at most ${LIMITS.includes} files in a template.`);
    }
    const text = await fetchFragment(use, evaluator, fetchInclude);
    bytes += Buffer.byteLength(text);
    if (bytes > QUOTAS.templateBytes) {
      refuse(use.path, 'The processed template is too large.', 'The included files may be 1 MB in all.');
    }
    const place = JSON.stringify(use.path.slice(0, -1));
    fragments.set(place, [...(fragments.get(place) ?? []), readFragment(text, use.path)]);
  }

  function splice(value: Json, path: JsonPath): Json {
    if (isScalar(value)) return value;
    const written = mapChildren(value, (child, key) =>
      key === 'Fn::Transform' ? undefined : splice(child, [...path, key]),
    );
    return (fragments.get(JSON.stringify(path)) ?? []).reduce((sum, fragment) => merge(sum, fragment, path), written);
  }

  return objectOf(splice(document, []));
}

function merge(written: Json, fragment: Json, path: JsonPath): Json {
  if (isJsonObject(written) && isJsonObject(fragment)) return { ...written, ...fragment };
  if (isJsonObject(written) && Object.keys(written).length === 0) return fragment;
  refuse(
    path,
    `The included content cannot be merged at ${pointer(path)}.`,
    'A file that is included beside other keys must hold keys and values.',
  );
}

async function fetchFragment(
  { parameters, path }: TransformUse,
  evaluator: Evaluator,
  fetchInclude: (location: string) => Promise<string>,
): Promise<string> {
  const written = parameters.Location ?? '';
  const location = knownValue(written, [...path, 'Parameters', 'Location'], evaluator);
  if (typeof location !== 'string' || !location.startsWith('s3://')) {
    refuse(
      path,
      'The location parameter is not a valid S3 uri.',
      'Parameters.Location must be s3://bucket/key. "aws cloudformation package" uploads a local file and rewrites it.',
    );
  }
  try {
    return await fetchInclude(location);
  } catch (error) {
    const reason = evaluator.shown(error instanceof Error ? error.message : String(error), written);
    refuse(path, reason, `${evaluator.shown(location, written)} cannot be read. Upload it first.`);
  }
}

function readFragment(text: string, path: JsonPath): Json {
  let fragment: Json;
  try {
    fragment = readDocument(text);
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    refuse(
      path,
      "The specified S3 object's content should be valid Yaml/JSON",
      `In the included file: ${error.message} ${error.diagnostics[0].explanation}`,
    );
  }
  if (declaredTransforms({ fragment }).length > 0) {
    refuse(path, 'Included content cannot use a transform.', 'An included file cannot include another.');
  }
  return fragment;
}

function refuse(path: JsonPath, reason: string, explanation: string): never {
  failTransform(INCLUDE, path, reason, explanation);
}
