import type { Agent } from 'node:http';
import { BlockList, isIPv4 } from 'node:net';
import { Failure } from '../common/failure.ts';

export interface Proxies {
  http?: string;
  https?: string;
}

/** The proxy that the options name, else the environment's unless `no_proxy` exempts the host. */
export function proxyFor(url: URL, proxies: Proxies, env: NodeJS.ProcessEnv = process.env): string | undefined {
  const variable = (name: string): string | undefined => env[name] ?? env[name.toUpperCase()];
  const scheme = url.protocol === 'https:' ? 'https' : 'http';
  const exempt = (variable('no_proxy') ?? '').split(',').some((entry) => covers(entry.trim(), url));
  const proxy = proxies[scheme] || (exempt ? undefined : variable(`${scheme}_proxy`));
  if (!proxy) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}

function covers(entry: string, { host, hostname }: URL): boolean {
  const [, network = '', bits] = /^(.*)\/([12]?\d|3[0-2])$/.exec(entry) ?? [];
  if (isIPv4(network)) {
    const subnet = new BlockList();
    subnet.addSubnet(network, Number(bits));
    return subnet.check(hostname);
  }
  return entry === '*' || (entry !== '' && (hostname.endsWith(entry) || host.endsWith(entry)));
}

export async function proxyAgent(url: URL, proxy: string): Promise<Agent> {
  if (!URL.canParse(proxy)) throw new Failure(`Invalid proxy URL: ${proxy}`);
  if (url.protocol === 'https:') return new (await import('https-proxy-agent')).HttpsProxyAgent(proxy);
  return new (await import('http-proxy-agent')).HttpProxyAgent(proxy);
}
