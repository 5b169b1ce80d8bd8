import { readFileSync, writeFileSync } from 'node:fs';
import { CLOUDFRONT_ADDRESS, DNS_ADDRESS, PUBLIC_RANGE, VPC_ORIGIN_ADDRESS } from '../lib/addresses.ts';
import { METADATA_ADDRESS } from '../lib/aws-hosts.ts';
import { messageOf } from '../lib/host-error.ts';
import { IP_BATCH, run } from '../lib/run.ts';
import type { GuestPlan, NetworkPlan } from '../protocol/router/network-plan.ts';
import type { GuestBoot, LinkErrors } from '../protocol/router/tunnel.ts';
import { ipv4, linkName, reservedAddress, WEB_ADDRESSES } from './addresses.ts';

// This file sets up the router's network namespace, and its link to each guest.

/** The router has one address on every link, so a guest's ARP cache stays right when its router is replaced. */
const ROUTER_MAC = '02:00:00:00:00:01';

/**
 * Prepares the router's own namespace. It takes no address from the VPC's range, which may overlap the container runtime's
 * network: with a default route, proxy ARP answers for a guest's gateway and neighbours alike.
 */
export async function prepareNamespace(): Promise<void> {
  await run(['mount', '-o', 'remount,bind,rw', '/proc/sys']);
  setSysctls('', { ip_forward: 1 });
  setSysctls('conf/all', { rp_filter: 0, send_redirects: 0 });
  const addresses = [DNS_ADDRESS, METADATA_ADDRESS, CLOUDFRONT_ADDRESS, VPC_ORIGIN_ADDRESS, ...WEB_ADDRESSES];
  await run(IP_BATCH, [
    'link set lo up',
    ...addresses.map((address) => `address replace ${address}/32 dev lo`),
    'route replace default dev lo metric 9999',
  ]);
}

/** A veth pair to each running guest, which is routed as a single address. */
export class Links {
  readonly #links = new Map<string, GuestBoot & { address: string }>();

  pidOf(instanceId: string): number | undefined {
    return this.#links.get(instanceId)?.pid;
  }

  /** Cuts off guests that left the plan or moved, and forgets their connections before an address is used again. */
  async keepOnly(guests: GuestPlan[]): Promise<void> {
    const planned = new Map(guests.map((guest) => [guest.instanceId, guest.address]));
    const stale = [...this.#links.values()].filter((link) => planned.get(link.instanceId) !== link.address);
    await Promise.all(
      stale.map(async ({ instanceId, address }) => {
        this.#links.delete(instanceId);
        await deleteDevice('self', linkName(address));
        // conntrack fails when there was nothing to delete.
        await Promise.allSettled(['--orig-src', '--reply-src'].map((end) => run(['conntrack', '-D', end, address])));
      }),
    );
  }

  /** Links the boots that are new. One guest's failure does not hold up the others. */
  async add(guests: GuestPlan[], boots: GuestBoot[], link = linkGuest): Promise<LinkErrors> {
    const planned = new Map(guests.map((guest) => [guest.instanceId, guest]));
    const errors: LinkErrors = {};
    await Promise.all(
      boots.map(async (boot) => {
        const guest = planned.get(boot.instanceId);
        const linked = this.#links.get(boot.instanceId);
        if (!guest || (linked?.pid === boot.pid && linked.startedAt === boot.startedAt)) return;
        try {
          await link(guest, boot.pid);
          this.#links.set(boot.instanceId, { ...boot, address: guest.address });
        } catch (error) {
          errors[boot.instanceId] = messageOf(error);
        }
      }),
    );
    return errors;
  }
}

/** A process id that has been reused must not give some other process of the host an interface or a mount. */
export function isContainerInit(pid: number): boolean {
  return /^NSpid:.*\d\t1$/m.test(readFileSync(`/proc/${pid}/status`, 'utf8'));
}

async function linkGuest(guest: GuestPlan, pid: number): Promise<void> {
  const { address, subnetCidr } = guest;
  if (!isContainerInit(pid)) throw new Error('its container has ended');
  await addLink(guest, pid, 'eth0');

  const gateway = reservedAddress(subnetCidr, 1);
  // A new namespace forwards if the host does, and a new machine does not. Once systemd runs, the setting is the guest's.
  const booted = readFileSync(`/proc/${pid}/comm`, 'utf8').trim() === 'systemd';
  const reset = booted ? '' : 'echo 0 >/proc/sys/net/ipv4/ip_forward && ';
  const script = `${reset}echo 1 >/proc/sys/net/ipv4/conf/eth0/route_localnet && exec ${IP_BATCH.join(' ')}`;
  await run(
    [...inNamespaceOf(pid), 'sh', '-c', script],
    [
      `address add ${ipv4(address)}/${Number(subnetCidr.split('/')[1])} broadcast + dev eth0`,
      'link set eth0 up',
      `route add default via ${gateway}`,
      // This prefix is longer than loopback's 127/8 in the same table, so public addresses leave the guest.
      `route add ${PUBLIC_RANGE} via ${gateway} table local`,
    ],
  );
}

/** Makes the pair and sets up the router's end. The other end is `device` in the network namespace of `pid`. */
export async function addLink({ address, mac }: GuestPlan, pid: number, device: string): Promise<void> {
  if (!/^[0-9a-f:]{17}$/i.test(mac)) throw new Error(`${mac} is not a MAC address`);

  const name = linkName(address);
  // The kernel clears the links of a previous boot, or a previous router, in its own time.
  await Promise.all([deleteDevice('self', name), deleteDevice(pid, device)]);
  await run(IP_BATCH, [
    `link add ${name} address ${ROUTER_MAC} up type veth peer name ${device} address ${mac} netns ${pid}`,
    `route replace ${ipv4(address)} dev ${name}`,
  ]);
  // What a NAT instance passes back from AWS's endpoints has one of the router's own addresses as its source.
  setSysctls(`conf/${name}`, { proxy_arp: 1, route_localnet: 1, accept_local: 1, rp_filter: 0, send_redirects: 0 });
  setSysctls(`neigh/${name}`, { proxy_delay: 0 });
}

async function deleteDevice(owner: number | 'self', name: string): Promise<void> {
  if (!readFileSync(`/proc/${owner}/net/dev`, 'utf8').includes(`${name}:`)) return;
  // The device may vanish meanwhile.
  await run([...(owner === 'self' ? [] : inNamespaceOf(owner)), 'ip', 'link', 'delete', name]).catch(() => {});
}

export function inNamespaceOf(pid: number): string[] {
  return ['nsenter', '--target', String(pid), '--net'];
}

function setSysctls(folder: string, values: Record<string, number>): void {
  for (const [name, value] of Object.entries(values)) writeFileSync(`/proc/sys/net/ipv4/${folder}/${name}`, `${value}`);
}

/** The addresses of interface endpoints and mount targets, which are the router's own although they lie in subnets. */
export class ServiceAddresses {
  readonly #held = new Set<string>();

  async follow({ endpoints, mountTargets = [] }: NetworkPlan): Promise<void> {
    const wanted = new Set([...endpoints, ...mountTargets].flatMap(({ addresses }) => addresses));
    for (const address of this.#held) {
      if (wanted.has(address)) continue;
      await run(IP_BATCH, [`address delete ${ipv4(address)}/32 dev lo`]);
      this.#held.delete(address);
    }
    for (const address of wanted) {
      if (this.#held.has(address)) continue;
      await run(IP_BATCH, [`address replace ${ipv4(address)}/32 dev lo`]);
      this.#held.add(address);
    }
  }
}
