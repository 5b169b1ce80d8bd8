import { checkTemplate, merged } from '../../check/check.ts';
import type { ParameterField, Review } from '../../protocol/console.ts';
import type { DeployRequest } from '../../protocol/control.ts';
import { MASK } from '../../protocol/mask.ts';
import { TemplateError } from '../../template/diagnostic.ts';
import type { Template } from '../../template/model.ts';
import { parseTemplate } from '../../template/parse.ts';
import { own } from '../../template/values.ts';
import type { Parts } from '../parts.ts';

/** The form that a template's Parameters make, and `check`'s findings with the values given so far. */
export function review(parts: Parts, request: DeployRequest): Review {
  const { file, texts, region } = request;
  const declared = parametersOf(texts[file] ?? '');
  // The form may still hold the values of parameters that have just been edited away.
  const parameters = Object.fromEntries(Object.entries(request.parameters).filter(([name]) => declared.has(name)));
  return {
    parameters: fieldsOf(parts, request, declared),
    findings: merged(checkTemplate(file, texts, { parameters, region })),
  };
}

function parametersOf(text: string): Template['parameters'] {
  try {
    return parseTemplate(text).parameters;
  } catch (error) {
    // The findings say what is wrong with it.
    if (error instanceof TemplateError) return new Map();
    throw error;
  }
}

function fieldsOf({ engine }: Parts, request: DeployRequest, declared: Template['parameters']): ParameterField[] {
  const stack = engine.stacks.find(request.region, request.name);
  const kept = (stack?.stableDefinition && stack.definition?.parameters) ?? {};
  const mask = engine.redactor.maskerFor(stack?.id ?? '');
  const account = engine.environment.account(request.region);
  return [...declared].map(([name, { type, description, noEcho, allowedValues, default: fallback }]) => {
    const previous = own(kept, name);
    const initial = previous ? mask(previous.value) : fallback;
    return {
      name,
      type,
      description,
      noEcho,
      initial: noEcho && initial !== undefined ? MASK : initial,
      allowedValues,
      suggestions: type.startsWith('AWS::EC2::') ? account.all(type) : [],
    };
  });
}
