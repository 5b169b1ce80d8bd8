import type { JsonObject } from '../../lib/json.ts';
import type { BlockedEvent, Refusal } from '../../protocol/guest/reported-events.ts';
import type { Drop } from '../../protocol/router/drops.ts';
import type { TagMap } from '../common/tags.ts';

export const LATEST = '$LATEST';

/** A zip file that Lambda has taken a copy of. */
export interface Archive {
  kind: 'archive';
  bodyId: string;
  bytes: number;
  unzippedBytes: number;
  /** Whether it has extension modules, which are built for one runtime and one architecture. */
  hasNativeCode: boolean;
  /** In base64, as the API gives it. */
  sha256: string;
}

/** Code in a bucket that this server does not have and cannot reach, such as one of AWS's public ones. */
export interface AbsentCode {
  kind: 'absent';
  bucket: string;
  key: string;
}

export type Code =
  | Archive
  | AbsentCode
  /** A template's `ZipFile`, which becomes `/var/task/index.py` or `/var/task/index.js` line for line. */
  | { kind: 'inline'; source: string }
  | { kind: 'image'; uri: string }
  /** Only the function's name was given. */
  | { kind: 'given' };

/** What the API and the resource type both call a function's configuration. */
export interface Settings {
  Role: string;
  Runtime?: string;
  Handler?: string;
  Description?: string;
  Timeout?: number;
  MemorySize?: number;
  EphemeralStorage?: { Size?: number };
  Environment?: { Variables?: Record<string, string> };
  VpcConfig?: { SubnetIds?: string[]; SecurityGroupIds?: string[] };
  Layers?: string[];
  Architectures?: string[];
  LoggingConfig?: { LogGroup?: string };
}

export interface FunctionVersion {
  /** A number, or `$LATEST`. */
  version: string;
  revisionId: string;
  modifiedAt: number;
  settings: Settings & { Timeout: number; MemorySize: number };
  code: Code;
  /** A function keeps its layers' code after they are deleted. The layer of another account has none here. */
  layers: { arn: string; code?: Archive | AbsentCode }[];
}

export interface Alias {
  name: string;
  version: string;
  description?: string;
}

/** The resource that a function belongs to. */
export interface Owner {
  stackId: string;
  logicalId: string;
}

export interface LambdaFunction {
  region: string;
  name: string;
  arn: string;
  owner?: Owner;
  tags: TagMap;
  reservedConcurrency?: number;
  latest: FunctionVersion;
  published: FunctionVersion[];
  /** A version's number is never used again. */
  lastVersion: number;
  aliases: Alias[];
  /** The statements of the resource policies. Each names the function, or a version or an alias, as its Resource. */
  permissions: (JsonObject & { Sid: string; Resource: string })[];
}

/** The version that a name leads to. `arn` has the qualifier that the name had. */
export interface Target {
  fn: LambdaFunction;
  version: FunctionVersion;
  arn: string;
}

export interface LayerVersion {
  region: string;
  name: string;
  version: number;
  arn: string;
  createdAt: number;
  code: Archive | AbsentCode;
  description?: string;
  compatibleRuntimes?: string[];
}

/** On whose behalf a function is invoked. That stack's secrets are masked too. */
export interface Origin {
  stackId: string;
  logicalId?: string;
}

export interface InvokeRequest {
  region: string;
  /** A name or an ARN, with or without a version or an alias. */
  functionName: string;
  /** The event, as JSON. */
  payload: string;
  origin?: Origin;
  /** The request id of the invocation that makes this one. */
  parentId?: string;
}

/** An order to run a function once. */
export interface Attempt {
  requestId: string;
  number: number;
  mode: Invocation['mode'];
  request: InvokeRequest;
  /** Hears of the building of images. */
  progress?: (line: string) => void;
  /** Is called in the turn in which the outcome is stored, and gives the time of the retry if there will be one. */
  settle?: (outcome: Outcome) => number | undefined;
}

export interface InvokeResult {
  invocation: Invocation;
  /** The result or the error as the API gives it, whole and not masked. */
  payload: string;
  log: string;
}

/** An error as Lambda's runtimes report it. */
export interface FunctionError {
  errorType: string;
  errorMessage: string;
  trace: string[];
}

export type Outcome =
  /** `result` is the beginning of what the handler returned, as JSON. */
  | { kind: 'returned'; result: string }
  /** The code threw, or its process ended (`Runtime.ExitError`, `Runtime.OutOfMemory`). */
  | { kind: 'failed'; error: FunctionError; duringInit: boolean }
  | { kind: 'timed-out'; seconds: number; duringInit: boolean }
  /** Lambda itself would refuse, as it does when the role is gone. */
  | { kind: 'refused'; code: string; message: string }
  /** A limit or a failure of ours, such as an image that could not be built. It is no verdict on the function. */
  | { kind: 'not-run'; reason: string }
  /** The server stopped, or the function was deleted, meanwhile. An event is tried again after a restart. */
  | { kind: 'interrupted' };

/** A request of the function's that did not get through. */
export type Obstacle = ({ kind: 'refused' } & Refusal) | BlockedEvent;

/** One attempt to run a function. All its texts are masked. */
export interface Invocation {
  /** The retries of an event share its request id. */
  requestId: string;
  attempt: number;
  mode: 'RequestResponse' | 'Event';
  /** Without a qualifier. */
  functionArn: string;
  version: string;
  owner?: Owner;
  /** A function that another one invokes inherits its origin. */
  origin?: Origin;
  /** The request id of the invocation that made this one. */
  parentId?: string;
  startedAt: number;
  /** This and `outcome` are absent while it runs. */
  endedAt?: number;
  outcome?: Outcome;
  /** Set if the event will be tried again. */
  retryAt?: number;
  /** Says so if the runtime is not the version that was asked for. */
  substitution?: string;
  obstacles: (Obstacle & { at: number })[];
  /** Set for a function with `VpcConfig`. `drops` are its connections that the VPC's router dropped. */
  network?: { vpcId: string; subnetId: string; address: string; securityGroupIds: string[]; drops: Drop[] };
  /** Set if the role kept the function's output out of CloudWatch Logs: the action that it lacks. */
  deniedLogAction?: string;
}
