import { CloudWatchLogs, paginateFilterLogEvents, paginateGetLogEvents } from '@aws-sdk/client-cloudwatch-logs';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { logsApi } from '../../../src/aws/logs/api/api.ts';
import { DAY_MS, MAX_STORED_BYTES } from '../../../src/aws/logs/log-events.ts';
import { startGateway } from '../../support/gateway.ts';
import { refusal } from '../../support/stacks.ts';

const logGroupName = '/app/web';
let gateway;
let logs;
let now;

beforeEach(async () => {
  gateway = await startGateway(logsApi);
  logs = new CloudWatchLogs(gateway.settings());
  now = Date.now();
  await logs.createLogGroup({ logGroupName });
  for (const logStreamName of ['a', 'b']) await logs.createLogStream({ logGroupName, logStreamName });
});
afterEach(async () => {
  await gateway.dispose();
});

/** `messages` are by their distance from now, in milliseconds. */
function put(logStreamName, messages) {
  const logEvents = messages.map(([offset, message]) => ({ timestamp: now + offset, message }));
  return logs.putLogEvents({ logGroupName, logStreamName, logEvents });
}
const messagesOf = ({ events }) => events.map(({ message }) => message);
const filter = async (input = {}) => messagesOf(await logs.filterLogEvents({ logGroupName, ...input }));

async function pagesOf(paginator) {
  const pages = [];
  for await (const page of paginator) pages.push(messagesOf(page));
  return pages;
}

test('a stream is read from either end, and its last token comes back unchanged', async () => {
  await put(
    'a',
    [1, 2, 3].map((n) => [n, `a${n}`]),
  );
  await put('b', [[2, 'b2']]);
  const input = { logGroupName, logStreamName: 'a', limit: 2 };
  const tail = await logs.getLogEvents(input);
  expect(messagesOf(tail)).toEqual(['a2', 'a3']);
  expect(messagesOf(await logs.getLogEvents({ ...input, nextToken: tail.nextBackwardToken }))).toEqual(['a1']);
  const fromHead = paginateGetLogEvents({ client: logs, stopOnSameToken: true }, { ...input, startFromHead: true });
  expect(await pagesOf(fromHead)).toEqual([['a1', 'a2'], ['a3'], []]);
  await put('a', [[4, 'a4']]);
  expect(messagesOf(await logs.getLogEvents({ ...input, nextToken: tail.nextForwardToken }))).toEqual(['a4']);
  expect(messagesOf(await logs.getLogEvents({ ...input, startTime: now + 2, endTime: now + 3 }))).toEqual(['a2']);
  const { logStreams } = await logs.describeLogStreams({ logGroupName, orderBy: 'LastEventTime', descending: true });
  expect(logStreams).toMatchObject([{ logStreamName: 'a', lastEventTimestamp: now + 4 }, { logStreamName: 'b' }]);
});

test("a group's streams are merged by time, and filtered by terms", async () => {
  await put('a', [
    [1, 'ERROR disk full'],
    [3, 'INFO done'],
  ]);
  await put('b', [[2, 'ERROR bad input']]);
  expect(await pagesOf(paginateFilterLogEvents({ client: logs, pageSize: 2 }, { logGroupName }))).toEqual([
    ['ERROR disk full', 'ERROR bad input'],
    ['INFO done'],
  ]);
  expect(await filter({ filterPattern: 'ERROR -disk' })).toEqual(['ERROR bad input']);
  expect(await filter({ filterPattern: '?done ?"disk full"' })).toEqual(['ERROR disk full', 'INFO done']);
  expect(await filter({ startTime: now + 2, endTime: now + 3, logStreamNames: ['a'] })).toEqual(['INFO done']);
  expect(await refusal(filter({ filterPattern: '{ $.level = 1 }' }))).toContain('Stackyard filters by terms alone');
  expect(await refusal(filter({ filterPattern: '"open' }))).toBe('InvalidParameterException: Invalid filter pattern');
});

test('bad batches are refused, and events outside the accepted times are left out', async () => {
  expect(await refusal(put('c', [[0, 'x']]))).toBe(
    'ResourceNotFoundException: The specified log stream does not exist.',
  );
  expect(
    await refusal(
      put('a', [
        [2, 'x'],
        [1, 'y'],
      ]),
    ),
  ).toContain('chronological order');
  expect(await refusal(put('a', [[0, 'x'.repeat(2 ** 20)]]))).toContain('Upload too large');
  expect(await refusal(logs.createLogGroup({ logGroupName }))).toContain('ResourceAlreadyExistsException');
  const { rejectedLogEventsInfo } = await put('a', [
    [-15 * DAY_MS, 'old'],
    [0, 'now'],
    [DAY_MS, 'new'],
  ]);
  expect(rejectedLogEventsInfo).toEqual({ tooOldLogEventEndIndex: 1, tooNewLogEventStartIndex: 2 });
  expect(await filter()).toEqual(['now']);
});

test('events go with their retention, their stream and their group', async () => {
  await put('a', [[-2 * DAY_MS, 'old']]);
  await put('a', [[0, 'of a']]);
  await put('b', [[1, 'of b']]);
  expect(await refusal(logs.putRetentionPolicy({ logGroupName, retentionInDays: 2 }))).toContain('InvalidParameter');
  await logs.putRetentionPolicy({ logGroupName, retentionInDays: 1 });
  expect(await filter()).toEqual(['of a', 'of b']);
  await logs.deleteLogStream({ logGroupName, logStreamName: 'a' });
  expect(await filter()).toEqual(['of b']);
  await logs.deleteLogGroup({ logGroupName });
  await logs.createLogGroup({ logGroupName });
  expect(await filter()).toEqual([]);
  expect((await logs.describeLogStreams({ logGroupName })).logStreams).toEqual([]);
});

test("a function's stream hides the secrets that its stack learns later, also once they are forgotten", async () => {
  const { logs: service, redactor } = gateway.services;
  service.put(
    service.getGroup('us-east-1', logGroupName),
    'a',
    [{ timestamp: now, message: 'is Okapi-77' }],
    ['stack'],
  );
  redactor.remember('stack', 'Okapi-77');
  expect(await filter()).toEqual(['is ****']);
  service.eraseSecrets('stack', redactor.maskerFor('stack'));
  redactor.forget('stack');
  expect(await filter()).toEqual(['is ****']);
});

test('the oldest events make room once the bound is reached', () => {
  const service = gateway.services.logs;
  const group = service.getGroup('us-east-1', logGroupName);
  for (let n = 0; n < 40; n++) service.put(group, 'a', [{ timestamp: now + n, message: 'x'.repeat(1_000_000) }]);
  const kept = [...service.events.read(group, {})].map(({ timestamp }) => timestamp - now);
  expect(kept).toHaveLength(Math.floor(MAX_STORED_BYTES / 1_000_000));
  expect(kept.at(-1)).toBe(39);
});
