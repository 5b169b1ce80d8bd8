import { fail, TemplateError } from '../template/diagnostic.ts';
import { type DynamicReference, resolveDynamicReferences } from '../template/dynamic-references.ts';
import type { BoundTemplate } from '../template/model.ts';
import { ResourceFailure } from './contract.ts';
import { isSameRequest } from './difference.ts';
import type { Engine } from './engine.ts';
import { attempt, unknownResources } from './preview.ts';
import type { Definition, ResourceRecord, StackIdentity } from './records.ts';

const EXPLANATION =
  'AWS looks a parameter up when it gets the request, so it must exist before the stack does, with the type that the reference names.';

/** AWS checks dynamic references before it accepts a template, unless a resource decides the name. Secrets it reads later. */
export function checkSsmReferences(engine: Engine, stack: StackIdentity, template: BoundTemplate): void {
  const resolver = unknownResources(engine, stack.region);
  const lookUp = (reference: DynamicReference): string => {
    try {
      if (reference.service !== 'secretsmanager') engine.environment.resolveDynamicReference(stack.region, reference);
      return '';
    } catch (error) {
      if (!(error instanceof ResourceFailure)) throw error;
      fail('dynamic-reference', ['Properties'], engine.redactor.redact(stack.id, error.message), EXPLANATION);
    }
  };
  for (const { logicalId, type } of template.resources.values()) {
    const resolved = attempt(() => template.resolveResource(logicalId, resolver));
    try {
      if (resolved) resolveDynamicReferences(resolved.properties, lookUp, type);
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error;
      const [problem] = error.diagnostics;
      throw new TemplateError([{ ...problem, path: ['Resources', logicalId, ...problem.path] }]);
    }
  }
}

/** The properties that read an SSM parameter which has changed since. AWS looks only if the template or its values did too. */
export function outdatedProperties(
  { environment }: Engine,
  { region }: StackIdentity,
  { ssmReadings = [] }: ResourceRecord,
  before: Definition | undefined,
  after: Definition | undefined,
): string[] {
  if (ssmReadings.length === 0 || isSameRequest(before, after)) return [];
  return ssmReadings
    .filter(({ name, value }) => environment.account(region).ssmParameter(name)?.value !== value)
    .map(({ property }) => property);
}
