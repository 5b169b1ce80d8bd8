import type { Json, JsonObject, JsonPath } from '../../lib/json.ts';
import { MASK } from '../../lib/mask.ts';
import { partitionOf, urlSuffixOf } from '../../lib/regions.ts';
import { fail } from '../diagnostic.ts';
import { LIMITS } from '../limits.ts';
import { type ParameterValue, type PseudoParameters, type Resolver, type Template, UNKNOWN } from '../model.ts';
import { valueOfParameter } from '../parameter-types.ts';
import { isScalar, mapChildren, objectOf, own } from '../values.ts';
import { callOf, conditionNameOf } from './call.ts';
import { INTRINSICS } from './intrinsics.ts';
import { usesOf } from './uses.ts';

/** What is settled before any resource exists. */
export interface Scope {
  template: Template;
  parameters: Record<string, ParameterValue>;
  pseudo: PseudoParameters;
  conditions: Map<string, boolean>;
}

/**
 * The implementation of an intrinsic function. It gets its argument as written, and a path that ends with its name.
 * Returning undefined stands for `AWS::NoValue`.
 */
export type Intrinsic = (argument: Json, path: JsonPath, evaluator: Evaluator) => Json | undefined;

export const PSEUDO_PARAMETERS = new Map<string, (pseudo: PseudoParameters) => Json | undefined>([
  ['AWS::AccountId', (pseudo) => pseudo.accountId],
  ['AWS::NotificationARNs', (pseudo) => pseudo.notificationArns],
  ['AWS::NoValue', () => undefined],
  ['AWS::Partition', (pseudo) => partitionOf(pseudo.region)],
  ['AWS::Region', (pseudo) => pseudo.region],
  ['AWS::StackId', (pseudo) => pseudo.stackId],
  ['AWS::StackName', (pseudo) => pseudo.stackName],
  ['AWS::URLSuffix', (pseudo) => urlSuffixOf(pseudo.region)],
]);

const BEFORE_DEPLOYMENT: Resolver = { ref: () => UNKNOWN, attribute: () => UNKNOWN, importValue: () => UNKNOWN };

/**
 * Evaluates values whose shapes and references have been checked. One size limit covers everything that an evaluator
 * produces.
 */
export class Evaluator {
  /** How many more characters the evaluator may produce. */
  remaining = LIMITS.evaluatedCharacters;

  constructor(
    readonly scope: Scope,
    readonly resolver = BEFORE_DEPLOYMENT,
    private readonly intrinsics: Record<string, Intrinsic> = INTRINSICS,
  ) {}

  get mappings(): JsonObject {
    return objectOf(this.scope.template.document.Mappings);
  }

  get exhausted(): boolean {
    return this.remaining < 0;
  }

  evaluate(value: Json | undefined, path: JsonPath): Json | undefined {
    if (isScalar(value)) return String(value);
    if (value === undefined) return undefined;
    const call = callOf(value);
    const intrinsic = call && own(this.intrinsics, call.name);
    if (!call || !intrinsic) {
      return mapChildren(value, (child, key) =>
        isScalar(child) ? String(child) : this.evaluate(child, [...path, key]),
      );
    }
    const result = intrinsic(call.argument, [...path, call.name], this);
    if (call.name !== 'Fn::If') this.spend(sizeOf(result), path);
    return result;
  }

  isTrue(value: Json | undefined, path: JsonPath): boolean {
    const name = conditionNameOf(value);
    if (name !== undefined) return this.scope.conditions.get(name) === true;
    const result = this.evaluate(value, path);
    // An `Fn::If` may have chosen a condition by name.
    return conditionNameOf(result) === undefined ? result === 'true' : this.isTrue(result, path);
  }

  ref(name: string): Json | undefined {
    const { template, parameters, pseudo } = this.scope;
    const declaration = template.parameters.get(name);
    if (declaration) return valueOfParameter(declaration, own(parameters, name));
    const pseudoParameter = PSEUDO_PARAMETERS.get(name);
    return pseudoParameter ? pseudoParameter(pseudo) : this.resolver.ref(name);
  }

  readsSecret(expression: Json | undefined): boolean {
    return usesOf(expression, []).some(({ name }) => this.scope.template.parameters.get(name)?.noEcho);
  }

  /** Returns a value for use in a message. It is masked if the expression that gave it reads a NoEcho parameter. */
  shown(value: string, expression: Json | undefined): string {
    return this.readsSecret(expression) ? MASK : value;
  }

  /** Checks the size before joining, because a few nested functions can ask for more than the memory holds. */
  join(parts: string[], delimiter: string, path: JsonPath): string {
    if (parts.includes(UNKNOWN)) return UNKNOWN;
    this.spend(sizeOf(parts) + parts.length * delimiter.length, path);
    return parts.join(delimiter);
  }

  spend(characters: number, path: JsonPath): void {
    this.remaining -= characters;
    if (this.exhausted) failTooLarge(path, LIMITS.evaluatedCharacters);
  }
}

export function failTooLarge(path: JsonPath, limit: number): never {
  fail(
    'too-large',
    path,
    'Template error: the evaluated template is too large for Stackyard',
    `Stackyard stops when functions have produced ${limit} characters. Look for functions that repeat a large value.`,
  );
}

function sizeOf(value: Json | undefined): number {
  if (typeof value === 'string') return value === UNKNOWN ? 0 : value.length;
  return Array.isArray(value) ? value.reduce<number>((sum, item) => sum + LIMITS.itemCharacters + sizeOf(item), 0) : 0;
}
