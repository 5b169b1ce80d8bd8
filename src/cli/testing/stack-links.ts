import { dirname, resolve } from 'node:path';
import { loadTemplate } from '../../check/load.ts';
import type { JsonObject } from '../../lib/json.ts';
import { DEFAULT_ACCOUNT } from '../../lib/regions.ts';
import { STACK_TYPE } from '../../lib/statuses.ts';
import { bindTemplate } from '../../template/bind.ts';
import { TemplateError } from '../../template/diagnostic.ts';
import { PLACEHOLDER_TYPE } from '../../template/expand/serverless.ts';
import { type BoundTemplate, type Resolver, UNKNOWN } from '../../template/model.ts';
import { parameterKind } from '../../template/parameter-types.ts';
import { objectOf, own, textOf } from '../../template/values.ts';
import { variable } from '../connection/variables.ts';

/** The names by which other stacks meet a stack and its nested ones. What only a deployment settles is left out. */
export interface Links {
  imports: string[];
  exports: string[];
  buckets: string[];
}

export interface StackInputs {
  name: string;
  region: string;
  parameters: Record<string, string>;
}

/** Reads a template's links without deploying it. A faulty part has none, and its deployment will say why. */
export function linksOf(file: string, texts: Record<string, string>, inputs: StackInputs): Links {
  const links: Links = { imports: [], exports: [], buckets: [] };
  const resolver: Resolver = {
    ref: () => UNKNOWN,
    attribute: () => UNKNOWN,
    importValue(name) {
      links.imports.push(name);
      return UNKNOWN;
    },
  };
  for (const { bound, resources } of resolveStacks(file, texts, inputs, resolver)) {
    for (const { type, properties } of resources.values()) {
      if (type === 'AWS::S3::Bucket') links.buckets.push(textOf(properties.BucketName) ?? UNKNOWN);
    }
    const outputs = unlessFaulty(() => bound.resolveOutputs(resolver)) ?? [];
    links.exports.push(...outputs.flatMap(({ exportName }) => exportName ?? []));
  }
  const known = (names: string[]): string[] => [...new Set(names)].filter((name) => !name.includes(UNKNOWN));
  const exports = known(links.exports);
  return {
    exports,
    imports: known(links.imports).filter((name) => !exports.includes(name)),
    buckets: known(links.buckets),
  };
}

export interface ResolvedStack {
  bound: BoundTemplate;
  resources: Map<string, { type: string; properties: JsonObject }>;
}

/** Resolves a template and those that it nests, as far as that can be done without deploying. Children come first. */
export function resolveStacks(
  file: string,
  texts: Record<string, string>,
  inputs: StackInputs,
  resolver: Resolver,
): ResolvedStack[] {
  const accountId = variable('ACCOUNT') ?? DEFAULT_ACCOUNT;
  const { region } = inputs;
  const stacks: ResolvedStack[] = [];

  function read(path: string, stackName: string, parameters: Record<string, string>, parents: string[]): void {
    const { template } = loadTemplate(texts[path] ?? '', { parameters, region });
    if (!template) return;
    const values = [...template.parameters].map(([name, declared]) => {
      const value = parameterKind(declared.type).fromSsm ? undefined : (own(parameters, name) ?? declared.default);
      return [name, { value: value ?? UNKNOWN, noEcho: false }] as const;
    });
    const pseudo = { stackName, accountId, region, stackId: UNKNOWN, notificationArns: [] };
    const bound = unlessFaulty(() => bindTemplate(template, Object.fromEntries(values), pseudo));
    if (!bound) return;
    const resources: ResolvedStack['resources'] = new Map();
    for (const { logicalId, type } of bound.resources.values()) {
      if (type === PLACEHOLDER_TYPE) continue;
      const properties = unlessFaulty(() => bound.resolveResource(logicalId, resolver).properties) ?? {};
      resources.set(logicalId, { type, properties });
      if (type !== STACK_TYPE) continue;
      const child = resolve(dirname(path), textOf(properties.TemplateURL) ?? '');
      if (!Object.hasOwn(texts, child) || parents.includes(child)) continue;
      const passed = Object.entries(objectOf(properties.Parameters)).map(
        ([key, value]) => [key, textOf(value) ?? UNKNOWN] as const,
      );
      read(child, UNKNOWN, Object.fromEntries(passed), [...parents, child]);
    }
    stacks.push({ bound, resources });
  }

  read(file, inputs.name, inputs.parameters, [file]);
  return stacks;
}

export function unlessFaulty<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof TemplateError) return undefined;
    throw error;
  }
}
