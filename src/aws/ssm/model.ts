import type { Tag } from '../common/tags.ts';

export type ParameterType = 'String' | 'StringList' | 'SecureString';

export interface ParameterVersion {
  version: number;
  type: ParameterType;
  value: string;
  tier: 'Standard' | 'Advanced';
  dataType: string;
  description?: string | undefined;
  allowedPattern?: string | undefined;
  keyId?: string | undefined;
  labels: string[];
  modifiedAt: number;
  modifiedBy?: string | undefined;
}

export interface Parameter {
  name: string;
  arn: string;
  tags: Tag[];
  /** There is at least one version, and the oldest comes first. */
  versions: ParameterVersion[];
}

/** One version of a parameter, with the selector that asked for it: `:3` or `:label`. */
export type FoundParameter = ParameterVersion & { name: string; arn: string; selector?: string | undefined };

/** A member that a change leaves out keeps its earlier value. */
export interface ParameterChange {
  name: string;
  value: string;
  type?: string | undefined;
  tier?: string | undefined;
  dataType?: string | undefined;
  description?: string | undefined;
  allowedPattern?: string | undefined;
  keyId?: string | undefined;
  modifiedBy?: string | undefined;
}

export function latestOf({ name, arn, versions }: Parameter): FoundParameter {
  return { ...versions.at(-1)!, name, arn };
}
