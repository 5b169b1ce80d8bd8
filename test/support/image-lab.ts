import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json, text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

import { openCompute } from '../../src/compute/container-compute.ts';
import { Egress } from '../../src/egress/egress.ts';
import { Home } from '../../src/lib/home.ts';
import { GUEST_EVENTS_PATH } from '../../src/protocol/guest/guest-events.ts';
import { networkPlan, subnetPlan, THROUGH_NAT } from './network-plans.ts';

export const { cacheFolder } = new Home();

const ANYWHERE = [{ protocol: -1, from: -1, to: -1, peer: { cidr: '0.0.0.0/0' } }];

/** Real guests behind a real router, with package sources but no stacks. AWS's hosts answer `{}` to everything. */
export async function openImageLab() {
  const homeFolder = mkdtempSync(join(tmpdir(), 'stackyard-lab-'));
  const events = new Map();
  const log = () => {};
  const packageSources = () => compute.packageSources();
  const egress = new Egress({ mode: 'packages', mirrors: [], cacheFolder, packageSources, log });
  const compute = await openCompute({
    serverId: randomBytes(4).toString('hex'),
    homeFolder,
    cacheFolder,
    egress: 'packages',
    log,
    answersHost: (host) => egress.answersHost(host),
    async handleGuestRequest(request) {
      if (request.headers.host.endsWith('.amazonaws.com')) {
        return (await egress.fromInstallers(request)) ?? { status: 200, body: '{}' };
      }
      if (request.url !== GUEST_EVENTS_PATH) return egress.handle(request);
      events.get(request.instanceId).push(...(await json(request.body)));
      return { status: 204 };
    },
  });
  const plan = networkPlan('vpc-lab', []);
  plan.subnets.push(subnetPlan('10.0.0.0/24', THROUGH_NAT));
  plan.securityGroups.push({ id: 'sg-open', ingress: ANYWHERE, egress: ANYWHERE });

  /** Takes a request for an image, or a prepared image. Resolves when cloud-init has finished. */
  async function boot(request, { userData = '', publicKey = '' } = {}) {
    const image = request.reference ? request : await compute.images.prepare(request, log);
    const guest = guestPlan(plan.guests.length + 10, userData, publicKey);
    const { instanceId } = guest;
    events.set(instanceId, []);
    plan.guests.push(guest);
    await compute.networks.apply(structuredClone(plan));
    await compute.machines.start({ instanceId, vpcId: plan.vpcId, hostname: guest.dnsNames[0].split('.')[0], image });

    const ends = () => events.get(instanceId).filter(({ state }) => state === 'finished');
    const booted = (times) => until(() => ends().length >= times);
    await booted(1);

    async function run(script) {
      const { stdin, stdout, stderr, exitCode } = await compute.machines.exec(instanceId, {
        command: ['bash', '-ec', script],
      });
      stdin.end();
      const [out, err] = await Promise.all([text(stdout), text(stderr)]);
      return { status: await exitCode, stdout: out, stderr: err };
    }
    /** The output of a script that must succeed. */
    async function sh(script) {
      const { status, stdout, stderr } = await run(script);
      if (status !== 0) throw new Error(`${script}\nended with ${status}:\n${stdout}${stderr}`);
      return stdout.trim();
    }
    return { instanceId, image, events: events.get(instanceId), booted, run, sh };
  }

  async function close() {
    await compute.removeAll();
    await compute.close();
    rmSync(homeFolder, { recursive: true });
  }

  return { compute, boot, close };
}

function guestPlan(number, userData, publicKey) {
  const instanceId = `i-000000${number}`;
  const name = `ip-10-0-0-${number}.ec2.internal`;
  return {
    instanceId,
    address: `10.0.0.${number}`,
    mac: `02:00:00:00:00:${number}`,
    subnetCidr: '10.0.0.0/24',
    dnsNames: [name],
    securityGroupIds: ['sg-open'],
    imds: {
      enabled: true,
      tokensRequired: true,
      userDataBase64: Buffer.from(userData).toString('base64'),
      entries: {
        'meta-data/instance-id': instanceId,
        'meta-data/local-hostname': name,
        'dynamic/instance-identity/document': JSON.stringify({ instanceId }),
        ...(publicKey && { 'meta-data/public-keys/': '0=key', 'meta-data/public-keys/0/openssh-key': publicKey }),
      },
    },
  };
}

async function until(condition) {
  for (const deadline = Date.now() + 120_000; !condition(); await sleep(20)) {
    if (Date.now() > deadline) throw new Error('cloud-init did not finish');
  }
}
