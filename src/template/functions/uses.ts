import type { Json, JsonObject, JsonPath } from '../../protocol/json.ts';
import { childrenOf, isScalar, listOf, objectOf, textOf } from '../values.ts';
import { attributeArguments, callOf, conditionNameOf, splitAttribute, subParts } from './call.ts';

/** One place where a template reads something by name. */
export interface Use {
  kind: 'ref' | 'attribute' | 'condition' | 'import' | 'zones';
  /** Empty for imports and zones. */
  name: string;
  /** A string, or a function that gives one. */
  attribute?: Json;
  /** Ends with the function's name. */
  path: JsonPath;
}

/** Which branches of an `Fn::If` to follow: 1 is the true one, 2 the false one. */
export type Branches = (condition: string) => (1 | 2)[];

export const BOTH_BRANCHES: Branches = () => [1, 2];
export const NO_BRANCH: Branches = () => [];

export function usesOf(value: Json | undefined, path: JsonPath, branches = BOTH_BRANCHES): Use[] {
  const uses: Use[] = [];

  function visit(node: Json, at: JsonPath): void {
    if (isScalar(node)) return;
    const call = callOf(node);
    const condition = isTruthPosition(at) ? conditionNameOf(node) : undefined;
    if (condition !== undefined) uses.push({ kind: 'condition', name: condition, path: [...at, 'Condition'] });
    else if (call) visitCall(call.name, call.argument, [...at, call.name]);
    else for (const [key, child] of childrenOf(node)) visit(child, [...at, key]);
  }

  function visitCall(functionName: string, argument: Json, at: JsonPath): void {
    const items = functionName === 'Fn::GetAtt' ? attributeArguments(argument) : listOf(argument);
    const name = textOf(items[0]) ?? '';
    if (functionName === 'Fn::If') {
      uses.push({ kind: 'condition', name, path: at });
      for (const branch of branches(name)) visit(items[branch] ?? null, [...at, branch]);
      return;
    }
    if (functionName === 'Ref' || functionName === 'Fn::ValueOf') uses.push({ kind: 'ref', name, path: at });
    if (functionName === 'Fn::GetAtt') uses.push({ kind: 'attribute', name, attribute: items[1], path: at });
    if (functionName === 'Fn::ImportValue') uses.push({ kind: 'import', name: '', path: at });
    if (functionName === 'Fn::GetAZs') uses.push({ kind: 'zones', name: '', path: at });
    if (functionName === 'Fn::Sub') visitSub(name, objectOf(items[1]), at);
    visit(argument, at);
  }

  function visitSub(text: string, variables: JsonObject, at: JsonPath): void {
    for (const part of subParts(text)) {
      if (typeof part === 'string' || Object.hasOwn(variables, part.variable)) continue;
      const [name = '', attribute] = splitAttribute(part.variable);
      uses.push({ kind: attribute === undefined ? 'ref' : 'attribute', name, attribute, path: at });
    }
  }

  visit(value ?? null, path);
  return uses;
}

function isTruthPosition(path: JsonPath): boolean {
  const parent = path.at(-2);
  return path[0] === 'Conditions' || parent === 'Fn::And' || parent === 'Fn::Or' || parent === 'Fn::Not';
}

/** What a resource reads, with each entry of `DependsOn` as a `ref`. */
export function usesOfResource(logicalId: string, definition: JsonObject, branches = BOTH_BRANCHES): Use[] {
  const path = ['Resources', logicalId];
  const declared = listOf(definition.DependsOn).map(
    (name, at): Use => ({ kind: 'ref', name: textOf(name) ?? '', path: [...path, 'DependsOn', at] }),
  );
  return [...declared, ...usesOf(definition, path, branches)];
}

export function isNamedValue(use: Use): boolean {
  return use.kind === 'ref' || use.kind === 'attribute';
}
