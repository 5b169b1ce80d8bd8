import { DEFAULT_REGION } from '../protocol/regions.ts';
import { TemplateError } from '../template/diagnostic.ts';
import { declaredTransforms } from '../template/expand/declared.ts';
import { INCLUDE } from '../template/expand/include.ts';
import { expandLanguageExtensions, LANGUAGE_EXTENSIONS } from '../template/expand/language-extensions.ts';
import { type Template, UNKNOWN } from '../template/model.ts';
import { parameterKind } from '../template/parameter-types.ts';
import { parseTemplate } from '../template/parse.ts';
import { didYouMean } from '../template/suggest.ts';
import { own } from '../template/values.ts';
import { type Fault, faultsIn, warning } from './finding.ts';
import { type Inputs, scopeOf, withDefaults } from './unknowns.ts';

export type Loaded = { template: Template } | { template?: undefined; faults: Fault[] };

/** Parses a template and expands its language extensions, or says why that cannot be done here. */
export function loadTemplate(text: string, inputs: Inputs): Loaded {
  try {
    const template = parseTemplate(text);
    if (template.transforms.length === 0) return { template };
    const other = declaredTransforms(template.document).find(
      ({ name, path }) => name !== LANGUAGE_EXTENSIONS || path[0] !== 'Transform',
    );
    if (!other) return expand(template, withDefaults(template, inputs));
    const why = other.name === INCLUDE ? 'reads from S3' : 'is a macro, which Stackyard does not run';
    const advice = other.name === INCLUDE ? '' : didYouMean(other.name, [INCLUDE, LANGUAGE_EXTENSIONS]);
    return {
      faults: [
        warning(
          'not-checked',
          other,
          `${other.name} ${why}, so only the top level and the parameters were checked.${advice}`,
        ),
      ],
    };
  } catch (error) {
    return { faults: faultsIn(error) };
  }
}

function expand(template: Template, inputs: Inputs): Loaded {
  const { Transform: _, ...document } = template.document;
  const unset = [...template.parameters].filter(
    ([name, { type }]) => parameterKind(type).fromSsm || (own(inputs.parameters, name) ?? UNKNOWN) === UNKNOWN,
  );
  // A loop, or a mapping's default, cannot be expanded for every region at once.
  const { region = DEFAULT_REGION } = inputs;
  let expanded: string;
  try {
    expanded = JSON.stringify(expandLanguageExtensions(scopeOf({ ...template, document }, { ...inputs, region })));
  } catch (error) {
    if (!(error instanceof TemplateError) || unset.length === 0) throw error;
    const [{ explanation, path }] = error.diagnostics;
    const message = `${explanation} This may be for want of a parameter's value: give it to check the rest.`;
    return { faults: [warning('not-checked', { path }, message)] };
  }
  return { template: parseTemplate(expanded) };
}
