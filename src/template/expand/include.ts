import { ApiError } from '../../lib/api-error.ts';
import { grouped } from '../../lib/grouped.ts';
import { isJsonObject, type Json, type JsonObject, type JsonPath } from '../../lib/json.ts';
import { TemplateError } from '../diagnostic.ts';
import type { Evaluator } from '../functions/evaluator.ts';
import { LIMITS, QUOTAS } from '../limits.ts';
import { readDocument } from '../read/document.ts';
import { isScalar, mapChildren, objectOf, pointer } from '../values.ts';
import { declaredTransforms, failTransform, type TransformUse } from './declared-transforms.ts';
import { knownValue } from './known-value.ts';

export const INCLUDE = 'AWS::Include';

interface Included {
  use: TransformUse;
  fragment: Json;
}

/** Puts each included fragment in the place of its `Fn::Transform`, merged with the keys beside that. */
export async function expandIncludes(
  document: JsonObject,
  evaluator: Evaluator,
  fetchInclude: (location: string) => Promise<string>,
): Promise<JsonObject> {
  const included: Included[] = [];
  const uses = declaredTransforms(document).filter(({ name }) => name === INCLUDE);
  let bytes = 0;
  for (const [count, use] of uses.entries()) {
    if (count === LIMITS.includes) {
      refuse(
        use.path,
        'Too many includes for Stackyard.',
        `Stackyard includes at most ${LIMITS.includes} files in a template.`,
      );
    }
    const text = await fetchFragment(use, evaluator, fetchInclude);
    bytes += Buffer.byteLength(text);
    if (bytes > QUOTAS.templateBytes) {
      refuse(use.path, 'The processed template is too large.', 'The included files may be 1 MB in all.');
    }
    included.push({ use, fragment: readFragment(text, use.path) });
  }
  return withFragments(document, included);
}

/** Gives a copy of the document that has these fragments, and no `Fn::Transform`. */
export function withFragments(document: JsonObject, included: Included[]): JsonObject {
  const fragments = grouped(included, ({ use }) => JSON.stringify(use.path.slice(0, -1)));

  function splice(value: Json, path: JsonPath): Json {
    if (isScalar(value)) return value;
    const written = mapChildren(value, (child, key) =>
      key === 'Fn::Transform' ? undefined : splice(child, [...path, key]),
    );
    return (fragments.get(JSON.stringify(path)) ?? []).reduce(
      (sum, { fragment }) => merge(sum, fragment, path),
      written,
    );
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

/** An `s3://` address, or the path of a file that `up` has sent along, as `package` would have uploaded it. */
export function locationOf({ parameters, path }: TransformUse, evaluator: Evaluator): string {
  const location = knownValue(parameters.Location ?? '', [...path, 'Parameters', 'Location'], evaluator);
  if (typeof location !== 'string' || !/^s3:\/\/|^[^:]+$/.test(location)) refuseLocation(path);
  return location;
}

function refuseLocation(path: JsonPath): never {
  refuse(
    path,
    'The location parameter is not a valid S3 uri.',
    'Parameters.Location must be s3://bucket/key or, with `stackyard up`, the path of a local file written as plain text.',
  );
}

async function fetchFragment(
  use: TransformUse,
  evaluator: Evaluator,
  fetchInclude: (location: string) => Promise<string>,
): Promise<string> {
  const { parameters, path } = use;
  const written = parameters.Location ?? '';
  const location = locationOf(use, evaluator);
  try {
    return await fetchInclude(location);
  } catch (error) {
    if (!location.startsWith('s3://')) refuseLocation(path);
    const reason = evaluator.shown(error instanceof Error ? error.message : String(error), written);
    const cure = (error instanceof ApiError && error.explanation) || 'Upload it first.';
    refuse(path, reason, `${evaluator.shown(location, written)} cannot be read. ${evaluator.shown(cure, written)}`);
  }
}

export function readFragment(text: string, path: JsonPath): Json {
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
