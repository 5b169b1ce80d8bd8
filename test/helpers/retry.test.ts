import { afterEach, expect, test, vi } from 'vitest';
import { apiFailure } from '../../src/helpers/aws/cloudformation.ts';
import { httpFailure } from '../../src/helpers/http/request.ts';
import { withRetries } from '../../src/helpers/http/retry.ts';

vi.mock('../../src/helpers/common/log.ts', () => ({ log: { warning() {} } }));
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

/** The second at which each attempt starts, when every pause is as long as it may be. */
async function attemptsOn(error) {
  vi.useFakeTimers({ now: 0 });
  vi.spyOn(Math, 'random').mockReturnValue(1);
  const times = [];
  const result = withRetries(async () => {
    times.push(Date.now() / 1000);
    throw error;
  });
  await Promise.all([expect(result).rejects.toBe(error), vi.runAllTimersAsync()]);
  return times;
}

test('a network error gets five attempts in at most 26 seconds', async () => {
  expect(await attemptsOn(new Error('ECONNRESET'))).toEqual([0, 1, 4, 11, 26]);
});

test.each([
  [400, 1],
  [403, 1],
  [404, 5],
  [408, 5],
  [500, 5],
  [503, 64],
])('a download that gets %i is tried %i times', async (status, attempts) => {
  expect(await attemptsOn(httpFailure({ status, body: '' }))).toHaveLength(attempts);
});

test.each([
  [400, 'Sender', 'ValidationError', 1],
  [500, 'Sender', 'ValidationError', 1],
  [400, 'Receiver', 'InternalFailure', 5],
  [400, undefined, 'ValidationError', 5],
  [400, 'Sender', 'Throttling', 64],
  [403, 'Sender', 'InvalidClientTokenId', 64],
  [503, 'Sender', 'Unavailable', 64],
])('an API call that gets %i %s %s is tried %i times', async (status, Type, Code, attempts) => {
  const body = JSON.stringify({ Error: { Type, Code, Message: 'why' } });
  const failure = apiFailure({ status, body });
  expect(failure.message).toBe(Type ? `${Code}: why` : `Unknown: ${body}`);
  expect(await attemptsOn(failure)).toHaveLength(attempts);
});
