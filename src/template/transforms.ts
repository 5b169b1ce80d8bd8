import { isJsonObject, type Json, type JsonObject, type JsonPath } from '../lib/json.ts';
import { fail } from './diagnostic.ts';
import { declaredTransforms, failTransform, type TransformUse } from './expand/declared-transforms.ts';
import { expandIncludes, INCLUDE } from './expand/include.ts';
import { knownValue } from './expand/known-value.ts';
import { expandLanguageExtensions, LANGUAGE_EXTENSIONS } from './expand/language-extensions.ts';
import { SERVERLESS, usesServerless } from './expand/serverless.ts';
import { Evaluator, type Scope } from './functions/evaluator.ts';
import { usesOf } from './functions/uses.ts';
import { LIMITS, QUOTAS } from './limits.ts';
import { type ParameterValue, type PseudoParameters, type Template, UNKNOWN } from './model.ts';
import { didYouMean } from './suggest.ts';
import { isScalar, mapMembers, objectOf } from './values.ts';

/** What a macro is asked. SAM's translator is asked the same. */
export interface MacroCall {
  name: string;
  /** Where the template uses the macro. */
  path: JsonPath;
  fragment: Json;
  params: JsonObject;
  templateParameterValues: JsonObject;
}

export interface TransformInputs {
  parameters: Record<string, ParameterValue>;
  pseudo: PseudoParameters;
  /** Reads an `s3://bucket/key`. The message of what it throws becomes the reason for the failure. */
  fetchInclude: (location: string) => Promise<string>;
  /** Gives the fragment that takes the call's place, or throws a `TemplateError`. */
  runMacro: (call: MacroCall) => Promise<Json>;
}

/** The transforms of AWS's own that can be expanded here. */
export const AWS_TRANSFORMS = [INCLUDE, LANGUAGE_EXTENSIONS, SERVERLESS];

/**
 * Returns the processed template as JSON text, or undefined if there is nothing to expand. Includes come first, then
 * each `Fn::Transform` from the innermost out, and then the `Transform` section in its order.
 */
export async function expandTransforms(template: Template, inputs: TransformInputs): Promise<string | undefined> {
  if (template.transforms.length === 0) return undefined;
  const uses = declaredTransforms(template.document).filter(({ name }) => name !== INCLUDE);
  refuseUnsupported(uses);
  const { parameters, pseudo } = inputs;
  const scope: Scope = { template, parameters, pseudo, conditions: new Map() };
  const evaluator = new Evaluator(scope);
  let document = await expandIncludes(template.document, evaluator, inputs.fetchInclude);
  delete document.Transform;

  const templateParameterValues = mapMembers(objectOf(document.Parameters), (_, name) =>
    template.parameters.has(name) ? evaluator.ref(name) : undefined,
  );
  const run = async (use: TransformUse, fragment: Json): Promise<Json> => {
    const { name, path } = use;
    const params = paramsOf(use, evaluator);
    return checked(use, await inputs.runMacro({ name, path, fragment, params, templateParameterValues }));
  };

  const inline = uses.filter(({ path }) => path[0] !== 'Transform');
  const root: JsonObject = { document };
  for (const use of inline.toSorted((a, b) => b.path.length - a.path.length)) {
    const steps = ['document', ...use.path.slice(0, -1)];
    const key = steps.pop()!;
    const parent = steps.reduce<JsonObject | undefined>((node, step) => node?.[step] as JsonObject, root);
    // An included file may have taken the place of what held the macro.
    if (parent?.[key] !== undefined) parent[key] = await run(use, parent[key]);
  }
  document = objectOf(root.document);

  for (const use of uses.filter(({ path }) => path[0] === 'Transform')) {
    if (use.name === LANGUAGE_EXTENSIONS) {
      document = expandLanguageExtensions({ ...scope, template: { ...template, document } });
    } else if (use.name !== SERVERLESS || usesServerless(document)) {
      document = objectOf(await run(use, document));
      delete document.Transform;
      refuseAddedParameters(use, template, document);
    }
  }
  return JSON.stringify(document);
}

function refuseUnsupported(uses: TransformUse[]): void {
  for (const [count, { name, path }] of uses.entries()) {
    if (count === LIMITS.macros) {
      const explanation = `Stackyard runs at most ${LIMITS.macros} macros for a template.`;
      fail('unsupported-transform', path, 'The template has too many macros for Stackyard.', explanation);
    }
    if (!name.startsWith('AWS::') || (AWS_TRANSFORMS.includes(name) && path[0] === 'Transform')) continue;
    const others = AWS_TRANSFORMS.filter((known) => known !== name);
    fail(
      'unsupported-transform',
      path,
      `Transform ${name} is not supported by Stackyard.`,
      `Of AWS's own transforms it runs ${INCLUDE} and, in the Transform section, ${LANGUAGE_EXTENSIONS} and ${SERVERLESS}.${didYouMean(name, others)}`,
    );
  }
}

/** Parameters get their values before any macro runs, so one that a macro adds would have none. */
function refuseAddedParameters({ name: macro, path }: TransformUse, written: Template, document: JsonObject): void {
  const added = new Set(Object.keys(objectOf(document.Parameters)).filter((name) => !written.parameters.has(name)));
  const read = added.size > 0 && usesOf(document, []).find(({ name }) => added.has(name));
  if (!read) return;
  fail(
    'unsupported-transform',
    path,
    `Stackyard cannot give a value to the parameter ${read.name}, which the macro ${macro} adds.`,
    'AWS may accept that. Declare the parameter in the template.',
  );
}

/** A macro gets the value of a function that parameters decide, and any other as it is written. */
function paramsOf({ parameters, path }: TransformUse, evaluator: Evaluator): JsonObject {
  return mapMembers(parameters, (written, key) => {
    const value = isScalar(written) ? written : knownValue(written, [...path, 'Parameters', key], evaluator);
    return value === UNKNOWN ? written : value;
  });
}

function checked({ name, path }: TransformUse, fragment: Json): Json {
  if (path.length === 1 && !isJsonObject(fragment)) {
    failTransform(name, path, 'The fragment is not a template.', 'A macro for a whole template must return an object.');
  }
  if (declaredTransforms({ fragment }).length > 0) {
    failTransform(name, path, 'The fragment has a transform.', "AWS does not expand what is in a macro's result.");
  }
  if (Buffer.byteLength(JSON.stringify(fragment)) > QUOTAS.templateBytes) {
    failTransform(name, path, 'The processed template is too large.', 'A processed template may be 1 MB.');
  }
  return fragment;
}
