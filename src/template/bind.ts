import type { Json, JsonObject } from '../lib/json.ts';
import { isReadableProperty, resourceSchema } from '../schemas/resource-schemas.ts';
import { checkNoCycle, unresolvedMessage } from './checks/references.ts';
import { isCustomType } from './checks/resources.ts';
import { activeMembers, settleConditions } from './conditions.ts';
import { bracketed, type Diagnostic, fail, MAX_PROBLEMS, Problems, TemplateError } from './diagnostic.ts';
import { Evaluator } from './functions/evaluator.ts';
import { INTRINSICS } from './functions/intrinsics.ts';
import { type Branches, isNamedValue, type Use, usesOf, usesOfResource } from './functions/uses.ts';
import {
  type BoundResource,
  type BoundTemplate,
  type ParameterValue,
  type PseudoParameters,
  type Reference,
  type Template,
  UNKNOWN,
} from './model.ts';
import { resolveOutput, resolvePolicy, resolveResource } from './resolve.ts';
import { offer } from './suggest.ts';
import { objectOf, pointer, textOf } from './values.ts';

// CloudFormation asks for the zones only when it reaches the resource, so a missing zone fails the resource and not the
// request.
const TRIAL_INTRINSICS = { ...INTRINSICS, 'Fn::GetAZs': () => UNKNOWN };

/**
 * Settles the conditions and dependencies of a template whose transforms are expanded. Everything is evaluated once,
 * with resources' values unknown, so that what cannot work is refused before anything is created.
 */
export function bindTemplate(
  template: Template,
  parameters: Record<string, ParameterValue>,
  pseudo: PseudoParameters,
): BoundTemplate {
  const scope = settleConditions({ template, parameters, pseudo });
  const taken: Branches = (condition) => [scope.conditions.get(condition) ? 1 : 2];
  const definitions = new Map(activeMembers(scope, 'Resources'));
  const outputs = activeMembers(scope, 'Outputs');
  const trial = new Trial(new Evaluator(scope, undefined, TRIAL_INTRINSICS), definitions);

  const resources = trial.bindResources(taken);
  trial.tryOutputs(outputs, taken);
  trial.problems.throwIfAny(trial.lateProblems);

  // Values that pass between resources can grow in ways that the trial cannot see, so all resources share one size
  // limit again.
  const spent = new Map<string, number>();
  return {
    resources,
    lateProblems: trial.lateProblems,
    resolveResource(logicalId, resolver) {
      const definition = definitions.get(logicalId);
      if (!definition) throw new Error(`The template creates no resource ${logicalId}`);
      const evaluator = new Evaluator(scope, resolver);
      for (const [other, characters] of spent) if (other !== logicalId) evaluator.remaining -= characters;
      const before = evaluator.remaining;
      const resolved = resolveResource(logicalId, definition, evaluator);
      spent.set(logicalId, before - evaluator.remaining);
      return resolved;
    },
    resolveOutputs(resolver) {
      const evaluator = new Evaluator(scope, resolver);
      return outputs.map(([key, definition]) => resolveOutput(key, definition, evaluator));
    },
    referencesOf(value: Json | undefined) {
      const evaluator = new Evaluator(scope);
      const references = usesOf(value, [], taken).flatMap((use) => referenceOf(use, evaluator) ?? []);
      return [...new Map(references.map((reference) => [JSON.stringify(reference), reference])).values()];
    },
  };
}

function referenceOf(use: Use, evaluator: Evaluator): Reference | undefined {
  const { kind, name } = use;
  const { parameters, resourceTypes } = evaluator.scope.template;
  if (kind === 'import') return { kind };
  if (kind === 'attribute') return { kind, name, attribute: attributeName(use, evaluator) };
  if (kind === 'ref' && parameters.has(name)) return { kind: 'parameter', name };
  return kind === 'ref' && resourceTypes.has(name) ? { kind: 'resource', name } : undefined;
}

function attributeName(use: Use, evaluator: Evaluator): string {
  return textOf(evaluator.evaluate(use.attribute, [...use.path, 1])) ?? '';
}

/** One pass over the active resources and outputs, which collects their problems. */
class Trial {
  readonly problems = new Problems();
  readonly lateProblems: Diagnostic[] = [];

  constructor(
    private readonly evaluator: Evaluator,
    private readonly definitions: Map<string, JsonObject>,
  ) {}

