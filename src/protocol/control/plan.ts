import type { GuestKind } from '../../lib/guest-kinds.ts';

// What `stackyard plan --json` prints.

/** Something that an instance does as it boots. What it sets off is below it, in running order. */
export interface PlannedStep {
  kind: 'user-data' | 'command' | 'configSet' | 'config' | 'step' | 'document-step';
  title: string;
  line: number;
  /** A condition on the step, such as `only if its test passes`. */
  note?: string;
  steps: PlannedStep[];
}

export interface PlannedGuest {
  kind: GuestKind;
  /** Why it needs a virtual machine, and the line that says so. `--guests` may give it a container all the same. */
  need?: string;
  line?: number;
}

export interface PlannedResource {
  resource: string;
  type: string;
  dependsOn: string[];
  /** The signals that it waits for, such as `1 signal within PT15M`. */
  waitsFor?: string;
  /** What a new instance, or each new one of a group, runs in. */
  guest?: PlannedGuest;
  /** What an instance, or each of a group's instances, does as it boots. */
  boot?: PlannedStep[];
  /** The plan of a nested stack whose template is a local file. */
  nested?: { file: string; waves: PlannedResource[][] };
}

export type Effect = 'add' | 'remove' | 'replace' | 'may-replace' | 'interrupt' | 'roll' | 'cfn-hup' | 'update';

export interface PlannedChange {
  /** A logical id, behind those of the nested stacks it is in: `Web/Server`. */
  resource: string;
  type: string;
  effect: Effect;
  /** The names of the properties and attributes that change. */
  changed: string[];
  message: string;
}

export interface StackPlan {
  stack: string;
  region: string;
  operation: 'create' | 'update';
  /** Each resource is in the wave after the last of those that it depends on. */
  waves: PlannedResource[][];
  /** There are no changes for a stack that is yet to be created. */
  changes: PlannedChange[];
  notes: string[];
  /** Why the deployment will fail. */
  errors: {
    file: string;
    line: number;
    column: number;
    severity: 'error' | 'warning';
    rule: string;
    message: string;
  }[];
}
