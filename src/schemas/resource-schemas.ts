import { readFileSync } from 'node:fs';
import { installedPath } from '../protocol/installation.ts';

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
  primaryIdentifier: string[];
  /** What `Ref` returns, where that is not the whole primary identifier. */
  refIdentifier?: string[];
  /** Such as `arn:${Partition}:sqs:${Region}:${Account}:${QueueName}`. */
  arnTemplate?: string;
}

let fileByType: Map<string, string> | undefined;
const services = new Map<string, Record<string, ResourceSchema>>();

/** Reads the schemas of the type's service on first use. Custom resources have none. */
export function resourceSchema(type: string): ResourceSchema | undefined {
  const file = index().get(type);
  if (file === undefined) return undefined;
  const service = services.get(file) ?? read<Record<string, ResourceSchema>>(file);
  services.set(file, service);
  return service[type];
}

export function resourceTypeNames(): string[] {
  return [...index().keys()];
}

function index(): Map<string, string> {
  return (fileByType ??= new Map(read<[string, string][]>('index')));
}

function read<T>(file: string): T {
  return JSON.parse(readFileSync(installedPath(`dist/schemas/${file}.json`), 'utf8')) as T;
}