  bindResources(taken: Branches): Map<string, BoundResource> {
    const resources = new Map<string, BoundResource>();
    const allUses: Use[][] = [];
    for (const [logicalId, definition] of this.definitions) {
      const uses = this.onResources(usesOfResource(logicalId, definition, taken));
      allUses.push(uses);
      this.attempt(() => {
        resolveResource(logicalId, definition, this.evaluator);
        resources.set(logicalId, {
          logicalId,
          type: textOf(definition.Type) ?? '',
          dependsOn: [...new Set(uses.map((use) => use.name))],
          deletionPolicy: resolvePolicy('DeletionPolicy', logicalId, definition, this.evaluator),
          updateReplacePolicy: resolvePolicy('UpdateReplacePolicy', logicalId, definition, this.evaluator),
          definition,
        });
      });
    }
    this.checkUses('Resources', allUses.flat());
    checkNoCycle(new Map([...resources].map(([name, { dependsOn }]) => [name, dependsOn])), this.problems);
    return resources;
  }

  tryOutputs(outputs: [string, JsonObject][], taken: Branches): void {
    const uses = outputs.flatMap(([key, definition]) => usesOf(definition, ['Outputs', key], taken));
    this.checkUses('Outputs', this.onResources(uses));
    const exporters = new Map<string, string>();
    for (const [key, definition] of outputs) {
      this.attempt(() => {
        const { exportName } = resolveOutput(key, definition, this.evaluator);
        if (exportName === undefined || exportName === UNKNOWN) return;
        const other = exporters.get(exportName);
        exporters.set(exportName, key);
        if (other === undefined) return;
        fail(
          'export-name',
          ['Outputs', key, 'Export', 'Name'],
          `Template format error: The Outputs section contains duplicate Export names: ${bracketed([this.evaluator.shown(exportName, definition.Export)])}. Specify a unique name for each export.`,
          `${other} is exported under the same name.`,
        );
      });
    }
  }

  private onResources(uses: Use[]): Use[] {
    return uses.filter((use) => isNamedValue(use) && this.evaluator.scope.template.resourceTypes.has(use.name));
  }

  private checkUses(section: 'Resources' | 'Outputs', uses: Use[]): void {
    const absent = uses.filter((use) => !this.definitions.has(use.name));
    for (const { name, path } of absent) {
      const condition = textOf(objectOf(objectOf(this.evaluator.scope.template.document.Resources)[name]).Condition);
      this.problems.add(
        'absent-resource',
        path,
        unresolvedMessage(section, absent),
        `${name} is not created, because its condition ${condition} is false. Give ${path[1]} the same condition, or read ${name} inside an Fn::If.`,
      );
    }
    for (const use of uses) if (use.kind === 'attribute') this.attempt(() => this.checkAttribute(use));
  }

  private checkAttribute(use: Use): void {
    const type = this.evaluator.scope.template.resourceTypes.get(use.name) ?? '';
    const attribute = attributeName(use, this.evaluator);
    const known = resourceSchema(type)?.attributes ?? {};
    const isStack = type === 'AWS::CloudFormation::Stack';
    if (attribute === UNKNOWN || isCustomType(type) || Object.hasOwn(known, attribute)) return;
    if (isStack ? attribute.startsWith('Outputs.') : isReadableProperty(type, attribute)) return;
    const shown = this.evaluator.shown(attribute, use.attribute);
    const problem = (awsMessage: string, advice: string): Diagnostic => ({
      rule: 'unknown-attribute',
      path: use.path,
      awsMessage,
      explanation: `${type} has no attribute ${shown}.${advice}`,
    });
    if (isStack) {
      const awsMessage = `Template error: resource ${use.name} does not support attribute type ${shown} in Fn::GetAtt`;
      throw new TemplateError([problem(awsMessage, ` Did you mean Outputs.${shown}?`)]);
    }
    if (this.lateProblems.length === MAX_PROBLEMS) return;
    const awsMessage = `[Error] ${pointer(use.path)}: Resource type ${type} does not support attribute {${shown}}`;
    this.lateProblems.push(problem(awsMessage, offer(shown, Object.keys(known)) || ' Use Ref.'));
  }

  private attempt(step: () => void): void {
    this.problems.attempt(step);
    if (this.evaluator.exhausted) this.problems.throwIfAny();
  }
}
