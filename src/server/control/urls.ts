import type { Stack } from '../../engine/records.ts';
import { addressTest, PUBLIC_RANGE, VISITOR_ADDRESS } from '../../protocol/addresses.ts';
import { isIPv4 } from 'node:net';
import type { Parts } from '../parts.ts';
import { whyClosed } from './closed-balancer.ts';

const isPublic = addressTest([PUBLIC_RANGE]);

/** For each output that is the URL of a guest: one that works on this host, or a warning that says why none does. */
export async function workingUrls(
  parts: Parts,
  stack: Stack,
): Promise<{ urls: Record<string, string>; warnings: string[] }> {
  const { compute, status, services } = parts;
  const urls: Record<string, string> = {};
  const warnings: string[] = [];
  for (const { key, value } of stack.outputs) {
    const url = URL.parse(value);
    if (!compute || !url || !/^https?:$/.test(url.protocol) || !isIPv4(url.hostname) || !isPublic(url.hostname))
      continue;
    const port = Number(url.port || (url.protocol === 'https:' ? 443 : 80));
    const endpoint = await compute.hostEndpoint(url.hostname, port);
    const region = services.loadBalancing.region(stack.region);
    const balancer = region.balancers.list().find(({ dnsName }) => dnsName === url.hostname);
    const closure = balancer && whyClosed(parts, region, balancer, port);
    if (closure) warnings.push(`Output ${key} does not open: ${closure.message}`);
    else if (!endpoint) {
      warnings.push(
        `Output ${key} does not open: no security group of a running instance admits ${status.options.myAddress ?? VISITOR_ADDRESS} to port ${port}. That address stands for this host; serve with --my-address to change it.`,
      );
    } else if (endpoint.host === url.hostname && endpoint.port === port) urls[key] = value;
    else urls[key] = Object.assign(url, { host: `${endpoint.host}:${endpoint.port}` }).href;
  }
  return { urls, warnings };
}
