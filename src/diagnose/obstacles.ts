import type { RefusedEvent, ReportedEvent } from '../protocol/reported-events.ts';
import { droppedTraffic } from './drops.ts';
import { eventsOf, type Finding } from './facts.ts';
import { sentence } from './text.ts';

/** Something outside the guest that stood in a step's way. */
export interface Obstacle {
  cause: string;
  message: string;
  culprit?: Finding['culprit'];
}

const DENIAL = /AccessDenied|Unauthorized|AuthorizationError/;

/** `events` are those from while the step ran, `said` is what it printed, and `told` what the diagnosis quotes already. */
export function obstacleIn(events: ReportedEvent[], said: string, told = ''): Obstacle | undefined {
  return blockedHost(events, said) ?? refusedCall(events, told) ?? droppedTraffic(eventsOf(events, 'snapshot'));
}

/** Guests look up many names by the way. One matters if the failure speaks of it, or if there is no other. */
function blockedHost(events: ReportedEvent[], said: string): Obstacle | undefined {
  const hosts = eventsOf(events, 'blocked').map(({ host }) => host);
  const host = hosts.findLast((each) => said.includes(each)) ?? (new Set(hosts).size === 1 ? hosts[0] : undefined);
  if (host === undefined) return undefined;
  const url =
    said.match(/https?:\/\/[^\s'"`?]*[^\s'"`?:.,)]/g)?.find((each) => each.includes(host)) ?? `https://${host}/`;
  return {
    cause: 'download-blocked',
    message: `The egress mode keeps guests from ${host}. Serve with --mirror ${url}=PATH, or with --egress open.`,
  };
}

function refusedCall(events: ReportedEvent[], told: string): Obstacle | undefined {
  const refusal = eventsOf(events, 'refused').at(-1);
  if (!refusal) return undefined;
  const denied = DENIAL.test(refusal.code);
  return {
    cause: denied ? 'permission-denied' : 'call-refused',
    message: told.includes(refusal.message) ? adviceOn(refusal) : `AWS refused a call. ${describeRefusal(refusal)}`,
    culprit: culpritOf(refusal),
  };
}

export function culpritOf({ endpointId }: Omit<RefusedEvent, 'kind'>): Finding['culprit'] {
  return endpointId === undefined ? undefined : { id: endpointId };
}

export function describeRefusal(refusal: Omit<RefusedEvent, 'kind'>): string {
  return `${sentence(`${refusal.code}: ${refusal.message}`)} ${adviceOn(refusal)}`.trimEnd();
}

function adviceOn({ explanation, foreignRegion }: Omit<RefusedEvent, 'kind'>): string {
  const elsewhere =
    foreignRegion && `It went to ${foreignRegion}, which is not the instance's region: pass --region \${AWS::Region}.`;
  return [explanation, elsewhere].flatMap((part) => (part ? sentence(part) : [])).join(' ');
}
