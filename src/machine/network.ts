import { spawn } from 'node:child_process';
import { createServer, type Server } from 'node:net';
import { type NetworkInterfaceInfo, networkInterfaces } from 'node:os';
import { createInterface } from 'node:readline';
import { DNS_ADDRESS, PUBLIC_RANGE } from '../lib/addresses.ts';
import { IP_BATCH, run } from '../lib/run.ts';
import { Serial } from '../lib/serial.ts';

// This file hands the container's link to the machine. The router sets `eth0` up as for any guest; we note how, and
// make it a port of a bridge.

export const TAP = 'tap0';
/** The machine takes the link's own address, which a bridge would otherwise keep for itself. */
const PORT_MAC = '02:00:00:00:00:02';
const DHCP_ADDRESS = '169.254.169.250';
const MAX_PORTS = 256;

export interface Link extends Pick<NetworkInterfaceInfo, 'address' | 'netmask' | 'mac' | 'cidr'> {
  gateway: string;
}

/** Resolves with the first link. Each later one, from a router that was replaced, is joined as well. */
export async function bridgeLinks(): Promise<Link> {
  await run(IP_BATCH, [
    'link add br0 type bridge mcast_snooping 0',
    `tuntap add ${TAP} mode tap user 0`,
    ...['br0', TAP].map((device) => `link set ${device} addrgenmode none`),
    `link set ${TAP} master br0 up`,
    'link set br0 up',
  ]);
  return new Promise((resolve) => {
    const turns = new Serial();
    const look = (): void =>
      // A link that goes while it is joined is followed by another.
      void turns.run(joinLink).then(
        (link) => link && resolve(link),
        () => {},
      );
    const changes = spawn('ip', ['-4', 'monitor', 'route'], { stdio: ['ignore', 'pipe', 'inherit'] });
    createInterface({ input: changes.stdout }).on('line', (line) => line.startsWith(PUBLIC_RANGE) && look());
    // The route may have come before the monitor listened.
    for (const delay of [0, 100, 1000, 10_000]) setTimeout(look, delay);
  });
}

async function joinLink(): Promise<Link | undefined> {
  // This route is the router's last step.
  const gateway = /via (\S+)/.exec(await run(['ip', 'route', 'show', 'table', 'local', PUBLIC_RANGE]))?.[1];
  const own = networkInterfaces().eth0?.find(({ family }) => family === 'IPv4');
  if (!gateway || !own) return undefined;
  await run(IP_BATCH, [
    'link set eth0 down',
    'address flush dev eth0',
    'link set eth0 addrgenmode none',
    `link set eth0 address ${PORT_MAC} master br0 up`,
  ]);
  return { ...own, gateway };
}

/** Answers a system that asks for its address, as a user's own does. */
export async function serveDhcp(
  { address, netmask, mac, gateway }: Link,
  hostname: string,
  domain: string,
): Promise<void> {
  await run(IP_BATCH, [`address add ${DHCP_ADDRESS}/32 dev br0`, `route add ${address} dev br0`]);
  const options = [`router,${gateway}`, `dns-server,${DNS_ADDRESS}`, `domain-name,${domain}`];
  await run([
    'dnsmasq',
    ...'--conf-file=/dev/null --port=0 --user=root --leasefile-ro --no-ping --dhcp-authoritative'.split(' '),
    `--shared-network=br0,${address}`,
    `--dhcp-range=${address},static,${netmask}`,
    `--dhcp-host=${mac},${address},${hostname},infinite`,
    ...options.map((option) => `--dhcp-option=option:${option}`),
  ]);
}

/** Listens on the ports that the machine does, since the router looks for them in the container. Nobody can connect. */
export function portMirror(): (ports: number[]) => void {
  const servers = new Map<number, Server>();
  return (all) => {
    const ports = all.slice(0, MAX_PORTS);
    for (const [port, server] of servers) if (!ports.includes(port) && servers.delete(port)) server.close();
    for (const port of ports.filter((each) => !servers.has(each))) {
      const server = createServer((socket) => socket.destroy()).on('error', () => {});
      servers.set(port, server.listen(Number(port), '0.0.0.0'));
    }
  };
}
