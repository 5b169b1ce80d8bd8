import type { JsonObject, JsonPath } from '../../../lib/json.ts';
import type { Drop } from '../../../protocol/router/drops.ts';
import type { Tag } from '../../common/tags.ts';

/** A stack's resource. */
export interface Owner {
  stackId: string;
  logicalId: string;
}

export interface Target {
  Key: string;
  Values: string[];
}

export interface DocumentVersion {
  /** The content as it was given, which for a type other than Command may be any text. */
  text: string;
  format: string;
  name?: string;
  createdAt: number;
}

export interface SsmDocument {
  name: string;
  type: string;
  /** Version 1 comes first. */
  versions: DocumentVersion[];
  defaultVersion: number;
  tags: Tag[];
  owner?: Owner;
}

export interface OutputSettings {
  s3?: { bucket: string; prefix: string };
  logGroup?: string;
}

export interface Association {
  id: string;
  region: string;
  name?: string;
  documentName: string;
  documentVersion?: string;
  parameters: Record<string, string[]>;
  targets: Target[];
  output: OutputSettings;
  /** Each update is a version, which runs once on each target. */
  version: number;
  /** How often StartAssociationsOnce has asked for it again. */
  reruns?: number;
  /** It never runs here, as when its document is one of AWS's that we lack. */
  isIdle: boolean;
  createdAt: number;
  updatedAt: number;
  /** The token of the operation that made this version. */
  token: string;
  owner: Owner;
}

export interface Command {
  id: string;
  region: string;
  documentName: string;
  documentVersion: string;
  /** The document as it was when the command was sent. */
  content: JsonObject;
  parameters: Record<string, string[]>;
  instanceIds: string[];
  targets: Target[];
  comment: string;
  output: OutputSettings;
  requestedAt: number;
  /** How long it may wait to be delivered. */
  timeoutSeconds: number;
  maxConcurrency: string;
  maxErrors: string;
  /** The resource that holds its document. */
  documentOwner?: Owner;
  /** The association that it carries out on one instance. */
  association?: Pick<Association, 'id' | 'version' | 'reruns' | 'owner'>;
  /** The custom resource whose provider sent it. */
  sender?: Owner;
}

export type Status = 'Pending' | 'InProgress' | 'Success' | 'Failed' | 'TimedOut' | 'Cancelled';

/** A step's shell script, with what bash noted as it ran. A line that failed has a `status`. */
export interface ScriptTrace {
  text: string;
  lines: { line: number; at: number; status?: number }[];
}

export interface StepRun {
  name: string;
  action: string;
  /** Where the step is, from the document's root. */
  path: JsonPath;
  status: Status;
  /** AWS's word for the status, where that is more exact, such as `Skipped`. */
  details?: string;
  code: number;
  stdout: string;
  stderr: string;
  /** The last lines of both. */
  ending?: string;
  startedAt?: number;
  endedAt?: number;
  /** It ends the document, apart from a `finallyStep`. */
  exits?: boolean;
  /** These are kept for a step that did not succeed. */
  script?: ScriptTrace;
  drops?: Drop[];
  /** The step that failed in the document that this one ran. */
  inner?: { documentName: string; documentOwner?: Owner; step: StepRun };
}

/** What keeps an instance from being managed. */
export interface Unmanaged {
  lacks: 'agent' | 'role' | 'network';
  /** It is a whole sentence. For a network it names the host, and the drops say why. */
  message: string;
  drops?: Drop[];
  /** The name of the role, or the id of the VPC endpoint, whose policy is at fault. */
  culpritId?: string;
  /** Its bootstrap has had the chance to mend this. */
  isSettled: boolean;
  at: number;
}

/** Why an instance was unmanaged when something asked for it. */
export interface Refusal extends Unmanaged {
  /** The custom resource whose provider asked. */
  sender?: Owner;
  /** It is in a group, whose next instances need an association that it has had. */
  endangersGroup?: boolean;
}

/** A command on one instance. */
export interface Invocation {
  commandId: string;
  region: string;
  instanceId: string;
  status: Status;
  details?: string;
  steps: StepRun[];
  /** Why it has not been delivered. */
  unmanaged?: Unmanaged;
  /** The last few reasons, each as it was first found. A rollback adds some that are not why the stack failed. */
  findings?: Unmanaged[];
}

export function hasEnded({ status }: { status: Status }): boolean {
  return status !== 'Pending' && status !== 'InProgress';
}

export function hasFailed({ status }: { status: Status }): boolean {
  return status === 'Failed' || status === 'TimedOut';
}
