import { readFileSync } from 'node:fs';
import { installedPath } from '../lib/installed-path.ts';
import type { TypeConstraints } from './constraints.ts';

export type ValueType =
  | { kind: 'string' | 'integer'; allowed?: (string | number)[] }
  | { kind: 'number' | 'boolean' | 'json' }
  | { kind: 'list' | 'map'; of: ValueType }
  | { kind: 'structure'; name: string }
  | { kind: 'union'; of: ValueType[] };

export interface PropertySchema {
  type: ValueType;
  required: boolean;
  /** Whether a change of this property replaces the resource. */
  replacement: 'yes' | 'no' | 'maybe';
}

export interface ResourceSchema {
  properties: Record<string, PropertySchema>;
  /** The members of the nested objects that `properties` names. */
  structures: Record<string, Record<string, PropertySchema>>;
  attributes: Record<string, { list: boolean }>;
  /** `Fn::GetAtt` reads the type's properties too. */
  servesProperties?: boolean;
  primaryIdentifier: string[];
  /** What `Ref` returns, where that is not the whole primary identifier. */
  refIdentifier?: string[];
  /** The form of the type's ARN, such as `arn:${Partition}:sqs:${Region}:${Account}:${QueueName}`. */
  arnTemplate?: string;
  constraints?: TypeConstraints;
}

let fileByType: Map<string, string> | undefined;
const files = new Map<string, unknown>();

/** Reads the schemas of the type's service on first use. Custom resources have none. */
export function resourceSchema(type: string): ResourceSchema | undefined {
  const file = index().get(type);
  return file === undefined ? undefined : schemaFile<Record<string, ResourceSchema>>(file)[type];
}

export function resourceTypeNames(): string[] {
  return [...index().keys()];
}

export function isReadableProperty(type: string, name: string): boolean {
  const schema = resourceSchema(type);
  return schema?.servesProperties === true && Object.hasOwn(schema.properties, name);
}

function index(): Map<string, string> {
  return (fileByType ??= new Map(schemaFile<[string, string][]>('index')));
}

/** Reads a file of dist/schemas/ on first use. */
export function schemaFile<T>(name: string): T {
  if (!files.has(name)) files.set(name, JSON.parse(readFileSync(installedPath(`dist/schemas/${name}.json`), 'utf8')));
  return files.get(name) as T;
}
