import { expect, test } from 'vitest';
import { criticalChain, markGuest } from '../../src/diagnose/timeline/critical-path.ts';

const span = (label, start, end, state = 'succeeded') => ({ label, start, end, state, critical: false, children: [] });
const chainOf = (spans, dependencies) =>
  criticalChain(
    new Map(spans.map((each) => [each.label, each])),
    new Map(Object.entries(dependencies).map(([name, dependsOn]) => [name, { dependsOn }])),
  ).map(({ label }) => label);

test('the path follows the dependency that ended last, also through a resource that an update left alone', () => {
  const spans = [span('Quick', 0, 1), span('Slow', 0, 5), span('Apart', 0, 7), span('Last', 5, 9)];
  expect(chainOf(spans, { Last: ['Quick', 'Unchanged'], Unchanged: ['Slow'] })).toEqual(['Last', 'Slow']);
});

test('the path of a failure ends at the first failure, not at what it cut short', () => {
  const spans = [span('Base', 0, 1), span('Bad', 1, 2, 'failed'), span('Other', 0, 3, 'stopped')];
  expect(chainOf(spans, { Bad: ['Base'] })).toEqual(['Bad', 'Base']);
});

test('of the guests that a wait condition heard from, the last is critical, up to its signal', () => {
  const guest = (at) => ({ spans: [span('boot', 0, 1), span('later', at + 1, at + 2)], signals: [{ at }] });
  const guests = [guest(3000), guest(8000), guest(60_000)];
  markGuest(guests, 'Wait', span('Wait', 1, 8000), true);
  expect(guests.map(({ spans }) => spans.map(({ critical }) => critical))).toEqual([
    [false, false],
    [true, false],
    [false, false],
  ]);
});

test('in a rolling update, the last guest of each batch is critical', () => {
  const guest = (start, at) => ({ spans: [span('boot', start, at)], signals: [{ at, resource: 'Group' }] });
  const guests = [guest(0, 3000), guest(0, 5010), guest(5000, 9000), guest(5000, 8000)];
  markGuest(guests, 'Group', span('Group', 0, 9000), false);
  expect(guests.map(({ spans }) => spans[0].critical)).toEqual([false, true, true, false]);
});
