import { expect, test } from 'vitest';
import { lookUpZones } from '../../../src/lib/dns-zones.ts';
import type { RecordPlan, ZonePlan } from '../../../src/protocol/router/zone-plan.ts';
import { answerFor } from '../../../src/router/dns-answers.ts';
import { resolveName } from '../../../src/router/names.ts';
import { guestPlan, networkPlan } from '../../support/network-plans.ts';

const record = (name, type, ...values): RecordPlan => ({ name, type, ttl: 60, values });
const ZONES: ZonePlan[] = [
  {
    name: 'example.test',
    isPrivate: false,
    records: [
      record('www.example.test', 'CNAME', '127.64.0.9'),
      record('elastic.example.test', 'A', '127.64.0.9'),
      record('shown.inner.example.test', 'A', '192.0.2.1'),
      record('gone.example.test', 'CNAME', 'nothing.inner.example.test'),
      record('loop.example.test', 'CNAME', 'loop.example.test.'),
      record('example.test', 'MX', '10 mail.example.test.'),
      { ...record('split.example.test', 'A', '192.0.2.1'), weight: 0 },
      { ...record('split.example.test', 'A', '192.0.2.2'), weight: 5 },
    ],
  },
  {
    name: 'inner.example.test',
    isPrivate: true,
    records: [
      record('host.inner.example.test', 'CNAME', 'IP-10-0-1-10.ec2.internal.'),
      record('*.wild.inner.example.test', 'A', '10.0.0.1'),
      record('a.b.wild.inner.example.test', 'A', '10.0.0.2'),
    ],
  },
];

test.each([
  ['x.y.wild.inner.example.test', { values: ['10.0.0.1'] }],
  ['a.b.wild.inner.example.test', { values: ['10.0.0.2'] }],
  ['b.wild.inner.example.test', { values: [] }],
  ['split.example.test', { values: ['192.0.2.2'] }],
])('%s has %j', (name, answer) => {
  expect(lookUpZones(ZONES, name, 'A')).toMatchObject(answer);
});

test('a private zone hides the public one, whose other names are left to the real DNS', () => {
  expect(lookUpZones(ZONES, 'shown.inner.example.test', 'A')).toBe('absent');
  expect(lookUpZones(ZONES, 'c.b.wild.inner.example.test', 'A')).toBe('absent');
  expect(lookUpZones(ZONES, 'other.example.test', 'A')).toBeUndefined();
  expect(lookUpZones(ZONES, 'notexample.test', 'A')).toBeUndefined();
});

const [A, MX] = [1, 15];
test.each([
  ['WWW.example.test', A, 0, [{ name: 'WWW.example.test', address: '10.0.1.10' }]],
  ['elastic.example.test', A, 0, [{ address: '127.64.0.9' }]],
  [
    'host.inner.example.test',
    A,
    0,
    [{ domain: 'ip-10-0-1-10.ec2.internal' }, { name: 'ip-10-0-1-10.ec2.internal', address: '10.0.1.10' }],
  ],
  ['example.test', MX, 0, [{ priority: 10, exchange: 'mail.example.test' }]],
  ['gone.example.test', A, 3, [{ domain: 'nothing.inner.example.test' }]],
  ['loop.example.test', A, 2, []],
])('a guest that asks for %s, type %i, gets code %i', async (asked, type, rcode, records) => {
  const plan = { ...networkPlan('vpc', [guestPlan('a', '10.0.1.10', { publicAddress: '127.64.0.9' })]), zones: ZONES };
  const context = {
    plan,
    guest: plan.guests[0],
    openEgress: false,
    packageHosts: [],
    serverAnswers: async () => false,
  };
  expect(await answerFor(asked, type, (name, typeName) => resolveName(name, context, typeName))).toMatchObject({
    rcode,
    records,
  });
});
