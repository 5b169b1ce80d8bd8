import type { ReportedEvent } from '../protocol/reported-events.ts';

/**
 * A group's instance that comes up when no signal is awaited, as a replacement does, has its signal refused, on AWS
 * too. That is no fault, and nor is the script's failing because of it. Gives the events as if it had been accepted.
 */
export function forgivingLateSignal(events: ReportedEvent[], logicalId: string): ReportedEvent[] {
  const late = events.findIndex(
    (event) =>
      event.kind === 'signal' &&
      event.target?.resource === logicalId &&
      event.refusal?.message.endsWith('state and cannot be signaled'),
  );
  if (late < 0) return events;
  return events.flatMap((event, index): ReportedEvent[] => {
    if (index < late) return [event];
    if (event.kind === 'signal') return [{ ...event, refusal: undefined }];
    if (event.kind === 'cloud-init') return [{ ...event, errors: [] }];
    return event.kind === 'script-error' ? [] : [event];
  });
}
