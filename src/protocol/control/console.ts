import type { JsonPath } from '../../lib/json.ts';
import type { ResourceStatus, StackStatus } from '../../lib/statuses.ts';
import type { DeployRequest, Diagnosis, InstanceListing, StackListing } from './control.ts';
import type { StackPlan } from './plan.ts';

// What the web console's page and the server say to each other. Requests carry the console's token.

export const CONSOLE_PATH = '/_stackyard/';
/** A page cannot set a socket's headers, so it offers two subprotocols: this, and the token. */
export const SOCKET_PROTOCOL = 'stackyard';
/** A socket that is closed with this code has had the reason as its last message, since a close frame holds little. */
export const SOCKET_REFUSED = 4000;

export interface ConsoleLinks {
  /** This link holds the token. */
  link: string;
  /** This link works once. It is for a browser's command line, which other users of the machine can read. */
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
  /** A nested stack's logical id in its parent. */
  logicalId?: string;
  nested: StackSummary[];
}

export type RootStack = StackSummary & StackListing;

export interface StackView extends StackSummary {
  id: string;
  statusReason?: string;
  /** The stacks that it is nested in, outermost first. */
  parents: StackSummary[];
  /** The version changes when the `Verdict` may have. It is absent while an operation is going well. */
  verdictVersion?: string;
  parameters: { key: string; value: string; resolvedValue?: string }[];
  outputs: { key: string; value: string; description?: string; url?: string }[];
  resources: ResourceView[];
}

export interface ResourceView {
  logicalId: string;
  type: string;
  /** The status is absent until the resource's turn comes. */
  status?: ResourceStatus;
  reason?: string;
  /** Why the resource failed, which a rollback does not erase. */
  failure?: string;
  /** What the resource is doing now. */
  progress?: string;
  physicalId?: string;
  dependsOn: string[];
  recorded: boolean;
  standIn: boolean;
  notices: string[];
  instances: Pick<InstanceListing, 'id' | 'state'>[];
  /** The name of the nested stack, if the resource is one. */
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
  kind: 'resource' | 'instance' | 'boot' | 'user-data' | 'config' | 'step' | 'signal' | 'invocation';
  label: string;
  start: number;
  /** The end is absent while the span runs. */
  end?: number;
  /** `stopped` was cut short, and `undone` is a deletion. */
  state: 'running' | 'succeeded' | 'failed' | 'skipped' | 'stopped' | 'undone';
  /** Whether the span is on the critical path: the operation waited for it. */
  critical: boolean;
  /** The span's place in the template of the named stack. */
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
  /** Where the value comes from if the field is left alone. Without a source there is no value. */
  source?: 'last-request' | 'default';
  /** That value, unless it is a secret. */
  initial?: string;
  allowedValues?: string[];
  /** The account's resources of the parameter's type. */
  suggestions: string[];
}

/** Names the request that a form started from. Its parameter values and its secrets stay on the server. */
export interface Basis extends StackAddress {
  stackId: string;
  askedAt: number;
}

/** What the form for deploying a stack again starts with. Placeholders stand for the secrets in `texts`. */
export interface LastRequest extends Pick<DeployRequest, 'file' | 'texts' | 'keep'> {
  basis: Basis;
}

export interface DeployForm extends StackAddress, Pick<DeployRequest, 'file' | 'texts' | 'keep'> {
  /** The values that the user has typed. */
  parameters: Record<string, string>;
  basis?: Basis;
  /** Whether the other parameters have the basis's values, and not their defaults. */
  inherits: boolean;
}

/** Why a form may not be deployed, whatever its template says. */
export interface Conflict {
  kind: 'outdated' | 'name-taken';
  message: string;
}

export interface FormFinding {
  severity: 'error' | 'warning';
  rule: string;
  message: string;
  file?: string;
  line?: number;
}

export interface Review {
  parameters: ParameterField[];
  findings: FormFinding[];
  conflict?: Conflict;
}

/** What deploying a form would do. */
export interface Preview extends Review, Pick<StackPlan, 'operation' | 'changes' | 'notes'> {
  /** The request would be turned down before anything is changed. The findings or the conflict say why. */
  refused: boolean;
}

/** Answers a deploy or a delete as soon as it is under way. */
export interface Started {
  /** Why nothing was started. */
  refusals: string[];
}

/** A terminal's output comes back as binary messages. `shown` counts the bytes of them that the page has drawn. */
export type TerminalInput = { keys: string } | { shown: number } | { columns: number; rows: number };
/** The first message of a log's socket. The rest are binary, and hold its text. */
export interface LogStart {
  skippedBytes: number;
}
/** The most of one log that the page holds. */
export const LARGEST_LOG = 64 * 1024 * 1024;
