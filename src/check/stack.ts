import { Effort } from '../bootstrap/effort.ts';
import { isKnown } from '../bootstrap/text.ts';
import { memberAt, type Traced } from '../bootstrap/traced.ts';
import type { JsonObject, JsonPath } from '../lib/json.ts';
import { activeMembers } from '../template/conditions.ts';
import type { Scope } from '../template/functions/evaluator.ts';
import { type Branches, isNamedValue, type Use, usesOf } from '../template/functions/uses.ts';
import type { Template } from '../template/model.ts';
import { textOf } from '../template/values.ts';
import type { Branch } from './branches.ts';
import { Tracer } from './trace.ts';
import { evaluatorOf, type Inputs, scopeOf } from './unknowns.ts';

/** A template with one outcome of its conditions. */
export class Stack {
  readonly scope: Scope;
  /** The resources whose conditions are true. */
  readonly resources: Map<string, JsonObject>;
  readonly taken: Branches = (condition) => [this.scope.conditions.get(condition) ? 1 : 2];
  private readonly tracer: Tracer;
  private readonly traced = new Map<string, Traced | undefined>();
  private readonly mentioners = new Map<RegExp, string[]>();
  private uses: Map<string, Use[]> | undefined;

  constructor(
    readonly template: Template,
    readonly inputs: Inputs,
    conditions: Branch,
    /** Shared by the outcomes of one set of inputs, so that a script which they have in common is read once. */
    private readonly variants = new Map<string, Traced | undefined>(),
    readonly effort = new Effort(),
  ) {
    this.scope = { ...scopeOf(template, inputs), conditions };
    this.resources = new Map(activeMembers(this.scope, 'Resources'));
    this.tracer = new Tracer(evaluatorOf(this.scope), this.effort);
  }

  typeOf(logicalId: string): string | undefined {
    return textOf(this.resources.get(logicalId)?.Type);
  }

  ofType(type: string): string[] {
    return [...this.resources.keys()].filter((logicalId) => this.typeOf(logicalId) === type);
  }

  /** A part of a resource, such as its Metadata, or something below that. */
  valueAt(logicalId: string, part: string, ...below: JsonPath): Traced | undefined {
    const key = `${logicalId}/${part}`;
    if (!this.traced.has(key)) {
      const [written, path] = [this.resources.get(logicalId)?.[part], ['Resources', logicalId, part]];
      const conditions = usesOf(written, path, this.taken).filter(({ kind }) => kind === 'condition');
      const variant = [key, ...conditions.map(({ name }) => this.scope.conditions.get(name))].join();
      if (!this.variants.has(variant)) this.variants.set(variant, this.tracer.trace(written, path));
      this.traced.set(key, this.variants.get(variant));
    }
    return memberAt(this.traced.get(key), below);
  }

  /** The text at such a path, if all of it is known. */
  textAt(logicalId: string, part: string, ...below: JsonPath): string | undefined {
    const value = this.valueAt(logicalId, part, ...below)?.text?.value;
    return value !== undefined && isKnown(value) ? value : undefined;
  }

  /** Whether a pattern occurs in the properties of any other resource: a function's code, say, or an SSM document. */
  mentions(pattern: RegExp, except: { has(logicalId: string): boolean }): boolean {
    const mentioners =
      this.mentioners.get(pattern) ??
      [...this.resources].flatMap(([logicalId, { Type, Properties }]) =>
        !textOf(Type)?.startsWith('AWS::IAM::') && pattern.test(JSON.stringify(Properties ?? {})) ? logicalId : [],
      );
    this.mentioners.set(pattern, mentioners);
    return mentioners.some((logicalId) => !except.has(logicalId));
  }

  /** Where the resources and outputs that are created read a resource. */
  usesOfResource(logicalId: string): Use[] {
    if (!this.uses) {
      this.uses = new Map([...this.resources.keys()].map((name) => [name, []]));
      const Outputs = Object.fromEntries(activeMembers(this.scope, 'Outputs'));
      const written = { Resources: Object.fromEntries(this.resources), Outputs };
      for (const use of this.usesIn({ written, path: [] })) this.uses.get(use.name)?.push(use);
    }
    return this.uses.get(logicalId) ?? [];
  }

  /** The parameters and resources that a value reads. */
  usesIn(value: Pick<Traced, 'written' | 'path'> | undefined): Use[] {
    return value ? usesOf(value.written, value.path, this.taken).filter(isNamedValue) : [];
  }
}
