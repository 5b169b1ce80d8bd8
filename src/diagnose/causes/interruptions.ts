import type { Interruption, ReportedEvent } from '../../protocol/guest/reported-events.ts';
import { type BootstrapFacts, endsBootstrap, eventsOf, type Finding, isTrouble, userDataPath } from '../facts.ts';
import { lastLines } from './wording.ts';

// This file explains a bootstrap that was cut short from outside, or by a power-off.

type Ending = Exclude<Interruption, 'disconnected'>;

const ENDINGS: Record<Ending, string> = {
  restarted:
    "The guest's container was killed or stopped from outside while its user data ran. It was started again, but user data runs only once. Replace the instance.",
  'powered-off': 'The guest powered itself off before its bootstrap ended.',
  removed: "The guest's container was removed from outside before its bootstrap ended.",
  crashed: "The guest's container died before its bootstrap ended, and could not be kept running.",
  'outgrew-disk':
    "The guest's files outgrew its volumes, so Stackyard stopped it. On AWS its disk would be full: give it a larger VolumeSize in BlockDeviceMappings.",
  'filled-host': "Stackyard stopped the guest, because it was filling this host's disk. Free some space.",
};

/** A probe has booted on KVM, which may still fail a whole system. */
export const KVM_MAY_HAVE_FAILED =
  'It runs on KVM, whose errors show in its console. To emulate instead, serve with STACKYARD_KVM=off.';

const DISCONNECTED =
  " The guest's router or the container runtime went away for a moment during the bootstrap, which breaks downloads, so the failure may be ours.";

/** What happened until the guest said how its bootstrap went. */
function duringBootstrap(events: ReportedEvent[]): ReportedEvent[] {
  const end = events.findIndex(endsBootstrap);
  return end < 0 ? events : events.slice(0, end);
}

/** What ended a bootstrap midway, for good. A guest that is restarted before its user data begins still runs it. */
export function cutShortBy(events: ReportedEvent[]): Ending | undefined {
  let begun = false;
  for (const event of duringBootstrap(events)) {
    begun ||= event.kind === 'cloud-init';
    if (event.kind !== 'interruption' || event.what === 'disconnected') continue;
    if (begun || event.what !== 'restarted') return event.what;
  }
  return undefined;
}

/** What fails as a guest goes down follows from that, so this comes before any other finding. */
export function interruptedBootstrap(facts: BootstrapFacts): Finding | undefined {
  const { events, wait } = facts;
  const ending = cutShortBy(events);
  if (!ending) return undefined;
  // User data may rightly end with a power-off, or leave the signal to a service.
  const signalled = eventsOf(events, 'signal').some((signal) => !isTrouble(signal));
  if (signalled || (ending === 'powered-off' && (wait === undefined || events.some(isTrouble)))) return undefined;
  return {
    cause: ending === 'outgrew-disk' ? 'disk-full' : ending === 'filled-host' ? 'host' : 'guest-interrupted',
    message:
      ENDINGS[ending] +
      (facts.usesKvm && (ending === 'crashed' || ending === 'restarted') ? ` ${KVM_MAY_HAVE_FAILED}` : ''),
    path: userDataPath(facts),
    output: lastLines(facts.userDataOutput),
    // A group replaces such a guest, and the next may succeed.
    inconclusive: facts.inGroup,
  };
}

/** What to add to a failure, if the network was down at some time before it. */
export function disconnectionIn({ events }: BootstrapFacts): string {
  return eventsOf(duringBootstrap(events), 'interruption').some(({ what }) => what === 'disconnected')
    ? DISCONNECTED
    : '';
}
