import { IP_BATCH, run } from '../lib/run.ts';
import type { NetworkPlan } from '../protocol/router/network-plan.ts';
import { ipv4, linkName, markOf } from './addresses.ts';
import { forwardersOf, targetOf } from './hops.ts';
import { inNamespaceOf, type Links } from './links.ts';
import { baseChain, block } from './nft.ts';
import type { Ends } from './outbound.ts';

const NAT_IMAGE_RULES = block(
  'table ip nat_image',
  baseChain('sources', 'nat hook postrouting priority srcnat', 'accept', ['oifname "eth0" masquerade']),
);

/** The guests that routes lead to. The kernel sends a packet with a guest's mark down that guest's link. */
export class Forwarders {
  readonly #marks = new Set<number>();
  /** The state that each guest was set up in. A new boot or link undoes the set-up. */
  #prepared = new Map<string, string>();
  readonly #origins = new WeakMap<Ends, Promise<string | undefined>>();

  constructor(private readonly links: Links) {}

  async follow(plan: NetworkPlan): Promise<void> {
    const prepared = new Map<string, string>();
    for (const { id, address, natImage } of forwardersOf(plan)) {
      const pid = this.links.pidOf(id);
      if (pid === undefined) continue;
      const mark = markOf(address);
      await this.#addRule(mark);
      const state = `${pid} ${natImage}`;
      try {
        if (this.#prepared.get(id) !== state) {
          const route = `route replace default via ${ipv4(address)} dev ${linkName(address)} onlink table ${mark}`;
          await run(IP_BATCH, [route]);
          const script = 'echo 1 >/proc/sys/net/ipv4/ip_forward && exec nft -f -';
          if (natImage) await run([...inNamespaceOf(pid), 'sh', '-c', script], NAT_IMAGE_RULES);
        }
        prepared.set(id, state);
      } catch (error) {
        // A guest that has just ended must not hold up the rest of the VPC.
        console.error(error);
      }
    }
    this.#prepared = prepared;
  }

  /** The address of the guest that opened a connection. Behind a NAT instance, only that instance's kernel knows. */
  async originOf(socket: Ends, plan: NetworkPlan): Promise<string | undefined> {
    const { remoteAddress = '', remotePort, localAddress = '' } = socket;
    const forwarder = forwardersOf(plan).find(({ address }) => address === remoteAddress);
    const pid = forwarder && this.links.pidOf(forwarder.id);
    if (pid === undefined) return remoteAddress;
    const filter = ['-p', 'tcp', '--reply-src', localAddress, '--reply-port-dst', String(remotePort)];
    const origin =
      this.#origins.get(socket) ??
      run([...inNamespaceOf(pid), 'conntrack', '-L', ...filter]).then(
        (listing) => /ESTABLISHED src=(\S+)/.exec(listing)?.[1],
        () => undefined,
      );
    this.#origins.set(socket, origin);
    const sender = (await origin) ?? remoteAddress;
    // The instance is believed only about those whose routes lead to it.
    const target = targetOf(plan, sender, localAddress);
    return target?.kind === 'instance' && target.address === remoteAddress ? sender : remoteAddress;
  }

  async #addRule(mark: number): Promise<void> {
    if (this.#marks.has(mark)) return;
    // AWS's endpoints are addresses of the router itself, so marks must be looked at before those are.
    const demoteLocal = this.#marks.size === 0 ? ['rule add pref 20 table local', 'rule delete pref 0'] : [];
    await run(IP_BATCH, [...demoteLocal, `rule add pref 10 fwmark ${mark} table ${mark}`]);
    this.#marks.add(mark);
  }
}
