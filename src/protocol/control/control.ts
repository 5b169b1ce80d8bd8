import type { GuestMode } from '../../lib/guest-kinds.ts';
import type { ResourceStatus, StackStatus } from '../../lib/statuses.ts';
import type { LeniencyName } from '../leniencies.ts';

// What the command line and the server say to each other. Requests are signed with the account's keys.

export const CONTROL_PATH = '/_stackyard/api/';
export const CONTROL_SERVICE = 'stackyard';

export interface ServerOptions {
  /** If this is unset, the home's last port is tried, then the default, then any. */
  port?: number;
  egress: 'open' | 'packages' | 'none';
  /** The hosts and ranges that guests reach although they are private. It is unset under `none`. */
  egressAllow?: string[];
  mirrors: { url: string; path: string }[];
  images: { id: string; reference: string }[];
  boot: boolean;
  /** A private cloud's domain: guests reach `<service>.<domain>` as they reach AWS's own names. */
  serviceDomain?: string;
  /** The address that security groups see this host's connections come from. */
  myAddress?: string;
  /** How many times shorter our own waits are than AWS's. */
  timeScale?: number;
  /** How many instances may run at once. Unset, it follows from the memory there is. */
  maxGuests?: number;
  /** How many servers `test` runs at once on the container runtime. They share the default of `maxGuests`. */
  sideBySide?: number;
  /** Unset, it is `auto`. */
  guests?: GuestMode;
  sharing?: Sharing;
}

/** `--host`: where other machines reach the server. */
export interface Sharing {
  host: string;
  port: number;
  /** What clients call it, as a URL writes them. The first is the one that they are given. */
  names: string[];
  /** The paths of the user's own certificate and key. */
  files?: { cert: string; key: string };
}

export interface SharedAddress {
  endpoint: string;
  /** The PEM certificate that clients must trust. It is absent if the certificate is the user's own. */
  authority?: string;
}

export interface ServerStatus {
  pid: number;
  endpoint: string;
  shared?: SharedAddress;
  options: ServerOptions;
  /** The HTTP proxy in use, for people, and without its password. */
  proxy?: string;
  /** The container runtime, for people. */
  engine?: string;
  /** What the user should change about the host. */
  advice?: string[];
}

export interface DeployRequest {
  name: string;
  region: string;
  /** The template's absolute path, which is a key of `texts`. The other keys are files that it refers to. */
  file: string;
  texts: Record<string, string>;
  /** Absent if the client has no disk of its own to read from, as in the console. */
  source?: {
    /** `file` with its links followed, which the stack remembers. */
    realPath: string;
    /** The user chose the stack, so it may have come from another file. */
    nameGiven: boolean;
  };
  parameters: Record<string, string>;
  keep: boolean;
  strict: boolean;
  waitFull: boolean;
  warm: boolean;
  /** The kind of the guests that this deployment launches. Unset, the server's option decides. */
  guests?: GuestMode;
  /** Makes up what the template expects of the account, and is still missing. */
  assume?: boolean;
}

export interface DevRequest extends DeployRequest {
  /** Cuts short what is under way, and gives every instance a fresh guest. */
  fresh: boolean;
}

export interface Diagnosis {
  /** A logical id, behind those of the nested stacks it is in: `Web/Server`. */
  resource: string | null;
  file: string | null;
  line: number | null;
  column: number | null;
  /** The template around that line. */
  excerpt?: { firstLine: number; text: string };
  /** A stable name for the kind of cause. */
  cause: string;
  message: string;
  /** What AWS says of it. */
  reason?: string;
  /** The end of what the failing step printed. */
  output?: string;
  instanceId?: string;
}

export interface Outcome {
  stack: string;
  /** Null if there is no such stack, or if the command ended without hearing from the server. */
  status: StackStatus | null;
  outputs: Record<string, string>;
  urls: Record<string, string>;
  warnings: string[];
  diagnosis: Diagnosis[];
  /** With `--assume`, a sentence for each thing that this deployment made up. */
  assumptions?: string[];
  /** The commands that lead on from a status in which a stack would otherwise stay. */
  advice?: string;
}

/** One line of the stream that answers a deploy or a delete. The last is an `outcome`. */
export type Activity =
  | { type: 'note'; message: string }
  | { type: 'stack'; status: StackStatus; reason?: string }
  | {
      type: 'resource';
      resource: string;
      resourceType: string;
      status: ResourceStatus;
      reason?: string;
      recorded: boolean;
    }
  | { type: 'step'; resource: string; text: string }
  | Ending;

/** A warning about something that could make our verdict differ from AWS's. */
export interface Leniency {
  name: LeniencyName;
  text: string;
}

/** A resource that an update has made anew, or taken out of its stack. */
export interface ResourceChange {
  resource: string;
  type: string;
  action: 'replaced' | 'removed';
}

export interface Ending {
  type: 'outcome';
  succeeded: boolean;
  outcome: Outcome;
  leniencies: Leniency[];
  /** What was only recorded, or played by a substitute. */
  notProved?: string[];
  changes?: ResourceChange[];
  /** The outputs with their secrets, for checks and for the library. Nothing prints these. */
  unmasked?: Pick<Outcome, 'outputs' | 'urls'>;
}

export interface InstanceListing {
  id: string;
  resource: string;
  state: string;
  image?: string;
  privateAddress: string;
  publicAddress?: string;
  /** Set if the instance has lost its disk, saying how. */
  diskLost?: string;
}

export interface StackListing {
  name: string;
  region: string;
  status: StackStatus;
  instances: InstanceListing[];
  urls: Record<string, string>;
}

export interface InstanceLogs {
  running: boolean;
  instanceId: string;
  /** Set for a function, whose logs are its invocations. Its target then stands in `instanceId`. */
  isFunction?: boolean;
  logs: { name: string; text: string }[];
}

/** The lines of an exec's request and of its answer. Bytes are in base64. */
export type ExecInput = { stdin: string } | { columns: number; rows: number };
export type ExecOutput = { stdout: string } | { stderr: string } | { exitCode: number };

export interface ControlError {
  message: string;
}

/** Whether a mirror's `path` names another server, and not a file or a folder. */
export function isServerUrl(path: string): boolean {
  return /^https?:\/\//i.test(path);
}

/** How virtual machines run on the server's host. */
export interface Virtualization {
  emulated: boolean;
  text: string;
}
