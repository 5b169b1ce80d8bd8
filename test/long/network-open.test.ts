import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { execIn } from '../../src/compute/docker/exec.ts';
import { groupOf, guestPlan, networkPlan, tcp } from '../support/network-plans.ts';
import { NetworkWorld, PATIENTLY } from '../support/network-world.ts';

// The router is kept off the engine's network and wired to a mock internet instead, so nothing leaves this machine.
vi.mock(import('../../src/compute/networks/router-container.ts'), async (importOriginal) => {
  const original = await importOriginal();
  return {
    ...original,
    ensureRouter: (containers, spec) => original.ensureRouter(containers, { ...spec, online: false }),
  };
});
vi.mock(import('../../src/lib/addresses.ts'), async (importOriginal) => ({
  ...(await importOriginal()),
  hostAddresses: () => ['192.0.2.99'],
}));

/** A web server on all its addresses, and a resolver that gives 192.0.2.10 for any name. */
const SERVERS = `
const answer = (query) => {
  const question = query.subarray(12, query.indexOf(0, 12) + 5);
  return Buffer.from([query[0], query[1], 0x81, 0x80, 0, 1, 0, 1, 0, 0, 0, 0, ...question, 0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 9, 0, 4, 192, 0, 2, 10]);
};
const udp = require('dgram').createSocket('udp4', (query, from) => udp.send(answer(query), from.port, from.address));
udp.bind(53);
require('net').createServer((socket) => socket.once('data', (query) => {
  const reply = answer(query.subarray(2));
  socket.end(Buffer.from([0, reply.length, ...reply]));
})).listen(53);
require('http').createServer((request, response) => response.end('the internet sees ' + request.socket.remoteAddress))
  .listen(80, '0.0.0.0', () => console.log('ready'));`;

/** The engine's network is the guest's own subnet, as it can be with rootless engines. */
const WIRING = `set -e
ip netns add internet
ip link add eth0 up type veth peer name eth0 netns internet
ip address add 10.0.2.100/24 dev eth0
ip -n internet link set eth0 up
ip -n internet address add 10.0.2.1/24 dev eth0
for address in 192.0.2.10 192.0.2.99 192.168.7.7 169.254.7.7 172.17.0.1 127.64.0.9; do ip -n internet address add $address dev eth0; done
nsenter --net=/run/netns/internet sh -c 'echo 1 >/proc/sys/net/ipv4/conf/all/route_localnet'
ip route add default via 10.0.2.1
echo 'nameserver 10.0.2.1' >/etc/resolv.conf
exec nsenter --net=/run/netns/internet /opt/stackyard/bin/node -e "$0"`;

const world = new NetworkWorld();
const plan = networkPlan('vpc-open', [guestPlan('guest', '10.0.2.10')]);

async function inRouter(command: string[], read: (stdout: NodeJS.ReadableStream) => Promise<unknown>) {
  return world.withContainers(async (containers) => {
    const running = await execIn(containers.runtime, containers.nameOf('vpc-open'), { command });
    return read(running.stdout).finally(() => running.detach());
  });
}

beforeAll(async () => {
  await world.open('open');
  await world.compute.networks.apply(plan);
  await inRouter(['sh', '-c', WIRING, SERVERS], (stdout) => once(stdout, 'readable'));
  await world.start('vpc-open', 'guest');
});
afterAll(() => world.dispose());

test("real names resolve, and the internet is reached through the router's address", async () => {
  expect(await world.curl('guest', 'http://www.example.org')).toBe('the internet sees 10.0.2.100');
  expect(await world.sh('guest', 'RES_OPTIONS=use-vc getent hosts www.example.org')).toMatch(/^192\.0\.2\.10 /);
  expect(world.blocked).toEqual([]);
});

// The mock answers on the last four too: the host's address, the engine's gateway, the public block and loopback.
const NOT_THE_INTERNET = ['192.168.7.7', '169.254.7.7', '192.0.2.99', '172.17.0.1', '127.64.0.9', '127.0.0.1'];

test.each(NOT_THE_INTERNET)('%s is not the internet', async (address) => {
  expect(await world.curl('guest', address)).toBe('refused');
});

test("the engine's network cannot be reached, nor reach in", async () => {
  const open = structuredClone(plan);
  groupOf(open, 'guest').ingress = [tcp(22)];
  await world.compute.networks.apply(open);
  await expect.poll(() => world.sh('guest', 'head -c 3 </dev/tcp/10.0.2.10/22'), PATIENTLY).toBe('SSH');
  expect(await world.knock('guest', '10.0.2.1')).toBe('dropped');
  const knock = `ip route add 10.0.2.10 via 10.0.2.100; timeout 0.7 bash -c '</dev/tcp/10.0.2.10/22'; echo $?`;
  expect(await inRouter(['nsenter', '--net=/run/netns/internet', 'sh', '-c', knock], text)).toBe('124\n');
});

test('egress rules and routes hold for the internet too', async () => {
  const httpsOnly = structuredClone(plan);
  groupOf(httpsOnly, 'guest').egress = [tcp(443)];
  await world.compute.networks.apply(httpsOnly);
  expect(await world.knock('guest', '192.0.2.10')).toBe('dropped');
  await world.compute.networks.apply({ ...plan, subnets: plan.subnets.map((subnet) => ({ ...subnet, routes: [] })) });
  expect(await world.knock('guest', '192.0.2.10')).toBe('dropped');
});
