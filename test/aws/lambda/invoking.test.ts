import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { createServices } from '../../../src/aws/services.ts';
import { scratchContext } from '../../support/context.ts';
import { trusting } from '../../support/functions.ts';

// When sandboxes start and stop, and what becomes of events. The sandboxes are fakes, and so is the clock.

const region = 'us-east-1';
const THROWN = { kind: 'error', body: '{"errorType":"KeyError","errorMessage":"x","stackTrace":["line 2"]}' };
let context;
let services;
let sandboxes;
/** Plays the function's code. */
let handle;

const compute = {
  machines: { memoryBytes: 2 ** 33, onHalted() {} },
  networks: { onTargetHealth() {} },
  images: { function: async () => ({ reference: 'fake' }) },
  sandboxes: {
    async start() {
      const sandbox = {
        hasEnded: false,
        stop: async () => void (sandbox.hasEnded = true),
        async invoke(event, listener) {
          listener({ kind: 'began' });
          listener({ kind: 'output', text: 'hello\n' });
          const ending = (await handle(event)) ?? { kind: 'response', body: 'null' };
          return { kind: 'ended', ending, reusable: true, peakMemoryBytes: 0 };
        },
      };
      sandboxes.push(sandbox);
      return sandbox;
    },
  },
};

function serve() {
  services?.lambda.close();
  services = createServices(context, { compute, imageOverrides: new Map() });
  services.lambda.start();
}

beforeEach(async () => {
  // The runner is loaded on first use, which takes real time.
  await import('../../../src/aws/lambda/runner.ts');
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'] });
  [context, sandboxes, handle] = [scratchContext(), [], () => {}];
  serve();
  const role = services.iam.createRole({ name: 'role' }, { trustPolicy: JSON.stringify(trusting('lambda')) });
  const settings = { Role: role.arn, Runtime: 'python3.13', Handler: 'index.handler' };
  services.lambda.functions.create(region, 'fn', settings, { kind: 'inline', source: '' });
});
afterEach(async () => {
  services.lambda.close();
  vi.useRealTimers();
  await context.dispose();
});

const request = { region, functionName: 'fn', payload: '{}' };
const invoke = async () => (await services.lambda.invoke(request)).invocation;
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const outcomesOf = (id) => services.lambda.invocations.ofRequest(id).map(({ outcome }) => outcome?.kind);
const soon = (check) => vi.waitFor(check, { interval: 10, timeout: 30_000 });

test('quick invocations share one sandbox, which is stopped once it is idle', async () => {
  await Promise.all(Array.from({ length: 10 }, invoke));
  expect(sandboxes).toMatchObject([{ hasEnded: false }]);
  await vi.advanceTimersByTimeAsync(61_000);
  expect(sandboxes).toMatchObject([{ hasEnded: true }]);
});

test('slow invocations run side by side, in at most ten sandboxes', async () => {
  handle = () => pause(30_000);
  const all = Promise.all(Array.from({ length: 12 }, invoke));
  await soon(() => expect(services.lambda.invocations.list()).toHaveLength(12));
  await vi.advanceTimersByTimeAsync(6000);
  expect(sandboxes).toHaveLength(10);
  await vi.advanceTimersByTimeAsync(60_000);
  expect((await all).map(({ outcome }) => outcome.kind)).toEqual(Array(12).fill('returned'));
  expect(sandboxes).toHaveLength(10);
});

test('a sandbox that was removed while idle is replaced', async () => {
  await invoke();
  sandboxes[0].hasEnded = true;
  expect((await invoke()).outcome.kind).toBe('returned');
  expect(sandboxes).toHaveLength(2);
});

test('a failed event is tried again after one minute and after two more, by the next server too', async () => {
  handle = () => THROWN;
  const id = services.lambda.enqueue(request);
  await soon(() => expect(outcomesOf(id)).toEqual(['failed']));
  await vi.advanceTimersByTimeAsync(60_000);
  await soon(() => expect(outcomesOf(id)).toEqual(['failed', 'failed']));
  serve();
  await vi.advanceTimersByTimeAsync(120_000);
  await soon(() => expect(outcomesOf(id)).toEqual(['failed', 'failed', 'failed']));
  const attempts = services.lambda.invocations.ofRequest(id);
  expect(attempts.map(({ retryAt, endedAt }) => retryAt && retryAt - endedAt)).toEqual([60_000, 120_000, undefined]);
  expect(attempts[0].outcome.error).toEqual({ errorType: 'KeyError', errorMessage: 'x', trace: ['line 2'] });
  expect(services.lambda.isQueued(id)).toBe(false);
});

test('an event that the server was running when it ended runs again', async () => {
  handle = () => new Promise(() => {});
  const id = services.lambda.enqueue(request);
  await soon(() => expect(sandboxes).toHaveLength(1));
  handle = () => {};
  serve();
  await soon(() => expect(outcomesOf(id)).toEqual(['interrupted', 'returned']));
});

test('a cancelled event is not tried again', async () => {
  handle = ({ requestId }) => {
    services.lambda.cancel(requestId);
    return THROWN;
  };
  const id = services.lambda.enqueue(request);
  await soon(() => expect(outcomesOf(id)).toEqual(['failed']));
  expect(services.lambda.invocations.ofRequest(id)[0].retryAt).toBeUndefined();
  expect(services.lambda.isQueued(id)).toBe(false);
});

test('the role decides whether a function runs, and whether its output reaches CloudWatch Logs', async () => {
  const unlogged = await invoke();
  expect(unlogged.deniedLogAction).toBe('logs:CreateLogGroup');
  expect(services.lambda.invocations.logOf(unlogged)).toContain('hello\n');
  expect(services.logs.listGroups(region)).toEqual([]);
  services.iam.updateRole('role', { trustPolicy: JSON.stringify(trusting('ec2')) });
  expect((await invoke()).outcome).toMatchObject({ kind: 'refused', code: 'AccessDeniedException' });
});

test("a time-out that came while we were starting the callee is ours, and not the caller's", async () => {
  handle = async ({ requestId, payload }) => {
    if (payload !== '{}') return undefined;
    void services.lambda.invoke({ ...request, payload: '"callee"', parentId: requestId });
    await soon(() => expect(services.lambda.invocations.list()).toHaveLength(2));
    return { kind: 'timeout' };
  };
  expect((await invoke()).outcome).toMatchObject({ kind: 'not-run', reason: expect.stringContaining('was starting') });
});

test('a secret that is learned after a function returned it can be erased', async () => {
  handle = () => ({ kind: 'response', body: '"hello"' });
  await invoke();
  services.redactor.remember('', 'hello');
  services.lambda.invocations.eraseSecrets('', services.redactor.maskerFor(''));
  const [kept] = services.lambda.invocations.list();
  expect(kept.outcome.result).toBe('"****"');
  expect(services.lambda.invocations.logOf(kept)).toMatch(/^START .*\n\*{4}\n/);
});

test('the last 500 invocations are kept, and outlive their function', async () => {
  const first = await invoke();
  await Promise.all(Array.from({ length: 500 }, invoke));
  await services.lambda.deleteFunction(services.lambda.functions.get(region, 'fn').fn);
  expect(sandboxes.filter(({ hasEnded }) => !hasEnded)).toEqual([]);
  expect(services.lambda.invocations.list()).toHaveLength(500);
  expect(services.lambda.invocations.logOf(first)).toBe('');
});
