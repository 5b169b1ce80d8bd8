import * as sdk from '@aws-sdk/client-cloudwatch-logs';
import type { Call } from '../../../api/call.ts';
import { ApiError } from '../../../lib/api-error.ts';
import { checkLimits, constraintError } from '../../common/constraints.ts';
import { matcherOf } from '../filter-pattern.ts';
import { DAY_MS, type LogEvent, type StoredEvent } from '../log-events.ts';
import { INVALID, type LogGroup } from '../logs.ts';
import { groupAction, groupOf } from './common.ts';

/** AWS's limits on a batch that is put, and on a page that is read. */
const BATCH = { events: 10_000, bytes: 1_048_576, bytesPerEvent: 26 };
const ACCEPTED = { pastMs: 14 * DAY_MS, futureMs: 2 * 3600_000 };

const sizeOf = ({ message }: LogEvent): number => Buffer.byteLength(message) + BATCH.bytesPerEvent;

function checkBatch(events: LogEvent[]): void {
  if (events.length === 0 || events.length > BATCH.events) {
    const bound = events.length === 0 ? 'greater than or equal to 1' : `less than or equal to ${BATCH.events}`;
    throw constraintError(INVALID, { member: 'logEvents', rule: `have length ${bound}` });
  }
  for (const [index, { message, timestamp }] of events.entries()) {
    checkLimits(INVALID, `logEvents.${index + 1}.member.message`, message, { min: 1, secret: true });
    if (timestamp < (events[index - 1]?.timestamp ?? 0)) {
      throw new ApiError(INVALID, 'Log events in a single PutLogEvents request must be in chronological order.');
    }
  }
  const bytes = events.reduce((sum, event) => sum + sizeOf(event), 0);
  if (bytes > BATCH.bytes) {
    throw new ApiError(INVALID, `Upload too large: ${bytes} bytes exceeds limit of ${BATCH.bytes}`);
  }
}

function putLogEvents(input: sdk.PutLogEventsRequest, call: Call): sdk.PutLogEventsResponse {
  const events = input.logEvents as LogEvent[];
  checkBatch(events);
  const group = groupOf(input, call);
  const countBefore = (offsetMs: number): number =>
    events.filter(({ timestamp }) => timestamp < Date.now() + offsetMs).length;
  const tooOld = countBefore(-ACCEPTED.pastMs);
  const expired = group.retentionDays ? countBefore(-group.retentionDays * DAY_MS) : 0;
  const end = countBefore(ACCEPTED.futureMs);
  const accepted = events.slice(Math.max(tooOld, expired), end);
  if (accepted.length > 0 && accepted.at(-1)!.timestamp - accepted[0]!.timestamp > DAY_MS) {
    throw new ApiError(
      INVALID,
      'The batch of log events in a single PutLogEvents request cannot span more than 24 hours.',
    );
  }
  call.services.logs.put(group, input.logStreamName!, accepted);
  const rejected = {
    tooOldLogEventEndIndex: tooOld || undefined,
    expiredLogEventEndIndex: expired || undefined,
    tooNewLogEventStartIndex: end < events.length ? end : undefined,
  };
  // AWS ignores sequence tokens now, and still sends one, which older agents read.
  return {
    nextSequenceToken: String(Date.now()),
    rejectedLogEventsInfo: accepted.length < events.length ? rejected : undefined,
  };
}

function takePage(
  events: Iterable<StoredEvent>,
  isWanted: (event: StoredEvent) => boolean,
  limit = BATCH.events,
): { page: StoredEvent[]; hasMore: boolean } {
  checkLimits(INVALID, 'limit', limit, { min: 1, max: BATCH.events });
  const page: StoredEvent[] = [];
  let bytes = 0;
  for (const event of events) {
    if (!isWanted(event)) continue;
    bytes += sizeOf(event);
    if (page.length === limit || (bytes > BATCH.bytes && page.length > 0)) return { page, hasMore: true };
    page.push(event);
  }
  return { page, hasMore: false };
}

/** A token is a direction, `f` or `b`, and the key of the last event that was read in it. */
function readToken(token: string | undefined): { backwards?: boolean; beyond?: string } {
  if (token === undefined) return {};
  const [, direction, beyond] = /^([fb])\/(\d+)$/.exec(token) ?? [];
  if (!beyond) throw new ApiError(INVALID, 'The specified nextToken is invalid.');
  return { backwards: direction === 'b', beyond };
}

/** A function's output was masked when it was put, and its stacks may have learned of more secrets since. */
function outputsOf(
  events: StoredEvent[],
  group: LogGroup,
  { services: { logs, redactor } }: Call,
): sdk.OutputLogEvent[] {
  const names = [...new Set(events.map(({ stream }) => stream))];
  const maskers = new Map(
    names.map((name) => [name, redactor.maskerForAll(logs.getStream(group, name).stackIds ?? [])]),
  );
  return events.map(({ timestamp, message, ingestedAt, stream }) => ({
    timestamp,
    message: maskers.get(stream)!(message),
    ingestionTime: ingestedAt,
  }));
}

function getLogEvents(input: sdk.GetLogEventsRequest, call: Call): sdk.GetLogEventsResponse {
  const { logs } = call.services;
  const group = groupOf(input, call);
  const { name, firstEventAt = 0, lastEventAt = -1 } = logs.getStream(group, input.logStreamName!);
  const { backwards = !input.startFromHead, beyond } = readToken(input.nextToken);
  const from = Math.max(input.startTime ?? 0, firstEventAt);
  const to = Math.min(input.endTime ?? Infinity, lastEventAt + 1);
  const events = logs.events.read(group, { from, to, beyond, backwards });
  const { page } = takePage(events, ({ stream }) => stream === name, input.limit);
  if (backwards) page.reverse();
  // At the end of a stream a client gets back the token that it sent, which is how it knows.
  return {
    events: outputsOf(page, group, call),
    nextBackwardToken: `b/${page[0]?.key ?? beyond ?? 0}`,
    nextForwardToken: `f/${page.at(-1)?.key ?? beyond ?? 0}`,
  };
}

function filterLogEvents(input: sdk.FilterLogEventsRequest, call: Call): sdk.FilterLogEventsResponse {
  const { logStreamNames, logStreamNamePrefix = '', filterPattern = '', startTime, endTime } = input;
  if (logStreamNames && logStreamNamePrefix) {
    throw new ApiError(INVALID, 'logStreamNames and logStreamNamePrefix cannot both be specified.');
  }
  checkLimits(INVALID, 'filterPattern', filterPattern, { max: 1024 });
  const matches = matcherOf(filterPattern);
  const isWanted = ({ stream, message }: StoredEvent): boolean =>
    (logStreamNames?.includes(stream) ?? stream.startsWith(logStreamNamePrefix)) && matches(message);
  const span = { from: startTime, to: endTime && endTime + 1, beyond: readToken(input.nextToken).beyond };
  const group = groupOf(input, call);
  const { page, hasMore } = takePage(call.services.logs.events.read(group, span), isWanted, input.limit);
  const outputs = outputsOf(page, group, call);
  return {
    events: page.map(({ stream, key }, index) => ({ ...outputs[index], logStreamName: stream, eventId: key })),
    searchedLogStreams: [],
    nextToken: hasMore ? `f/${page.at(-1)!.key}` : undefined,
  };
}

export const eventActions = [
  groupAction(sdk.PutLogEvents$, putLogEvents),
  groupAction(sdk.GetLogEvents$, getLogEvents),
  groupAction(sdk.FilterLogEvents$, filterLogEvents),
];
