import type { Drop } from '../router/drops.ts';
import type { GuestEvent } from './guest-events.ts';

// These are the events that the server keeps for each guest, from which a diagnosis is made.

/** A command of a user data script that bash runs has failed. */
export interface ScriptErrorEvent {
  kind: 'script-error';
  line: number;
  status: number;
}

/** The guest asked for a host which the egress mode, or this host's network, keeps from it. */
export interface BlockedEvent {
  kind: 'blocked';
  host: string;
  /** The host's name resolves, and it was the request that was kept from it. */
  isServed?: boolean;
  /** The cause and the cure, where the egress mode alone is not the cause. */
  reason?: string;
}

/** The metadata service refused the guest a request. */
export interface MetadataRefusedEvent {
  kind: 'metadata-refused';
  /** Such as `meta-data/instance-id`. */
  path: string;
  reason: 'no-token' | 'bad-token' | 'disabled';
}

/** One of AWS's APIs refused the guest a call. */
export interface RefusedEvent extends Refusal {
  kind: 'refused';
}

export interface Refusal {
  code: string;
  message: string;
  explanation?: string;
  /** The region it was sent to, if that is not the instance's own. */
  foreignRegion?: string;
  /** The VPC endpoint whose policy denied it. */
  endpointId?: string;
}

/** A load balancer has found the guest unhealthy or, with no `failure`, finds it so no more. */
export interface HealthCheckEvent {
  kind: 'health-check';
  failure?: string;
}

/** The guest sent a signal: to a resource, or with no `target` to a wait handle. */
export interface SignalEvent {
  kind: 'signal';
  failed: boolean;
  /** Only a wait handle takes a reason. */
  reason?: string;
  target?: { stack: string; resource: string; uniqueId: string };
  refusal?: Refusal;
}

/** Something befell the guest that its bootstrap did not ask for, or that ended it. */
export interface InterruptionEvent {
  kind: 'interruption';
  what: Interruption;
}

/** Why a guest that should be running has stopped for good. */
export type Halt =
  | 'powered-off'
  /** Its container is gone, and its disk with it. */
  | 'removed'
  /** It died again and again, or could not be started again. */
  | 'crashed'
  /** A container's files became larger than its instance's disks. */
  | 'outgrew-disk'
  /** It went on writing when its host's disk was nearly full. */
  | 'filled-host';

export type Interruption =
  | Halt
  /** Its container was killed or stopped from outside, and has been started again. */
  | 'restarted'
  /** Its router died or lost the server, which breaks the connections that end at either. */
  | 'disconnected';

/** How things stood with a bootstrap that had not ended well, when it was asked about or its guest was removed. */
export interface SnapshotEvent {
  kind: 'snapshot';
  /** The command lines that the user data is running, outermost first. */
  running: string[];
  /** When the last of them began. */
  runningSince?: number;
  /** When bash first came to each line of the user data's scripts. */
  lines?: { line: number; at: number }[];
  /** A probe has shown that the guest has no way to send its signal. */
  cutOff?: boolean;
  /** How many processes the kernel has killed for want of memory. */
  memoryKills?: number;
  /** The end of what the services that have failed logged. */
  serviceLog: string;
  /** The file systems on a virtual machine's disks. */
  fileSystems?: { mountPoint: string; mib: number; isFull: boolean }[];
  /** The dropped connections of the guest, and of a NAT instance that it waits for. */
  drops: NamedDrop[];
  /** The logical ids of what the drops speak of, by physical id. */
  names: Record<string, string>;
}

export type NamedDrop = Drop & {
  senderId: string;
  /** The destination, for people. */
  peer: string;
  /** The destination is one of AWS's endpoints. */
  toAws?: boolean;
  /** The security groups that had the say. */
  groupIds: string[];
  /** An interface endpoint that could have served, if it had private DNS. */
  unusedEndpointId?: string;
  /** Set when the connection is the one that this NAT instance made on the guest's behalf. */
  onBehalfBy?: string;
};

/** What is known of a bootstrap, from the guest itself, its router and the APIs that it called. */
export type ReportedEvent = UntimedEvent & {
  /** When it happened, in epoch milliseconds. */
  at?: number;
};

type UntimedEvent =
  | GuestEvent
  | ScriptErrorEvent
  | BlockedEvent
  | RefusedEvent
  | MetadataRefusedEvent
  | HealthCheckEvent
  | SignalEvent
  | InterruptionEvent
  | SnapshotEvent;
