import type { Fault } from '../bootstrap/fault.ts';
import type { JsonObject } from '../lib/json.ts';
import { DEFAULT_REGION } from '../lib/regions.ts';
import { TemplateError } from '../template/diagnostic.ts';
import { declaredTransforms } from '../template/expand/declared-transforms.ts';
import { INCLUDE } from '../template/expand/include.ts';
import { expandLanguageExtensions, LANGUAGE_EXTENSIONS } from '../template/expand/language-extensions.ts';
import { SERVERLESS, usesServerless, withServerlessPlaceholders } from '../template/expand/serverless.ts';
import { type Template, UNKNOWN } from '../template/model.ts';
import { parameterKind } from '../template/parameter-types.ts';
import { parseTemplate } from '../template/parse.ts';
import { didYouMean } from '../template/suggest.ts';
import { AWS_TRANSFORMS } from '../template/transforms.ts';
import { own } from '../template/values.ts';
import { faultsIn, warning } from './finding.ts';
import { type Inputs, scopeOf, withDefaults } from './unknowns.ts';

/** With a template, `faults` say which parts of it were left unchecked. */
export interface Loaded {
  template?: Template;
  faults: Fault[];
}

/** Parses a template and expands its language extensions, or says why that cannot be done here. */
export function loadTemplate(text: string, inputs: Inputs): Loaded {
  try {
    const template = parseTemplate(text);
    if (template.transforms.length === 0) return { template, faults: [] };
    const uses = declaredTransforms(template.document);
    const other = uses.find(
      ({ name, path }) => (name !== LANGUAGE_EXTENSIONS && name !== SERVERLESS) || path[0] !== 'Transform',
    );
    if (other) {
      const why = other.name === INCLUDE ? 'reads from S3' : 'is a macro, which runs only in a deployment';
      const advice = AWS_TRANSFORMS.includes(other.name) ? '' : didYouMean(other.name, AWS_TRANSFORMS);
      const message = `${other.name} ${why}, so only the top level and the parameters were checked.${advice}`;
      return { faults: [warning('not-checked', other, message)] };
    }
    const { Transform: _, ...written } = template.document;
    const document = template.transforms.includes(LANGUAGE_EXTENSIONS)
      ? expand({ ...template, document: written }, withDefaults(template, inputs))
      : { expanded: written };
    if ('faults' in document) return document;
    const serverless = usesServerless(document.expanded) && uses.find(({ name }) => name === SERVERLESS);
    if (!serverless) return { template: parseTemplate(JSON.stringify(document.expanded)), faults: [] };
    const message = "SAM's resources and Globals are translated only in a deployment, so they were not checked.";
    return {
      template: parseTemplate(JSON.stringify(withServerlessPlaceholders(document.expanded))),
      faults: [warning('not-checked', serverless, message)],
    };
  } catch (error) {
    return { faults: faultsIn(error) };
  }
}

function expand(template: Template, inputs: Inputs): { expanded: JsonObject } | Loaded {
  const unset = [...template.parameters].filter(
    ([name, { type }]) => parameterKind(type).fromSsm || (own(inputs.parameters, name) ?? UNKNOWN) === UNKNOWN,
  );
  // A loop, or a mapping's default, cannot be expanded for every region at once.
  const { region = DEFAULT_REGION } = inputs;
  try {
    return { expanded: expandLanguageExtensions(scopeOf(template, { ...inputs, region })) };
  } catch (error) {
    if (!(error instanceof TemplateError) || unset.length === 0) throw error;
    const [{ explanation, path }] = error.diagnostics;
    const message = `${explanation} This may be for want of a parameter's value: give it to check the rest.`;
    return { faults: [warning('not-checked', { path }, message)] };
  }
}
