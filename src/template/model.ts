import type { Json, JsonObject } from '../lib/json.ts';
import type { Diagnostic } from './diagnostic.ts';

// These types describe a template at each stage: parsed, bound to its parameters, and resolved.

export interface Template {
  format: 'json' | 'yaml';
  /** The whole template, with short forms written out. */
  document: JsonObject;
  description?: string;
  /** The names in the `Transform` section and of every `Fn::Transform`. While there are any, little else is checked. */
  transforms: string[];
  parameters: Map<string, ParameterDeclaration>;
  /** The type of each resource by logical id, whatever its condition. */
  resourceTypes: Map<string, string>;
}

export interface ParameterDeclaration {
  type: string;
  default?: string;
  description?: string;
  noEcho: boolean;
  allowedValues?: string[];
  allowedPattern?: string;
  minLength?: number;
  maxLength?: number;
  minValue?: number;
  maxValue?: number;
  constraintDescription?: string;
}

export interface ParameterValue {
  /** The value as given, or the default. */
  value: string;
  /** The value that the named SSM parameter held, for the type `AWS::SSM::Parameter::Value<...>`. */
  resolvedValue?: string;
  noEcho: boolean;
}

export interface PseudoParameters {
  accountId: string;
  region: string;
  stackId: string;
  stackName: string;
  notificationArns: string[];
}

/** What parameters and rules need to know about the account. Types are parameter types: `AWS::EC2::VPC::Id`. */
export interface AccountLookups {
  /** The name may end in `:version`. */
  ssmParameter(name: string): { type: string; value: string } | undefined;
  exists(type: string, value: string): boolean;
  /** Returns an attribute of `Fn::ValueOf`, such as `VpcId` or `Tags.Name`. */
  describe(type: string, value: string, attribute: string): Json | undefined;
  all(type: string): string[];
}

export type RemovalPolicy = 'Delete' | 'Retain' | 'RetainExceptOnCreate' | 'Snapshot';

/** A resource whose condition holds. */
export interface BoundResource {
  logicalId: string;
  type: string;
  /** The resources that it waits for, from `DependsOn` and from references in the branches that are taken. */
  dependsOn: string[];
  deletionPolicy?: RemovalPolicy;
  updateReplacePolicy?: RemovalPolicy;
  /** Its entry in the template, not evaluated. */
  definition: JsonObject;
}

/**
 * A resource with every function evaluated, `AWS::NoValue` removed and every scalar a string, as CloudFormation passes
 * them on.
 */
export interface ResolvedResource {
  properties: JsonObject;
  metadata?: JsonObject;
  creationPolicy?: JsonObject;
  updatePolicy?: JsonObject;
}

export interface ResolvedOutput {
  key: string;
  value: string;
  description?: string;
  exportName?: string;
}

export type Reference =
  | { kind: 'parameter'; name: string }
  | { kind: 'resource'; name: string }
  | { kind: 'attribute'; name: string; attribute: string }
  | { kind: 'import' };

/** Stands for a value that exists only after deployment. A function of such a value gives this value again. */
export const UNKNOWN = '{{changeSet:KNOWN_AFTER_APPLY}}';

/** What evaluation needs from outside the template. Undefined means that there is no such thing. */
export interface Resolver {
  ref(logicalId: string): string;
  attribute(logicalId: string, name: string): Json | undefined;
  importValue(exportName: string): string | undefined;
}

/** A template with its parameters and conditions settled. */
export interface BoundTemplate {
  resources: Map<string, BoundResource>;
  /** The problems for which CloudFormation accepts the call and then fails the stack. */
  lateProblems: Diagnostic[];
  /** Leaves dynamic references (`{{resolve:...}}`) as they are written. */
  resolveResource(logicalId: string, resolver: Resolver): ResolvedResource;
  resolveOutputs(resolver: Resolver): ResolvedOutput[];
  /** Lists what a part of the document reads, in the branches that are taken. */
  referencesOf(value: Json | undefined): Reference[];
}
