import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Health } from '../../../src/router/balancer/health.ts';

const CHECK = { secure: false, intervalMs: 30_000, timeoutMs: 5000, healthyThreshold: 3, unhealthyThreshold: 2 };

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** `after` lets seconds pass while every check has one result, and gives the state. */
function watch(first) {
  const probe = vi.fn().mockResolvedValue(first);
  const health = new Health(CHECK, probe, () => {});
  const after = async (seconds, result) => {
    probe.mockResolvedValue(result);
    await vi.advanceTimersByTimeAsync(seconds * 1000);
    return health.state;
  };
  return { health, probe, after };
}

test('a new target is healthy at its first pass, and frequent checks do not condemn it early', async () => {
  const { after } = watch('refused');
  expect(await after(29, 'refused')).toBe('initial');
  expect(await after(0.5, 'passed')).toBe('healthy');
});

test('one that was condemned while it booted needs the healthy threshold, but not the interval', async () => {
  const { after } = watch('refused');
  expect(await after(30, 'refused')).toBe('unhealthy');
  expect(await after(1, 'passed')).toBe('unhealthy');
  expect(await after(0.5, 'passed')).toBe('healthy');
});

test('once healthy, it changes state only after a threshold of checks in a row, an interval apart', async () => {
  const { after } = watch('passed');
  const states = [];
  for (const result of [500, 'passed', 500, 'timeout', 'passed', 'passed', 500, 'passed', 'passed', 'passed']) {
    states.push((await after(30, result)) === 'healthy' ? 'up' : 'down');
  }
  expect(states.join(' ')).toBe('up up up down down down down down down up');
});

test('a stopped target is not checked again', async () => {
  const { health, probe, after } = watch('refused');
  health.stop();
  await after(60, 'refused');
  expect(probe).toHaveBeenCalledOnce();
});
