import { schemaFile } from './resource-schemas.ts';

// These are the forms of the data in published/, which scripts/aws-data/ writes.

export type Bound = 'minimum' | 'maximum' | 'minLength' | 'maxLength' | 'minItems' | 'maxItems' | 'maxProperties';

export type Constraint = {
  /** Who states it: the schema that CloudFormation enforces, the service's API model, or cfn-lint's authors. */
  source: 'schema' | 'api' | 'linter';
  /** AWS may accept what breaks it, so it gives only a warning. */
  doubtful?: boolean;
} & (
  | { keyword: Bound; argument: number }
  | { keyword: 'pattern'; argument: string }
  | { keyword: 'enum'; argument: (string | number | boolean)[]; anyCase?: boolean }
  | { keyword: 'uniqueItems' }
  | { keyword: 'needs' | 'excludes'; argument: [member: string, other: string] }
  | { keyword: 'atLeastOne' | 'atMostOne'; argument: string[][] }
);

export interface ConstraintNode {
  /** The name of the definition that stands for this node. */
  ref?: string;
  constraints?: Constraint[];
  /** The member cannot be left out, so an empty value is judged like any other. */
  required?: boolean;
  members?: Record<string, ConstraintNode>;
  /** For each item of a list, or each value of a map. */
  items?: ConstraintNode;
}

export interface TypeConstraints {
  root: ConstraintNode;
  definitions: Record<string, ConstraintNode>;
}

export type InstanceService = 'ec2' | 'rds' | 'elasticache' | 'docdb' | 'neptune' | 'redshift' | 'dax' | 'mq';

/** What AWS offered on `date`. It adds to these lists every month, and it postpones the ends that it has announced. */
export interface Offerings {
  date: string;
  /** `lacking` holds the families that each region did not have. */
  instanceTypes: Record<InstanceService, { all: string[]; lacking: Record<string, string[]> }>;
  /** These three are by database engine. */
  databaseClasses: Record<string, string[]>;
  engineVersions: Record<string, string[]>;
  deprecatedVersions: Record<string, string[]>;
  runtimes: string[];
  /** The day from which Lambda creates no function with each runtime. */
  runtimeEnds: Record<string, string>;
}

export function offerings(): Offerings {
  return schemaFile('offerings');
}

/** What an API's model allows a member. `min` and `max` bound a number's value, and the length of anything else. */
export interface MemberLimits {
  min?: number;
  max?: number;
  oneOf?: string[];
  secret?: boolean;
  items?: MemberLimits;
}

export type ApiLimits = Record<string, Record<string, MemberLimits> | undefined>;

/** Returns the limits by structure and member, if the service is one that enforces its model. */
export function apiLimits(name: string, version: string): ApiLimits | undefined {
  return schemaFile<string[]>('apis').includes(`${name}-${version}`) ? schemaFile(`api-${name}-${version}`) : undefined;
}
