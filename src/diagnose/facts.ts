import type { Memory } from '../aws/ec2/memory.ts';
import type { GuestKind } from '../lib/guest-kinds.ts';
import type { JsonPath } from '../lib/json.ts';
import type { ReportedEvent } from '../protocol/guest/reported-events.ts';
import type { DiskLayout } from '../schemas/device-names.ts';
import type { System } from '../schemas/systems.ts';
import type { CauseName } from './catalogue.ts';

/** All that is known of one guest's bootstrap. */
export interface BootstrapFacts {
  instanceId: string;
  logicalId: string;
  stackName: string;
  region: string;
  /** The user data as text, not in base64. */
  userData: string;
  /** The path of the user data, if it comes from a launch template or a launch configuration. */
  userDataPath?: JsonPath;
  inGroup?: boolean;
  /** A launch hook waits for it, or has failed the stack. */
  heldByHook?: boolean;
  kind?: GuestKind;
  usesKvm?: boolean;
  /** It boots a qcow2 image of the user's. */
  isOwnDisk?: boolean;
  memory?: Memory & { type: string };
  hasInit: boolean;
  hasRole: boolean;
  /** What its image id holds on AWS, if that is known. */
  system?: System;
  /** The name of the image that booted in the real one's place, if any did. */
  substitute?: string;
  /** It is a container, and on AWS would have a disk besides its root. */
  hasDataVolume?: boolean;
  disks?: DiskFacts;
  /** The guest's events up to the stack's failure, oldest first and each with its time. */
  events: ReportedEvent[];
  /** What became of a wait for this guest's signal, if there is one. */
  wait?: 'failed' | 'timed-out' | 'going-on';
  /** Its signal was refused only because nothing waited for one. */
  signalledUnasked?: boolean;
  userDataOutput: string;
}

export interface DiskFacts extends DiskLayout {
  /** The size of the root volume, if the guest is held to it. */
  rootGiB?: number;
  /** The devices whose volumes have data on AWS that they lack here. */
  withoutData: string[];
  /** Its stack has a volume for it, and has attached none so far. */
  awaitsAttachment: boolean;
}

export interface Finding {
  cause: CauseName;
  message: string;
  path: JsonPath;
  /** A line of the user data, which is more exact than `path`. */
  scriptLine?: number;
  output?: string;
  /** The resource to change, when that is not the guest. Its place is more exact than either. */
  culprit?: { id: string; name?: string };
  /** The guest did nothing wrong by itself, so another guest's failure explains this too. */
  inconclusive?: boolean;
}

/** Something outside a command that stood in its way. */
export type Obstacle = Pick<Finding, 'cause' | 'message' | 'culprit'>;

export function eventsOf<Kind extends ReportedEvent['kind']>(
  events: ReportedEvent[],
  kind: Kind,
): Extract<ReportedEvent, { kind: Kind }>[] {
  return events.filter((event): event is Extract<ReportedEvent, { kind: Kind }> => event.kind === kind);
}

export function hasFinished({ events }: BootstrapFacts): boolean {
  return eventsOf(events, 'cloud-init').at(-1)?.state === 'finished';
}

/** AWS's own cfn-init, which a template may install over ours, reports no steps. */
export function isInitIdle({ hasInit, events, userData }: BootstrapFacts): boolean {
  return hasInit && eventsOf(events, 'step').length === 0 && !/^[^#\n]*cfn-init\s/m.test(userData);
}

/** The last line of the user data that has this text. */
export function lineWith({ userData }: BootstrapFacts, text: string): number | undefined {
  const index = userData.split('\n').findLastIndex((line) => line.includes(text));
  return index < 0 ? undefined : index + 1;
}

export function userDataPath(facts: BootstrapFacts): JsonPath {
  return facts.userDataPath ?? ['Resources', facts.logicalId, 'Properties', 'UserData'];
}

export function isTrouble(event: ReportedEvent): boolean {
  if (event.kind === 'signal') return event.failed || event.refusal !== undefined;
  if (event.kind === 'cloud-init') return Boolean(event.errors?.length);
  return event.kind === 'script-error' || (event.kind === 'step' && event.state === 'failed');
}

/** Whether the event says how the bootstrap went: it is an accepted signal, or the end of the user data. */
export function endsBootstrap(event: ReportedEvent): boolean {
  return event.kind === 'signal' ? !event.refusal : event.kind === 'cloud-init' && event.state === 'finished';
}
