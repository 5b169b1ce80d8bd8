import type { Span } from '../../protocol/control/console.ts';
import type { GuestSpans } from './guest-spans.ts';

type Dependencies = ReadonlyMap<string, { dependsOn: string[] }>;

const endOf = ({ end = Infinity }: Span): number => end;

/** The chain runs from the resource that failed or ended last, back through the dependency that ended last. */
export function criticalChain(spans: ReadonlyMap<string, Span>, declared: Dependencies): Span[] {
  const lastOf = (logicalIds: Iterable<string>): [string, Span] | undefined => {
    let last: [string, Span] | undefined;
    for (const logicalId of logicalIds) {
      const span = spans.get(logicalId);
      if (span && (!last || endOf(span) >= endOf(last[1]))) last = [logicalId, span];
    }
    return last;
  };
  /** An update has no span for a resource that it leaves alone, and waits for what that one depends on. */
  const awaitedBy = (logicalId: string): Set<string> => {
    const found = new Set(declared.get(logicalId)?.dependsOn);
    for (const each of found) {
      if (!spans.has(each)) for (const further of declared.get(each)?.dependsOn ?? []) found.add(further);
    }
    return found;
  };
  const chain: Span[] = [];
  const failed = [...spans].filter(([, { state }]) => state === 'failed').sort(([, a], [, b]) => endOf(a) - endOf(b));
  for (let link = failed[0] ?? lastOf(spans.keys()); link; link = lastOf(awaitedBy(link[0]))) chain.push(link[1]);
  return chain;
}

/** A signal is noted once it has been answered, which may be after the wait for it has ended. */
const NOTED_WITHIN_MS = 1000;

/**
 * Marks the bootstrap, up to its signal, of the guest that a resource on the critical path heard from last. In a
 * rolling update, that guest's launch waited in turn for the last of the batch before.
 */
export function markGuest(guests: GuestSpans[], logicalId: string, wait: Span, takesHandles: boolean): void {
  const heard = guests
    .flatMap(({ spans, signals }) => signals.map((signal) => ({ ...signal, spans })))
    .filter(({ resource }) => (resource === undefined ? takesHandles : resource === logicalId))
    .filter(({ at }) => at >= wait.start && at <= endOf(wait) + NOTED_WITHIN_MS)
    .sort((a, b) => b.at - a.at);
  let before = Infinity;
  for (const { spans, at } of heard) {
    if (at > before + NOTED_WITHIN_MS) continue;
    markUntil(spans, at);
    before = spans[0]?.start ?? at;
  }
}

function markUntil(spans: Span[], at: number): void {
  for (const span of spans.filter(({ start }) => start <= at)) {
    span.critical = true;
    markUntil(span.children, at);
  }
}
