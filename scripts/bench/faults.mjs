// From a fault until a guest's page is served again, against the first deployment of that page.
import { setTimeout } from 'node:timers/promises';
import { IMAGE, POLL_MS } from './support/guest-stacks.mjs';
import { inTurns, timed } from './support/measure.mjs';
import { loadProduct } from './support/product.mjs';
import { call, createStack, scratchHome } from './support/server.mjs';

const ROUNDS = 3;
const TIMEOUT_MS = 120_000;

const USER_DATA = String.raw`#!/bin/bash
printf '[Service]\nExecStart=python3 -m http.server -d /srv 80\n[Install]\nWantedBy=multi-user.target\n' >/etc/systemd/system/web.service
systemctl enable --now web`;
const TEMPLATE = JSON.stringify({
  Resources: {
    Open: {
      Type: 'AWS::EC2::SecurityGroup',
      Properties: {
        GroupDescription: 'Web',
        SecurityGroupIngress: [{ IpProtocol: 'tcp', FromPort: 80, ToPort: 80, CidrIp: '0.0.0.0/0' }],
      },
    },
    Box: {
      Type: 'AWS::EC2::Instance',
      Properties: { ImageId: IMAGE, SecurityGroups: [{ Ref: 'Open' }], UserData: { 'Fn::Base64': USER_DATA } },
    },
  },
  Outputs: { Facts: { Value: { 'Fn::Sub': '${Box} ${Box.VpcId} ${Box.PublicIp}' } } },
});

async function served(address) {
  for (const deadline = Date.now() + TIMEOUT_MS; Date.now() < deadline; await setTimeout(POLL_MS)) {
    const response = await fetch(`http://${address}/`, { signal: AbortSignal.timeout(500) }).catch(() => {});
    if (response?.ok) return response.text();
  }
  throw new Error(`${address} does not serve.`);
}

export default async function benchFaults() {
  const engine = await (await loadProduct()).faultyEngine();
  const home = scratchHome();
  home.env.DOCKER_HOST = engine.address;
  let port, guest, router, address;

  async function deploy() {
    await createStack(port, 'web', TEMPLATE, POLL_MS);
    const described = await call(port, 'DescribeStacks', { StackName: 'web' });
    [guest, router, address] = /<OutputValue>(.*?)</.exec(described)[1].split(' ');
    await served(address);
  }
  /** The clock starts when the cure does, or with no cure when the fault has happened. */
  const recovery = (fault, cure) => async () => {
    await fault();
    return timed(async () => {
      await cure?.();
      await served(address);
    });
  };
  const faults = {
    'A killed guest': recovery(() => engine.kill(guest)),
    'A killed router': recovery(() => engine.kill(router)),
    "The engine's API, back after a second": recovery(() => setTimeout(1000, engine.goAway()), engine.comeBack),
    'A restarted engine': recovery(() => engine.goDown('stop'), engine.comeBack),
  };

  try {
    port = await home.serve();
    const { baseline, ...times } = await inTurns(ROUNDS, {
      async baseline(round) {
        if (round > 0) await home.cli('down', 'web');
        return timed(deploy);
      },
      ...faults,
    });
    return Object.entries(times).map(([fault, ours]) => ({
      name: `${fault}: until the page is served, against its first deployment`,
      ours,
      baseline,
      unit: 'ms',
    }));
  } finally {
    await home.dispose();
    await engine.dispose();
  }
}
