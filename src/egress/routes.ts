import { lookup, Resolver } from 'node:dns/promises';
import { isIP, isIPv4 } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { addressMatcher, FORBIDDEN_RANGES, hostAddresses, PRIVATE_RANGES, unbracketed } from '../lib/addresses.ts';
import type { AllowList } from '../lib/allow-list.ts';
import { BoundedMap } from '../lib/bounded-map.ts';
import { EgressError } from '../lib/proxy/client.ts';
import type { HttpProxy, Proxies } from '../lib/proxy/settings.ts';

/** Behind a proxy, DNS may be silent about public names. The router waits two seconds for our answer. */
const PATIENCE_MS = 1000;
const REMEMBERED = { ms: 10_000, names: 1000 };

const isForbidden = addressMatcher(FORBIDDEN_RANGES);
const isPrivate = addressMatcher(PRIVATE_RANGES);

/** A direct route has the address that was checked, so that a second lookup cannot lead elsewhere. */
export type Route = ({ proxy: HttpProxy } | { proxy?: undefined; address: string }) & {
  /** Whether `--egress-allow` admits the host. */
  isAllowed: boolean;
};

export class UnknownHostError extends EgressError {}

/** Decides how this host reaches another, and whether a guest may have it do so. */
export class Routes {
  readonly #lookups = new BoundedMap<string, { at: number; address: Promise<string | undefined> }>(REMEMBERED.names);

  constructor(
    readonly allow: AllowList,
    readonly proxies: Proxies | undefined,
  ) {}

  /** For a host that a guest chose. A private one is reached directly, and only if it is allowed. */
  async forGuest(url: URL, { isLocal = false } = {}): Promise<Route> {
    const host = unbracketed(url.hostname);
    const isNamed = this.allow.names(host);
    const proxy = isLocal && !isNamed ? undefined : this.proxies?.for(url);
    const address = await (proxy ? this.#addressIfKnown(host, isNamed) : this.#addressOf(host, askSystem));
    if (address === undefined) {
      if (proxy) return { proxy, isAllowed: isNamed };
      throw new UnknownHostError(`${host} does not resolve on this host.`);
    }
    const outside = `${host} is not on the internet${host === address ? '' : `: its address is ${address}`}.`;
    if (!isIPv4(address) || isForbidden(address))
      throw new EgressError(`${outside} Guests never reach loopback, link-local or metadata addresses.`);
    // A range that happens to cover this host does not open its ports.
    const isOwn = hostAddresses().includes(address);
    const isAllowed =
      this.allow.entries.includes(host) ||
      (isOwn ? this.allow.names(address) : isNamed || this.allow.hasAddress(address));
    if (!isOwn && !isPrivate(address)) return proxy ? { proxy, isAllowed } : { address, isAllowed };
    if (isAllowed) return { address, isAllowed };
    throw new EgressError(`${outside} To admit it, serve with --egress-allow ${host}.`);
  }

  /** For a host that the user chose, such as a mirror's server. A private one is reached directly. */
  async proxyForUser(url: URL): Promise<HttpProxy | undefined> {
    const proxy = this.proxies?.for(url);
    const address = proxy && (await this.#addressIfKnown(unbracketed(url.hostname), true));
    return address !== undefined && isPrivate(address) ? undefined : proxy;
  }

  /** The system's resolver holds one of Node.js's few threads while DNS is silent, so it gets only the user's names. */
  #addressIfKnown(host: string, isUsers: boolean): Promise<string | undefined> {
    const address = this.#addressOf(host, isUsers ? askSystem : askDns);
    return Promise.race([address, sleep(PATIENCE_MS, undefined, { ref: false })]);
  }

  async #addressOf(host: string, ask: (host: string) => Promise<string | undefined>): Promise<string | undefined> {
    if (isIP(host)) return host;
    const key = `${ask === askDns} ${host}`;
    const known = this.#lookups.get(key);
    if (known && Date.now() - known.at < REMEMBERED.ms) return known.address;
    const address = ask(host).catch(() => undefined);
    this.#lookups.set(key, { at: Date.now(), address });
    return address;
  }
}

async function askSystem(host: string): Promise<string> {
  return (await lookup(host, { family: 4 })).address;
}

async function askDns(host: string): Promise<string | undefined> {
  return (await new Resolver({ timeout: PATIENCE_MS, tries: 1 }).resolve4(host))[0];
}
