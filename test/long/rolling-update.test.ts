import { setTimeout as sleep } from 'node:timers/promises';
import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { ElasticLoadBalancing } from '@aws-sdk/client-elastic-load-balancing';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { scaledMs } from '../../src/aws/common/context.ts';
import { installedPath } from '../../src/lib/installed-path.ts';
import { GroupStack } from '../support/group-stack.ts';
import { classicBalancer, oneGroup } from '../support/group-templates.ts';
import { startStackyard } from '../support/stackyard.ts';

const EXAMPLE = installedPath('examples/rolling-update.yaml');
const TIME_SCALE = 10;

let yard;
beforeAll(async () => {
  yard = await startStackyard(`--time-scale=${TIME_SCALE}`);
});
afterAll(() => yard.dispose());

/** Gives the outcome of `work`, and each answer that the URL gave meanwhile. */
async function underRequests(url, work) {
  const answers = new Set();
  const over = new AbortController();
  const client = async () => {
    while (!over.signal.aborted) {
      answers.add(await fetch(url).then(async (reply) => `${reply.status} ${(await reply.text()).trim()}`, String));
      await sleep(20);
    }
  };
  const clients = [client(), client()];
  const outcome = await work().finally(() => over.abort());
  await Promise.all(clients);
  return { outcome, answers };
}

test.concurrent('three servers are replaced without a failed request, and a bad update rolls back without one', async () => {
  const first = await yard.up(EXAMPLE);
  expect(first, first.stderr).toMatchObject({ code: 0 });
  const stack = new GroupStack(yard, 'rolling-update', 'Servers');
  const { ids: old } = await stack.steady(3);

  const good = await underRequests(first.urls.URL, () => yard.up(EXAMPLE, '-p', 'Release=2'));
  expect(good.outcome, good.outcome.stderr).toMatchObject({ code: 0, status: 'UPDATE_COMPLETE' });
  const { ids } = await stack.steady(3, old);
  const pages = (release, servers) => servers.map((id) => `200 Release ${release} on ${id}`);
  expect(good.answers).toEqual(new Set([...pages(1, old), ...pages(2, ids)]));

  const bad = await underRequests(first.urls.URL, () => yard.up(EXAMPLE, '-p', 'Release=3', '-p', 'KeepAlive=Maybe'));
  expect(bad.outcome).toMatchObject({
    status: 'UPDATE_ROLLBACK_COMPLETE',
    diagnosis: [{ resource: 'Servers', message: expect.stringContaining('systemctl enable --now httpd') }],
  });
  expect(bad.answers).toEqual(new Set(pages(2, ids)));
  expect((await stack.steady(3)).ids).toEqual(ids);
});

test.concurrent("an instance that fails its load balancer's check is replaced, and one that is still booting is not", async () => {
  const script = 'until [ -e /run/go ]; do sleep 0.1; done\nsystemd-run --unit web python3 -m http.server 80';
  const properties = {
    MinSize: 1,
    LoadBalancerNames: [{ Ref: 'Front' }],
    HealthCheckType: 'ELB',
    HealthCheckGracePeriod: 300,
  };
  const stack = new GroupStack(yard, 'checked');
  const Web = {
    Type: 'AWS::EC2::SecurityGroup',
    Properties: {
      GroupDescription: 'Web',
      SecurityGroupIngress: [{ IpProtocol: 'tcp', FromPort: 80, ToPort: 80, CidrIp: '0.0.0.0/0' }],
    },
  };
  const template = oneGroup(script, { properties, others: { Front: classicBalancer('checked'), Web } });
  template.Resources.Launch.Properties.LaunchTemplateData.SecurityGroups = [{ Ref: 'Web' }];
  await stack.create(template);
  const { ids, AutoScalingGroupName } = await stack.steady(1);

  // Longer than the scaled grace period.
  await sleep(scaledMs({ timeScale: TIME_SCALE }, 320));
  expect(await yard.sh(ids[0], 'touch /run/go')).toMatchObject({ code: 0 });
  const balancing = new ElasticLoadBalancing(yard.settings());
  await vi.waitFor(
    async () => {
      const { InstanceStates } = await balancing.describeInstanceHealth({ LoadBalancerName: 'checked' });
      expect(InstanceStates).toMatchObject([{ InstanceId: ids[0], State: 'InService' }]);
    },
    { timeout: 120_000, interval: 500 },
  );

  await yard.sh(ids[0], 'systemctl stop web');
  await stack.steady(1, ids);
  const { Activities } = await new AutoScaling(yard.settings()).describeScalingActivities({ AutoScalingGroupName });
  expect(Activities[1].Cause).toContain('an ELB system health check failure');
});
