import { expect, test } from 'vitest';
import { droppedTraffic, isInForce } from '../../src/diagnose/causes/drops.ts';

// test/long/network-causes.test.ts has each kind of drop from a real guest.

const connection = { senderId: 'i-1', from: '10.0.1.10', to: '198.19.255.2', peer: 'AWS', protocol: 'tcp', port: 443 };
const drop = (barrier) => ({ ...connection, groupIds: [], reply: false, since: 10, ...barrier });
const names = { 'i-nat': 'Nat', 'acl-1': 'Acl', 'subnet-1': 'Private', 'vpce-1': 'Endpoint' };
const snapshot = (...drops) => ({ kind: 'snapshot', running: [], serviceLog: '', drops, names }) as const;
const SILENT_NAT = drop({ by: 'forwarder', forwarderId: 'i-nat' });

test('a NAT instance is blamed only when nothing else dropped the connection', () => {
  expect(droppedTraffic([snapshot(SILENT_NAT)])).toMatchObject({ cause: 'nat-instance', culprit: { name: 'Nat' } });
  const onward = drop({ by: 'public-address', onBehalfBy: 'i-nat' });
  expect(droppedTraffic([snapshot(onward, SILENT_NAT)])?.message).toMatch(/^Its NAT, Nat, .* has no public address/);
});

test('an ACL is blamed by the entry that denies, or as a whole, and stray UDP is passed over', () => {
  const acl = { by: 'acl', aclId: 'acl-1', subnetId: 'subnet-1', direction: 'ingress', reply: true };
  const stray = drop({ by: 'egress', protocol: 'udp', port: 123 });
  expect(droppedTraffic([snapshot(drop(acl), stray)])).toMatchObject({
    culprit: { id: 'acl-1' },
    message: expect.stringMatching(/Acl, of Private, has no inbound rule that allows the replies .* stateless/),
  });
  expect(droppedTraffic([snapshot(drop({ ...acl, rule: 90 }))])?.culprit?.id).toBe('acl-1|ingress|90');
});

test('a drop is described as it was before the rollback', () => {
  const route = drop({ by: 'route', subnetId: 'subnet-1', routeTableId: 'rtb-main' });
  expect(droppedTraffic([snapshot({ ...route, unusedEndpointId: 'vpce-1' }), snapshot(route)])).toMatchObject({
    culprit: { name: 'Private' },
    message: expect.stringContaining('does not lead to Endpoint'),
  });
});

test('a drop counts from its rules until those that let it through', () => {
  const ended = drop({ by: 'egress', until: 20 });
  expect([5, 15, 20, undefined].map((time) => isInForce(ended, time))).toEqual([false, true, false, false]);
  expect(isInForce(SILENT_NAT)).toBe(true);
});
