import type { DeployRequest, Diagnosis, InstanceListing, StackListing } from './control.ts';
import type { JsonPath } from './json.ts';
import type { StackPlan } from './plan.ts';
import type { ResourceStatus, StackStatus } from './statuses.ts';

// What the web console's page and the server say to each other. Requests carry the console's token.

export const CONSOLE_PATH = '/_stackyard/';
/** A page cannot set a socket's headers, so it offers two subprotocols: this, and the token. */
export const SOCKET_PROTOCOL = 'stackyard';
/** A socket that is closed with this code has had the reason as its last message, since a close frame holds little. */
export const SOCKET_REFUSED = 4000;

export interface ConsoleLinks {
  /** Holds the token. */
  link: string;
  /** Works once, for a browser's command line, which other users of the machine can read. */
  oneUseLink: string;
}

export interface StackAddress {
  region: string;
  name: string;
}

export interface StackSummary extends StackAddress {
  status: StackStatus;
  description?: string;
  changedAt: number;
  /** Of a nested stack, in its parent. */
  logicalId?: string;
  nested: StackSummary[];
}

export type RootStack = StackSummary & StackListing;

export interface StackView extends StackSummary {
  id: string;
  statusReason?: string;
  /** Outermost first. */
  parents: StackSummary[];
  /** Changes when its `Verdict` may have. Absent while an operation is going well. */
  verdictVersion?: string;
  parameters: { key: string; value: string; resolvedValue?: string }[];
  outputs: { key: string; value: string; description?: string; url?: string }[];
  resources: ResourceView[];
}

export interface ResourceView {
  logicalId: string;
  type: string;
  /** Absent until its turn comes. */
  status?: ResourceStatus;
  reason?: string;
  /** Why it failed, which a rollback does not erase. */
  failure?: string;
  /** What it is doing now. */
  progress?: string;
  physicalId?: string;
  dependsOn: string[];
  recorded: boolean;
  standIn: boolean;
  notices: string[];
  instances: Pick<InstanceListing, 'id' | 'state'>[];
  /** The name of the stack that it is. */
  nested?: string;
}

export interface EventView {
  key: string;
  timestamp: number;
  logicalId: string;
  type: string;
  status: StackStatus | ResourceStatus;
  reason?: string;
}

export interface Verdict {
  warnings: string[];
  /** `template` is an index of `templates`. */
  diagnosis: (Diagnosis & { template?: number })[];
  templates: string[];
}

export interface SourceView {
  text: string;
  file?: string;
  line?: number;
}

/** A bar of the timeline. */
export interface Span {
  id: string;
  kind: 'resource' | 'instance' | 'boot' | 'user-data' | 'config' | 'step' | 'signal';
  label: string;
  start: number;
  /** Absent while it runs. */
  end?: number;
  /** `stopped` was cut short, and `undone` is a deletion. */
  state: 'running' | 'succeeded' | 'failed' | 'skipped' | 'stopped' | 'undone';
  /** The operation waited for it. */
  critical: boolean;
  /** In the template of the stack of that name. */
  place?: { stack: string; path: JsonPath };
  instanceId?: string;
  message?: string;
  output?: string;
  children: Span[];
}

export interface Timeline {
  start: number;
  end: number;
  spans: Span[];
}

export interface InstanceView extends InstanceListing {
  stack?: StackAddress;
  /** The logical id of its Auto Scaling group. */
  group?: string;
  type: string;
  zone: string;
  standIn: boolean;
  /** Whether there is a running guest to follow and to open a shell in. */
  live: boolean;
  logFiles: string[];
}

export interface GroupView {
  name: string;
  sizes: { min: number; desired: number; max: number };
  members: {
    id: string;
    zone: string;
    state: string;
    unhealthy?: string;
    /** Its launch configuration, or its launch template's version. */
    source: string;
    outdated: boolean;
    progress?: string;
    targets: { pool: string; state: string; description?: string }[];
  }[];
  activities: { key: string; startedAt: number; status: string; description: string; cause: string }[];
}

export interface ParameterField {
  name: string;
  type: string;
  description?: string;
  noEcho: boolean;
  /** What it is if left alone: the stack's value, or the default. Masked if it is a secret. */
  initial?: string;
  allowedValues?: string[];
  /** What the account has of its type. */
  suggestions: string[];
}

/** What the form for deploying a stack again starts with. */
export type LastRequest = Pick<DeployRequest, 'file' | 'texts' | 'parameters'>;

export interface Review {
  parameters: ParameterField[];
  findings: StackPlan['errors'];
}

/** Answers a deploy or a delete as soon as it is under way. */
export interface Started {
  refusals: Diagnosis[];
}

/** A terminal's output comes back as binary messages. `shown` counts the bytes of them that the page has drawn. */
export type TerminalInput = { keys: string } | { shown: number } | { columns: number; rows: number };
/** The first message of a log's socket. The rest are binary, and hold its text. */
export interface LogStart {
  skippedBytes: number;
}
/** The most of one log that the page holds. */
export const LARGEST_LOG = 64 * 1024 * 1024;
