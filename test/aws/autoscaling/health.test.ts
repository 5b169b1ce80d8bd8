import { expect, onTestFinished, test } from 'vitest';
import { checkHealth } from '../../../src/aws/autoscaling/health.ts';
import { GuestReports } from '../../../src/aws/ec2/guest-reports.ts';
import { scratchContext } from '../../support/context.ts';

test.each([
  { grace: 300, age: 100, replaced: false, warnings: 0 },
  { grace: 10, age: 5, replaced: false, warnings: 0 },
  { grace: 10, age: 20, replaced: false, warnings: 1 },
  { grace: 10, age: 70, replaced: true, warnings: 0 },
])('an unhealthy instance that is still booting: %j', ({ grace, age, replaced, warnings }) => {
  const context = { ...scratchContext(), timeScale: 30 };
  onTestFinished(context.dispose);
  const guestReports = new GuestReports(context);
  const instance = { id: 'i-1', state: 'running', image: {} };
  const parts = {
    context,
    guestReports,
    ec2: { instances: { find: () => instance } },
    balancers: { findsUnhealthy: () => true },
  };
  const group = { record: { settings: { HealthCheckType: 'ELB', HealthCheckGracePeriod: grace } } };
  const isReplaced = () => checkHealth(parts, group, { inServiceAt: Date.now() - age * 1000 }) !== undefined;
  expect([isReplaced(), isReplaced()]).toEqual([replaced, replaced]);
  expect(guestReports.since(instance.id, 0)).toMatchObject(Array(warnings).fill({ event: { lenient: true } }));
});
