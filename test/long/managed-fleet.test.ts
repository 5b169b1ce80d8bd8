import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { example } from '../support/examples.ts';
import { lineOf } from '../support/managed-templates.ts';
import { startStackyard, until } from '../support/stackyard.ts';

const TEMPLATE = readFileSync(example('managed-fleet/template.yaml'), 'utf8');
const WITHOUT_PERMISSION = TEMPLATE.replace(/.*AmazonSSMManagedInstanceCore\n/, '');
const WITHOUT_ENDPOINT = TEMPLATE.replace(/ {2}SsmEndpoint:\n( {4}.*\n)+/, '');

let [yard, url] = [];
beforeAll(async () => {
  yard = await startStackyard();
});
afterAll(() => yard.dispose());

const up = (text) => yard.up(yard.write('fleet.yaml', text));
const page = async () => {
  const response = await fetch(url);
  return `${response.status} ${await response.text()}`;
};

test('without the endpoint, the launch hook is not waited out, and up names the missing way', async () => {
  expect(await up(WITHOUT_ENDPOINT)).toMatchObject({
    status: 'ROLLBACK_COMPLETE',
    diagnosis: [
      {
        resource: 'Servers',
        cause: 'not-managed',
        line: lineOf(WITHOUT_ENDPOINT, '  PrivateRoutes:'),
        message: expect.stringMatching(/cannot reach ssm\.us-east-1\.amazonaws\.com.*interface endpoints/),
      },
    ],
  });
});

test('the association installs the app, which answers through CloudFront and ships its log', async () => {
  const outcome = await up(TEMPLATE);
  expect(outcome, outcome.stderr).toMatchObject({ code: 0 });
  url = outcome.urls.Url;
  expect(await page()).toMatch(/^200 Hello from i-/);
  await until(async () =>
    expect((await yard.aws('logs', 'tail', '/fleet/app')).stdout).toContain('"GET / HTTP/1.1" 200'),
  );
});

test('an instance refresh replaces both servers, and fails no request', async () => {
  const scaling = new AutoScaling(yard.settings());
  const group = { AutoScalingGroupName: 'fleet' };
  await scaling.startInstanceRefresh(group);
  const answers = new Set();
  const status = async () => (await scaling.describeInstanceRefreshes(group)).InstanceRefreshes[0].Status;
  while (/Pending|InProgress/.test(await status())) {
    answers.add(await page());
    await sleep(50);
  }
  answers.add(await page()).add(await page());
  expect(await status()).toBe('Successful');
  expect([...answers]).toEqual(Array(4).fill(expect.stringMatching(/^200 Hello from i-/)));
});

test("an update that takes away the role's permission fails up, which names it", async () => {
  expect(await up(WITHOUT_PERMISSION)).toMatchObject({
    code: 1,
    diagnosis: [
      {
        cause: 'not-managed',
        line: lineOf(WITHOUT_PERMISSION, '  Role:'),
        message: expect.stringContaining('does not allow ssm:UpdateInstanceInformation'),
      },
    ],
  });
});
