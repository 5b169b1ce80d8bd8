import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { statSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { execIn } from '../../src/compute/docker/exec.ts';
import { S3_ADDRESS, VISITOR_ADDRESS } from '../../src/lib/addresses.ts';
import type { NetworkPlan } from '../../src/protocol/router/network-plan.ts';
import { killOnce } from '../support/engine.ts';
import {
  ALL_TRAFFIC,
  ANYWHERE,
  groupOf,
  guestPlan,
  networkPlan,
  publicAddress,
  tcp,
} from '../support/network-plans.ts';
import { NetworkWorld, PATIENTLY, visit } from '../support/network-world.ts';

const world = new NetworkWorld();
const API = 'https://cloudformation.us-east-1.amazonaws.com';
const [WEB, APP, TWIN] = [publicAddress(), publicAddress(), publicAddress()];
const main = networkPlan('vpc-main', [
  guestPlan('web', '10.0.1.10', { publicAddress: WEB }),
  guestPlan('app', '10.0.1.11', { publicAddress: APP }),
]);
// The same range, and the same address as `web`.
const other = networkPlan('vpc-other', [guestPlan('twin', '10.0.1.10', { publicAddress: TWIN })]);
groupOf(main, 'web').ingress = [tcp(8080)];
groupOf(other, 'twin').ingress = [tcp(8080)];
const mirrors = ['https://files.example.org/a.txt', 'https://files.example.org:8443/a.txt'].map((url) => ({
  url,
  path: join(world.folder, 'a.txt'),
}));
const defaultApi = world.api;

async function change(edit: (plan: NetworkPlan) => unknown) {
  const plan = structuredClone(main);
  edit(plan);
  await world.compute.networks.apply(plan);
}

beforeAll(async () => {
  writeFileSync(mirrors[0].path, 'mirrored');
  await world.open('packages', mirrors);
  await Promise.all([world.boot(main), world.boot(other)]);
});
afterEach(async () => {
  world.api = defaultApi;
  await world.compute.networks.apply(main);
});
afterAll(() => world.dispose());

describe('what a guest finds', () => {
  test('its address, its own metadata, and names', async () => {
    expect(await world.sh('web', 'ip -4 -br address show eth0; ip route')).toMatch(
      /10\.0\.1\.10\/24[^]*via 10\.0\.1\.1 /,
    );
    expect(await world.curl('web', '169.254.169.254/latest/meta-data/instance-id')).toBe('web');
    expect(await world.curl('twin', 'instance-data/latest/meta-data/instance-id')).toBe('twin');
    expect(await world.sh('web', 'getent hosts ip-10-0-1-11 10.0.1.11')).toMatch(
      /^10\.0\.1\.11 +ip-10-0-1-11\.ec2\.internal\n10\.0\.1\.11 +ip-10-0-1-11\.ec2\.internal$/,
    );
  });

  test("the resolver at the VPC's base plus two, over UDP and TCP", async () => {
    const lookUp = `echo 'nameserver 10.0.0.2' >/etc/resolv.conf
      for options in '' use-vc; do RES_OPTIONS=$options getent hosts ip-10-0-1-10.ec2.internal | cut -d' ' -f1; done`;
    expect(await world.sh('twin', lookUp)).toBe('10.0.1.10\n10.0.1.10');
  });

  test("AWS's endpoints, with a trusted certificate and the identity of its link", async () => {
    expect(await world.curl('app', `--path-as-is -d hello '${API}/a/../b%2F?x=1'`)).toBe(
      `app POST ${API}/a/../b%2F?x=1 hello`,
    );
    expect(await world.curl('app', 'http://a.b.s3.amazonaws.com/k')).toBe('app GET http://a.b.s3.amazonaws.com/k');
    expect(await world.curl('app', `-H 'Host: 169.254.169.254' ${API}`)).toContain('does not serve');
    expect(statSync(join(world.folder, 'authority/key.pem')).mode & 0o077).toBe(0);
  });

  test('mirrors, by either scheme and on any port', async () => {
    for (const origin of ['http://files.example.org', 'https://files.example.org', 'https://files.example.org:8443']) {
      expect(await world.curl('app', `${origin}/a.txt`)).toBe('mirrored');
    }
    expect(await world.curl('app', 'https://files.example.org/b')).toContain(
      '--mirror https://files.example.org/b=FILE',
    );
  });

  test('no other host, and is told so at once', async () => {
    expect(await world.curl('app', 'https://elsewhere.example.org/')).toBe('no such host');
    expect(world.blocked).toContainEqual({ instanceId: 'app', host: 'elsewhere.example.org' });
    expect(await world.curl('app', 'http://192.0.2.1/')).toBe('refused');
    expect(new Set(world.blocked.map(({ host }) => host))).toEqual(new Set(['elsewhere.example.org']));
  });

  test('packages', async () => {
    const script =
      'apt-get -qq update && cd /tmp && apt-get -qq download hello 2>/dev/null && dpkg-deb -f hello_*.deb Package';
    expect(await world.sh('app', script)).toBe('hello');
  });
});

describe('security groups and routes', () => {
  test('admit by port, range and group, and change live', async () => {
    expect(await world.curl('app', '10.0.1.10:8080')).toBe('web sees 10.0.1.11');
    expect(await world.knock('app', '10.0.1.10:80')).toBe('dropped');
    await change((plan) => {
      groupOf(plan, 'web').ingress = [
        tcp(80, { groupId: 'sg-app' }),
        tcp(8080, { groupId: 'sg-web' }),
        tcp(9090, { cidr: '10.0.2.0/24' }),
      ];
    });
    expect(await world.curl('app', '10.0.1.10:80')).toBe('web sees 10.0.1.11');
    expect(await world.knock('app', '10.0.1.10:8080')).toBe('dropped');
    expect(await world.knock('app', '10.0.1.10:9090')).toBe('dropped');
  });

  test('admit ICMP by type, and UDP apart from TCP', async () => {
    const ping = String.raw`import socket; s = socket.socket(2, 3, 1); s.settimeout(%s)
s.sendto(b"\x08\0\xf7\xff\0\0\0\0", ("10.0.1.10", 0)); print("type", s.recv(99)[20])`;
    const icmp = (type: number, code: number) => ({ protocol: 1, from: type, to: code, peer: ANYWHERE });
    await change((plan) => (groupOf(plan, 'web').ingress = [icmp(3, 4), { ...tcp(8080), protocol: 17 }]));
    expect(await world.sh('app', `python3 -c '${ping.replace('%s', '0.7')}'`)).toContain('timed out');
    expect(await world.knock('app', '10.0.1.10:8080')).toBe('dropped');
    await change((plan) => (groupOf(plan, 'web').ingress = [icmp(8, -1)]));
    expect(await world.sh('app', `python3 -c '${ping.replace('%s', 'None')}'`)).toBe('type 0');
  });

  test('with no rule out, only replies, DNS and metadata leave', async () => {
    await change((plan) => {
      groupOf(plan, 'web').egress = [];
      groupOf(plan, 'app').ingress = [ALL_TRAFFIC];
    });
    expect(await world.knock('web', API)).toBe('dropped');
    expect(await world.knock('web', '10.0.1.11:8080')).toBe('dropped');
    expect(await world.curl('web', 'instance-data/latest/meta-data/instance-id')).toBe('web');
    expect(await world.curl('app', '10.0.1.10:8080')).toBe('web sees 10.0.1.11');

    await change((plan) => (groupOf(plan, 'web').egress = [tcp(443)]));
    expect(await world.curl('web', API)).toBe(`web GET ${API}/`);
    expect(await world.knock('web', 'http://files.example.org/a.txt')).toBe('dropped');
  });

  test('an address that is not its own gets a guest nowhere', async () => {
    await change((plan) => {
      plan.guests.push(guestPlan('absent', '10.0.1.12', { securityGroupIds: ['sg-app'] }));
      groupOf(plan, 'web').ingress = [ALL_TRAFFIC];
    });
    const listen = `import socket; s = socket.socket(2, 2); s.bind(("", 5000)); print("ready", flush=True); print(s.recvfrom(9)[1][0])`;
    const { stdout } = await world.compute.machines.exec('web', { command: ['python3', '-c', listen] });
    await once(stdout, 'readable');
    const send = `import socket
for source in "10.0.1.12", "10.0.1.11": s = socket.socket(2, 2); s.bind((source, 0)); s.sendto(b"x", ("10.0.1.10", 5000))`;
    await world.sh(
      'app',
      `ip address add 10.0.1.12 dev lo; python3 -c '${send}'; ip address delete 10.0.1.12/32 dev lo`,
    );
    expect(String(await buffer(stdout))).toBe('ready\n10.0.1.11\n');
  });

  test('with no route out, a guest reaches its VPC and its endpoints only', async () => {
    const toS3 = { destination: `${S3_ADDRESS}/32`, target: { kind: 'endpoint', id: 'vpce-1' } } as const;
    await change((plan) => (plan.subnets[0].routes[1] = toS3));
    expect(await world.curl('app', 'https://b.s3.us-east-1.amazonaws.com')).toContain('app GET');
    expect(await world.curl('app', '10.0.1.10:8080')).toBe('web sees 10.0.1.11');
    expect(await world.knock('app', API)).toBe('dropped');
    expect(await world.knock('app', 'https://files.example.org/a.txt')).toBe('dropped');
    expect(await world.knock('app', `${WEB}:8080`)).toBe('dropped');
  });

  test('VPCs with one range do not meet', async () => {
    await change((plan) => (groupOf(plan, 'app').ingress = [ALL_TRAFFIC]));
    expect(await world.knock('twin', '10.0.1.11:8080')).toBe('dropped');
  });
});

describe('public addresses', () => {
  test('an open port answers on the host, and a closed one is closed', async () => {
    expect(await visit(WEB, 8080)).toBe(`web sees ${VISITOR_ADDRESS}`);
    expect(await visit(TWIN, 8080)).toBe(`twin sees ${VISITOR_ADDRESS}`);
    expect(await world.compute.networks.hostEndpoint(WEB, 8080)).toEqual({ host: WEB, port: 8080 });
    expect(await visit(WEB, 9090)).toBe('ECONNREFUSED');

    await change((plan) => (groupOf(plan, 'web').ingress = [tcp(8080, { cidr: '203.0.113.0/24' }), tcp(8081)]));
    expect(await visit(WEB, 8080)).toBe('ECONNREFUSED');
    expect(await world.compute.networks.hostEndpoint(WEB, 8080)).toBeUndefined();
    expect(await visit(WEB, 8081)).toBe('ECONNRESET');
  });

  test('in a wide range, the ports that the guest listens on answer', async () => {
    await change((plan) => (groupOf(plan, 'web').ingress = [ALL_TRAFFIC]));
    await expect.poll(() => visit(WEB, 9090), PATIENTLY).toBe(`web sees ${VISITOR_ADDRESS}`);
    expect(await visit(WEB, 9091)).toBe('ECONNREFUSED');
  });

  test('a port that the host has taken is forwarded', async () => {
    const taken = createServer().listen(9090, WEB);
    await once(taken, 'listening');
    await change((plan) => groupOf(plan, 'web').ingress.push(tcp(9090)));
    const { host, port } = (await world.compute.networks.hostEndpoint(WEB, 9090))!;
    taken.close();
    expect(host).toBe('127.0.0.1');
    expect(await visit(host, port)).toBe(`web sees ${VISITOR_ADDRESS}`);
  });

  test('bytes pass whole in both directions, and each ends on its own', async () => {
    await change((plan) => groupOf(plan, 'web').ingress.push(tcp(7000)));
    const sent = randomBytes(8_000_000);
    expect((await buffer(connect(7000, WEB).end(sent))).equals(sent)).toBe(true);
  });

  test('guests reach them from their own, a neighbour and another VPC', async () => {
    expect(await world.curl('web', `${WEB}:8080`)).toBe(`web sees ${WEB}`);
    expect(await world.curl('app', `${WEB}:8080`)).toBe(`web sees ${APP}`);
    await expect.poll(() => world.curl('app', `${TWIN}:8080`), PATIENTLY).toBe(`twin sees ${VISITOR_ADDRESS}`);
    expect(await world.curl('app', `${TWIN}:9090`)).toBe('refused');
    await change((plan) => (groupOf(plan, 'web').ingress = [tcp(8080, { groupId: 'sg-app' })]));
    expect(await world.knock('app', `${WEB}:8080`)).toBe('dropped');
  });
});

describe('the tunnel', () => {
  test('carries a large upload whole, and survives an answer that ignores one', async () => {
    world.api = async ({ url, body }) => ({
      status: 200,
      body:
        url === '/ignore'
          ? 'ignored'
          : createHash('md5')
              .update(await buffer(body))
              .digest('hex'),
    });
    const sum = await world.sh('app', 'head -c 20M /dev/urandom >/tmp/big; md5sum </tmp/big | cut -c-32');
    expect(await world.curl('app', `-T /tmp/big ${API}/ignore -T /tmp/big ${API}/sum`)).toBe(`ignored${sum}`);
  });

  test('a body that breaks off never looks whole, in either direction', async () => {
    async function* breaking() {
      yield 'half';
      throw new Error('the disk failed');
    }
    world.api = async () => ({ status: 200, body: Readable.from(breaking()) });
    expect(await world.curl('app', `-o /dev/null ${API}`)).toBe('broken');

    let outcome: unknown;
    world.api = async ({ body, closed }) => {
      outcome = 'begun';
      outcome = await buffer(body).then(String, () => ({ aborted: closed.aborted }));
      return { status: 200 };
    };
    const upload = String.raw`PUT / HTTP/1.1\r\nHost: s3.amazonaws.com\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n`;
    const command = ['bash', '-c', `{ printf '${upload}'; read; } >/dev/tcp/s3.amazonaws.com/80`];
    const sender = await world.compute.machines.exec('app', { command });
    await expect.poll(() => outcome, PATIENTLY).toBe('begun');
    sender.stdin.end();
    await expect.poll(() => outcome, PATIENTLY).toEqual({ aborted: true });
  });

  test('a signal arrives beside 100 stalled downloads, whose buffers are bounded', async () => {
    const chunk = Buffer.alloc(65_536);
    const downloads: Readable[] = [];
    let produced = 0;
    const read = function (this: Readable) {
      produced += chunk.length;
      this.push(chunk);
    };
    world.api = async (request) => {
      if (request.url !== '/endless') return defaultApi(request);
      downloads.push(new Readable({ read }));
      return { status: 200, body: downloads.at(-1) };
    };
    const stall = String.raw`for i in {1..100}; do
      exec {s}<>/dev/tcp/s3.amazonaws.com/80; printf 'GET /endless HTTP/1.1\r\nHost: s3.amazonaws.com\r\n\r\n' >&$s
    done; read`;
    const staller = await world.compute.machines.exec('app', { command: ['bash', '-c', stall] });
    await expect.poll(() => downloads.length, PATIENTLY).toBe(100);
    expect(await world.curl('app', `-d signal ${API}`)).toBe(`app POST ${API}/ signal`);

    let before = -1;
    await expect.poll(() => before === (before = produced), PATIENTLY).toBe(true);
    expect(await world.curl('app', `-d signal ${API}`)).toBe(`app POST ${API}/ signal`);
    staller.stdin.end();
    await expect.poll(() => downloads.every((download) => download.destroyed), PATIENTLY).toBe(true);
  });
});

describe('recovery', () => {
  const bootOf = (id: string) => world.sh(id, "cut -d' ' -f22 /proc/1/stat");
  const served = () => expect.poll(() => visit(WEB, 8080), PATIENTLY).toBe(`web sees ${VISITOR_ADDRESS}`);

  test('a guest that reboots comes back unseen, and one that powers off is reported', async () => {
    const first = await bootOf('web');
    await world.sh('web', 'systemctl --no-block reboot');
    await expect.poll(() => bootOf('web'), PATIENTLY).toSatisfy((boot) => /^\d+$/.test(boot) && boot !== first);
    await served();
    expect(world.halted).toEqual([]);

    await world.sh('twin', 'systemctl --no-block poweroff');
    await expect.poll(() => world.halted, PATIENTLY).toEqual(['twin']);
  });

  test('a stopped guest keeps its disk, and reboots when asked', async () => {
    await world.compute.machines.stop('web');
    await world.compute.machines.stop('web');
    expect(await visit(WEB, 8080)).toBe('ECONNRESET');
    await Promise.all([world.start('vpc-main', 'web'), world.start('vpc-main', 'web')]);
    const first = await bootOf('web');
    await world.compute.machines.reboot('web');
    expect(await bootOf('web')).not.toBe(first);
    await served();
    expect(world.halted).not.toContain('web');
  });

  test('a killed router is replaced', async () => {
    await world.withContainers((containers) => killOnce(containers.get('vpc-main')));
    await expect.poll(() => world.curl('app', `-m 10 ${API}`), PATIENTLY).toBe(`app GET ${API}/`);
    await served();
  });

  test('guests run on while the server is away, and the next server adopts them', async () => {
    const boot = await bootOf('app');
    await world.compute.close();
    const unseen = 'https://cloudformation.ap-south-2.amazonaws.com';
    const script = `systemd-run -q curl -s -o /run/held ${unseen}
      curl -s instance-data/latest/meta-data/instance-id ${API} 10.0.1.10:8080 -w ' %{http_code};'`;
    const meanwhile = await world.withContainers(async (containers) => {
      const { stdout } = await execIn(containers.runtime, containers.nameOf('app'), { command: ['sh', '-c', script] });
      return String(await buffer(stdout));
    });
    expect(meanwhile).toBe('app 200;The Stackyard server is not running.\n 503;web sees 10.0.1.11 200;');

    await world.open('none', mirrors);
    world.compute.adopt({ guests: [{ id: 'web' }, { id: 'app' }], vpcIds: ['vpc-main'] });
    await expect.poll(() => world.curl('app', API), PATIENTLY).toBe(`app GET ${API}/`);
    // The router had no certificate for this host, and held the handshake.
    await expect.poll(() => world.sh('app', 'cat /run/held'), PATIENTLY).toBe(`app GET ${unseen}/`);
    await world.compute.networks.apply(main);
    await world.start('vpc-main', 'app');
    await served();
    expect(await bootOf('app')).toBe(boot);
  });

  test('with egress none, cached packages install and others do not', async () => {
    const download = (name: string) => world.sh('app', `cd $(mktemp -d); apt-get -qq download ${name}; ls`);
    expect(await download('hello')).toMatch(/^hello_.*\.deb$/m);
    expect(await download('sl')).toContain('403');
  });

  test('removal leaves nothing behind', async () => {
    const remaining = () => world.withContainers(async (containers) => (await containers.list()).length);
    await world.compute.machines.remove('twin');
    await world.compute.networks.remove('vpc-other');
    expect(await remaining()).toBe(3);
    for (const id of ['web', 'app', 'app', 'never']) await world.compute.machines.remove(id);
    for (const id of ['vpc-main', 'vpc-main', 'vpc-never']) await world.compute.networks.remove(id);
    expect(await remaining()).toBe(0);
    expect(await visit(WEB, 8080)).toBe('ECONNREFUSED');
    expect(world.log.filter((line) => /^(Could not|Cannot)/.test(line))).toEqual([]);
  });
});
