import type { JsonPath } from '../protocol/json.ts';
import type { ReportedEvent } from '../protocol/reported-events.ts';

/** All that is known of one guest's bootstrap. */
export interface BootstrapFacts {
  instanceId: string;
  logicalId: string;
  stackName: string;
  region: string;
  /** Decoded. */
  userData: string;
  /** The launch template's or launch configuration's, when the user data is not the resource's own. */
  userDataPath?: JsonPath;
  inGroup?: boolean;
  hasInit: boolean;
  hasRole: boolean;
  /** Oldest first, up to the stack's failure. */
  events: ReportedEvent[];
  /** What became of a wait for this guest's signal, if there is one. */
  wait?: 'failed' | 'timed-out' | 'going-on';
  userDataOutput: string;
}

export interface Finding {
  /** A stable name. docs/failures.md lists them. */
  cause: string;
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
