import { type Json, type JsonObject, type JsonPath, listOf } from '../../lib/json.ts';
import { descend, objectOf, textOf } from '../values.ts';
import { attributeArguments, type Call, callOf, conditionNameOf, splitAttribute, subParts } from './call.ts';

/** One place where a template reads something by name. */
export interface Use {
  kind: 'ref' | 'attribute' | 'condition' | 'import' | 'zones';
  /** The name is empty for imports and zones. */
  name: string;
  /** The attribute's name, or a function that gives it. */
  attribute?: Json;
  /** The path ends with the function's name. */
  path: JsonPath;
}

/** Which branches of an `Fn::If` to follow: 1 is the true one, 2 the false one. */
export type Branches = (condition: string) => (1 | 2)[];

const BOTH_BRANCHES: Branches = () => [1, 2];

export function usesOf(value: Json | undefined, path: JsonPath, branches = BOTH_BRANCHES): Use[] {
  const uses: Use[] = [];
  const trail = [...path];

  function add(kind: Use['kind'], name: string, attribute?: Json): void {
    uses.push({ kind, name, attribute, path: [...trail] });
  }

  function visit(node: Json): void {
    const condition = isTruthPosition(trail) ? conditionNameOf(node) : undefined;
    const call = condition === undefined ? callOf(node) : { name: 'Condition', argument: condition };
    if (!call) return descend(node, trail, visit);
    trail.push(call.name);
    visitCall(call);
    trail.pop();
  }

  function visitCall({ name: functionName, argument }: Call): void {
    const items = functionName === 'Fn::GetAtt' ? attributeArguments(argument) : listOf(argument);
    const name = textOf(items[0]) ?? '';
    if (functionName === 'Fn::If') {
      add('condition', name);
      const followed: number[] = branches(name);
      return visit(items.map((item, at) => (followed.includes(at) ? item : '')));
    }
    if (functionName === 'Condition') add('condition', name);
    if (functionName === 'Ref' || functionName === 'Fn::ValueOf') add('ref', name);
    if (functionName === 'Fn::GetAtt') add('attribute', name, items[1]);
    if (functionName === 'Fn::ImportValue') add('import', '');
    if (functionName === 'Fn::GetAZs') add('zones', '');
    if (functionName === 'Fn::Sub') visitSub(name, objectOf(items[1]));
    visit(argument);
  }

  function visitSub(text: string, variables: JsonObject): void {
    const names = subParts(text).flatMap((part) => (typeof part === 'string' ? [] : part.variable));
    for (const variable of new Set(names)) {
      if (Object.hasOwn(variables, variable)) continue;
      const [name = '', attribute] = splitAttribute(variable);
      add(attribute === undefined ? 'ref' : 'attribute', name, attribute);
    }
  }

  visit(value ?? null);
  return uses;
}

function isTruthPosition(path: JsonPath): boolean {
  const parent = path.at(-2);
  return path[0] === 'Conditions' || parent === 'Fn::And' || parent === 'Fn::Or' || parent === 'Fn::Not';
}

/** Lists what a resource reads, with each entry of `DependsOn` as a `ref`. */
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
