import { fail, TemplateError } from '../../template/diagnostic.ts';
import { type DynamicReference, resolveDynamicReferences } from '../../template/dynamic-references.ts';
import type { BoundTemplate } from '../../template/model.ts';
import { type Deployer, ResourceFailure } from '../contract.ts';
import type { EngineState } from '../state/engine-state.ts';
import type { StackIdentity } from '../state/records.ts';
import { attempt, resolverBeforeDeployment } from './resolvers.ts';

const EXPLANATION =
  'AWS looks a parameter up when it gets the request, so it must exist before the stack does, with the type that the reference names.';

/**
 * AWS checks dynamic references before it accepts a template, unless a resource decides the name. It reads secrets only
 * during deployment.
 */
export function checkSsmReferences(
  engine: EngineState,
  stack: StackIdentity,
  template: BoundTemplate,
  deployer: Deployer | undefined,
): void {
  const resolver = resolverBeforeDeployment(engine, stack.region);
  const lookUp = (reference: DynamicReference): string => {
    try {
      if (reference.service !== 'secretsmanager')
        engine.environment.resolveDynamicReference(stack.region, reference, deployer);
      return '';
    } catch (error) {
      if (!(error instanceof ResourceFailure)) throw error;
      fail(
        'dynamic-reference',
        ['Properties'],
        engine.redactor.redact(stack.id, error.message),
        error.details.explanation ?? EXPLANATION,
      );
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
