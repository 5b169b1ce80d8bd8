import { posix } from 'node:path';
import type { Boot } from '../../bootstrap/boot.ts';
import type { Fault } from '../../bootstrap/fault.ts';
import { type Event, needsOf, type Prerequisite, providedBy } from '../../bootstrap/prerequisites.ts';
import { shown } from '../../bootstrap/text.ts';
import type { Place } from '../../template/source-map.ts';
import { warning } from '../finding.ts';
import type { Machines } from '../machines.ts';

const WHY = 'In each config, cfn-init runs packages, groups, users, sources, files, commands and then services.';

/** Steps that need what only a later one provides. */
export function orderFaults({ boots }: Machines): Fault[] {
  return [...boots.values()].flatMap(tooEarly);
}

function tooEarly({ timeline, parts }: Boot): Fault[] {
  const events = timeline
    .filter((event) => event.kind === 'call' || event.kind === 'step')
    .filter(({ reach }) => reach !== 'latent');
  const providers = new Map<Prerequisite, { event: Event; index: number }>();
  for (const [index, event] of events.entries()) {
    for (const thing of providedBy(event)) if (!providers.has(thing)) providers.set(thing, { event, index });
  }
  // An earlier command that so much as names a thing may have made it.
  const named = new Set(parts.flatMap((part) => (part.format === 'cloud-config' ? part.config.packages : [])));
  return events.flatMap((event, index) => {
    const late = needsOf(event).flatMap((choices) => {
      const found = choices.flatMap((thing) => (providers.has(thing) ? { thing, ...providers.get(thing) } : []));
      const isThere =
        found.some((each) => (each.index ?? 0) <= index) || choices.some((thing) => named.has(nameOf(thing)));
      return isThere ? [] : found.slice(0, 1);
    });
    const words = event.kind === 'call' ? [...event.call.words.slice(1), ...event.call.writes] : [];
    for (const word of words)
      named.add(word).add(posix.resolve(event.kind === 'call' ? (event.folder ?? '/') : '/', word));
    const [{ thing, event: provider } = {}] = late;
    if (!thing || !provider) return [];
    named.add(nameOf(thing));
    const later =
      provider.kind === 'step'
        ? `the ${String(provider.step.path[2])} section of ${String(provider.step.path[1])}`
        : provider.call.program;
    const why = provider.kind === 'step' ? ` ${WHY}` : '';
    return warning(
      'needs-later-step',
      placeOf(event),
      `This needs the ${shown(thing)}, which ${later} provides only later.${why}`,
    );
  });
}

function nameOf(thing: Prerequisite): string {
  return thing.slice(thing.indexOf(' ') + 1);
}

function placeOf(event: Event): Place {
  return event.kind === 'call' ? event.call.place : event.init.placeOf(event.step.path);
}
