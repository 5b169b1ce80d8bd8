import { loadTemplate } from '../../check/load.ts';
import type { Json, JsonObject, JsonPath } from '../../lib/json.ts';
import { activeMembers, settleConditions } from '../../template/conditions.ts';
import { TemplateError } from '../../template/diagnostic.ts';
import { Evaluator, type Scope } from '../../template/functions/evaluator.ts';
import { type Use, usesOf } from '../../template/functions/uses.ts';
import { type Resolver, type Template, UNKNOWN } from '../../template/model.ts';
import { mapChildren, objectOf, own, textOf } from '../../template/values.ts';

export interface Resource {
  logicalId: string;
  type: string;
  /** What only a deployment settles is `UNKNOWN`. */
  properties: JsonObject;
}

export interface Names {
  accountId: string;
  region: string;
  stackName: string;
}

const NOTHING_KNOWN: Resolver = { ref: () => UNKNOWN, attribute: () => UNKNOWN, importValue: () => UNKNOWN };

/** What a template would ask for and give, with certain values. What cannot be evaluated is left to the deployment. */
export class Reading {
  /** What the resources and outputs that are created read. */
  readonly uses: Use[];
  resources: Resource[] = [];
  exports: string[] = [];

  private constructor(
    readonly template: Template,
    /** What `Ref` gives for each parameter. */
    readonly values: Record<string, string>,
    readonly scope: Scope,
  ) {
    const taken = (condition: string): (1 | 2)[] => [scope.conditions.get(condition) ? 1 : 2];
    this.uses = (['Resources', 'Outputs'] as const).flatMap((section) =>
      activeMembers(scope, section).flatMap(([name, definition]) => usesOf(definition, [section, name], taken)),
    );
    this.resolve(NOTHING_KNOWN);
  }

  /** There is nothing to read in a template that would be refused, or that only a macro can expand. */
  static of(text: string, values: Record<string, string>, names: Names): Reading | undefined {
    const { template } = loadTemplate(text, { parameters: values, region: names.region });
    if (!template) return undefined;
    const parameters = [...template.parameters].map(([name, declared]) => {
      const value = own(values, name) ?? declared.default ?? UNKNOWN;
      return [name, { value, noEcho: false }] as const;
    });
    const pseudo = { ...names, stackId: UNKNOWN, notificationArns: [] };
    const scope = attempt(() => settleConditions({ template, parameters: Object.fromEntries(parameters), pseudo }));
    return scope && new Reading(template, values, scope);
  }

  /** Evaluates the resources and exports anew. */
  resolve(resolver: Resolver): void {
    const evaluator = new Evaluator(this.scope, resolver);
    const each = (value: Json | undefined, path: JsonPath): Json | undefined =>
      attempt(() => evaluator.evaluate(value, path));
    this.resources = activeMembers(this.scope, 'Resources').map(([logicalId, { Type, Properties = {} }]) => {
      const path = ['Resources', logicalId, 'Properties'];
      const properties = each(Properties, path) ?? mapChildren(Properties, (value, key) => each(value, [...path, key]));
      return { logicalId, type: textOf(Type) ?? '', properties: objectOf(properties) };
    });
    this.exports = activeMembers(this.scope, 'Outputs').flatMap(
      ([key, { Export }]) => textOf(each(objectOf(Export).Name, ['Outputs', key, 'Export', 'Name'])) ?? [],
    );
  }

  /** The text that a part of the template gives, if that is known before a deployment. */
  textOf(value: Json | undefined, path: JsonPath): string | undefined {
    const text = textOf(attempt(() => new Evaluator(this.scope).evaluate(value, path)));
    return text === UNKNOWN ? undefined : text;
  }
}

export function attempt<T>(step: () => T): T | undefined {
  try {
    return step();
  } catch (error) {
    if (error instanceof TemplateError) return undefined;
    throw error;
  }
}
