import { isJsonObject, type Json, type JsonObject, type JsonPath, listOf } from '../../lib/json.ts';
import { fail } from '../diagnostic.ts';
import { objectOf, walk } from '../values.ts';

export interface TransformUse {
  name: string;
  parameters: JsonObject;
  /** The path ends with `Transform` or `Fn::Transform`. */
  path: JsonPath;
}

/** Reads the `Transform` section or an `Fn::Transform`: a name, a `{Name, Parameters}`, or a list of those. */
function transformsIn(value: Json | undefined, path: JsonPath): TransformUse[] {
  return listOf(value).map((entry) => {
    const { Name: name, Parameters: parameters } = isJsonObject(entry) ? entry : { Name: entry, Parameters: {} };
    if (typeof name === 'string') return { name, parameters: objectOf(parameters), path };
    fail(
      'transform',
      path,
      'Key Name of transform definition must be a string.',
      'A transform needs a Name, written out: functions do not work there.',
    );
  });
}

export function declaredTransforms(document: JsonObject): TransformUse[] {
  const found = [transformsIn(document.Transform, ['Transform'])];
  walk(document, [], (value, path) => {
    const transforms = objectOf(value)['Fn::Transform'];
    if (transforms !== undefined) found.push(transformsIn(transforms, [...path, 'Fn::Transform']));
  });
  return found.flat();
}

export function failTransform(name: string, path: JsonPath, reason: string, explanation: string): never {
  fail('transform', path, `Transform ${name} failed with: ${reason}`, explanation);
}
