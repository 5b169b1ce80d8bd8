import { fail } from './diagnostic.ts';
import { declaredTransforms } from './expand/declared.ts';
import { expandIncludes, INCLUDE } from './expand/include.ts';
import { expandLanguageExtensions, LANGUAGE_EXTENSIONS } from './expand/language-extensions.ts';
import { Evaluator } from './functions/evaluator.ts';
import type { ParameterValue, PseudoParameters, Template } from './model.ts';
import { didYouMean } from './suggest.ts';

export interface TransformInputs {
  parameters: Record<string, ParameterValue>;
  pseudo: PseudoParameters;
  /** Reads an `s3://bucket/key`. The message of what it throws becomes the reason for the failure. */
  fetchInclude: (location: string) => Promise<string>;
}

/** The processed template as JSON text, which is still to be parsed; undefined if there is nothing to expand. */
export async function expandTransforms(template: Template, inputs: TransformInputs): Promise<string | undefined> {
  if (template.transforms.length === 0) return undefined;
  for (const { name, path } of declaredTransforms(template.document)) {
    if (name === INCLUDE || (name === LANGUAGE_EXTENSIONS && path[0] === 'Transform')) continue;
    fail(
      'unsupported-transform',
      path,
      `Transform ${name} is not supported: Stackyard runs only ${INCLUDE} and, in the Transform section, ${LANGUAGE_EXTENSIONS}.`,
      `Stackyard runs no macros. Expand the template first and deploy the result.${didYouMean(
        name,
        [INCLUDE, LANGUAGE_EXTENSIONS].filter((known) => known !== name),
      )}`,
    );
  }
  const scope = {
    template,
    parameters: inputs.parameters,
    pseudo: inputs.pseudo,
    conditions: new Map<string, boolean>(),
  };
  const document = await expandIncludes(template.document, new Evaluator(scope), inputs.fetchInclude);
  delete document.Transform;
  if (!template.transforms.includes(LANGUAGE_EXTENSIONS)) return JSON.stringify(document);
  return JSON.stringify(expandLanguageExtensions({ ...scope, template: { ...template, document } }));
}
