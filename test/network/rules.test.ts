import { describe, expect, test } from 'vitest';
import { listenOnHost } from '../../src/compute/networks/host-listener.ts';
import { openRanges, portsToListenOn } from '../../src/compute/networks/open-ports.ts';
import { VISITOR_ADDRESS, WEB_ADDRESS } from '../../src/lib/addresses.ts';
import { isInRegion, serviceOfHost } from '../../src/lib/aws-hosts.ts';
import type { FirewallRule } from '../../src/protocol/router/network-plan.ts';
import { firewallRules } from '../../src/router/firewall.ts';
import { resolveName } from '../../src/router/names.ts';
import { serve } from '../support/network-http.ts';
import { ALL_TRAFFIC, ANYWHERE, groupOf, guestPlan, networkPlan, tcp } from '../support/network-plans.ts';

function planWith(...ingress: FirewallRule[]) {
  const plan = networkPlan('vpc', [guestPlan('a', '10.0.1.10')]);
  groupOf(plan, 'a').ingress = ingress;
  return plan;
}

test.each([
  ['cloudformation.us-east-1.amazonaws.com:443', 'cloudformation'],
  ['STS.amazonaws.com.', 'sts'],
  ['rds.eu-west-2.amazonaws.com', 'rds'],
  ['ec2.cn-north-1.amazonaws.com.cn', 'ec2'],
  ['s3-us-west-2.amazonaws.com', 's3'],
  ['packages.my.bucket.s3.dualstack.us-east-1.amazonaws.com', 's3'],
  ['vpce-0a1.sqs.us-east-1.vpce.amazonaws.com', 'sqs'],
  ['awscli.amazonaws.com', undefined],
  ['db.abc.us-east-1.rds.amazonaws.com', undefined],
  ['ec2-1-2-3-4.compute-1.amazonaws.com', undefined],
  ['notamazonaws.com', undefined],
  ['s3.amazonaws.com.example.org', undefined],
])('%s is an endpoint of %s', (host, service) => {
  expect(serviceOfHost(host)).toBe(service);
});

test.each([
  ['sqs.eu-west-1.amazonaws.com', 'eu-west-1', true],
  ['sqs.eu-west-2.amazonaws.com', 'eu-west-1', false],
  ['sts.amazonaws.com', 'us-east-1', false],
  ['s3-eu-west-1.amazonaws.com', 'eu-west-1', true],
  ['s3.amazonaws.com', 'us-east-1', true],
  ['s3.amazonaws.com', 'eu-west-1', false],
  ['bucket.s3.amazonaws.com:443', 'eu-west-1', true],
])('a VPC endpoint serves %s from %s: %s', (host, region, served) => {
  expect(isInRegion(host, region)).toBe(served);
});

test.each([
  ['example.org', false, true, { address: WEB_ADDRESS }],
  ['example.org', false, false, 'absent'],
  ['example.org', false, undefined, 'unknown'],
  ['example.org', true, false, 'outside'],
  ['example.org', true, undefined, 'outside'],
  ['example.org', true, 'slow', 'unknown'],
  ['files.internal', false, 'slow', 'unknown'],
  ['sqs.us-east-1.amazonaws.com', false, undefined, { address: WEB_ADDRESS }],
  ['example.org.ec2.internal', true, true, 'absent'],
  ['9.1.0.10.in-addr.arpa', true, false, 'absent'],
  ['1.2.0.192.in-addr.arpa', true, false, 'outside'],
])('%s, with open egress %s and the server saying %s, is %o', async (name, openEgress, served, expected) => {
  const plan = planWith();
  expect(
    await resolveName(name, {
      plan,
      guest: plan.guests[0],
      openEgress,
      packageHosts: [],
      serverAnswers: async () => served,
    }),
  ).toEqual(expected);
});

test("users' text never reaches the ruleset", () => {
  const text = '0.0.0.0/0 accept; flush ruleset';
  const plan = planWith(
    tcp(1, { cidr: text }),
    tcp(2, { groupId: text }),
    tcp(3, { cidr: '::/0' }),
    tcp(4, { cidr: '10.1.2.3/8' }),
  );
  plan.guests[0].securityGroupIds.push(text);
  const rules = firewallRules({ plan }).join('\n');
  expect(rules).not.toMatch(/flush|::/);
  expect(rules).toContain('ip saddr 10.0.0.0/8 meta l4proto 6 th dport >= 4 th dport <= 4 accept');
});

describe('the ports that open on the host', () => {
  const portsOf = (rule: FirewallRule, visitor = VISITOR_ADDRESS) => {
    const plan = planWith(rule);
    return portsToListenOn(openRanges(plan, plan.guests[0], visitor), [22, 5000]);
  };

  test.each([
    [tcp(80, ANYWHERE, 82), [80, 81, 82]],
    [tcp(1024, ANYWHERE, 65_535), [5000]],
    [ALL_TRAFFIC, [22, 5000]],
    [{ ...tcp(53), protocol: 17 }, []],
    [tcp(80, { cidr: '::/0' }), []],
    [tcp(80, { cidr: '10.0.0.0/8' }), []],
    [tcp(80, { groupId: 'sg-a' }), []],
  ])('%j opens %j', (rule, ports) => {
    expect(portsOf(rule)).toEqual(ports);
  });

  test("a rule for one address opens only once that is declared the visitor's", () => {
    const rule = tcp(22, { cidr: '203.0.113.7/32' });
    expect([portsOf(rule), portsOf(rule, '203.0.113.7')]).toEqual([[], [22]]);
  });

  test('a port that is not ours to bind is forwarded from the same port each time', async () => {
    const taken = { address: '127.0.0.1', port: Number(new URL((await serve(() => {})).origin).port) };
    const first = await listenOnHost(taken, () => {});
    first.close();
    const second = await listenOnHost(taken, () => {});
    second.close();
    expect(first.port).not.toBe(taken.port);
    expect(second.port).toBe(first.port);
  });
});
