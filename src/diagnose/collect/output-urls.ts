import { isIPv4 } from 'node:net';
import { covers } from '../../aws/cloudfront/behaviors.ts';
import type { Distribution } from '../../aws/cloudfront/model.ts';
import type { Stack } from '../../engine/state/records.ts';
import { addressMatcher, PUBLIC_RANGE, VISITOR_ADDRESS } from '../../lib/addresses.ts';
import { whySubnetIsClosed } from './closed-address.ts';
import { whyUrlIsClosed } from './closed-balancer.ts';
import type { VisitorSources } from './sources.ts';

const isPublic = addressMatcher([PUBLIC_RANGE]);
const WITHOUT_HOST = /^https?:\/\/(:\d+)?(\/|$)/;
const NO_NAME =
  'it has no host. A PublicDnsName is empty without a public address, or in a VPC without EnableDnsHostnames.';

/** For each output that is the URL of a guest: one that works on this host, or a warning that says why none does. */
export async function workingUrls(
  sources: VisitorSources,
  stack: Stack,
): Promise<{ urls: Record<string, string>; warnings: string[] }> {
  const { compute, services } = sources;
  const urls: Record<string, string> = {};
  const warnings: string[] = [];
  for (const { key, value } of stack.outputs) {
    if (WITHOUT_HOST.test(value)) warnings.push(`Output ${key} does not open: ${NO_NAME}`);
    const url = URL.parse(value);
    if (!compute || !url || !/^https?:$/.test(url.protocol)) continue;
    const address = services.route53.publicAddressOf(url.hostname);
    if (!isIPv4(address) || !isPublic(address)) continue;
    const port = portOf(url);
    const endpoint = await compute.networks.hostEndpoint(address, port);
    const visitor = sources.status.options.myAddress ?? VISITOR_ADDRESS;
    const region = services.loadBalancing.region(stack.region);
    const balancer = region.balancers.list().find(({ dnsName }) => dnsName === address);
    const distribution = services.cloudFront.distributions.all().find((each) => each.address === address);
    const fault =
      (distribution && whyDistributionIsClosed(distribution, url.hostname, endpoint !== undefined)) ??
      (balancer && whyUrlIsClosed(sources, region, balancer, port)) ??
      whySubnetIsClosed(sources, stack, { address, port, visitor });
    if (fault) warnings.push(`Output ${key} does not open: ${fault}`);
    else if (!endpoint) {
      warnings.push(
        `Output ${key} does not open: no security group of a running instance admits ${visitor} to port ${port}. That address stands for this host; serve with --my-address to change it.`,
      );
    } else if (endpoint.host === url.hostname && endpoint.port === port) urls[key] = value;
    else urls[key] = Object.assign(url, { host: `${endpoint.host}:${endpoint.port}` }).href;
  }
  return { urls, warnings };
}

function whyDistributionIsClosed(
  { address, logicalId, config }: Distribution,
  host: string,
  listens: boolean,
): string | undefined {
  if (!listens) return `${logicalId} ${config.Enabled ? 'listens only on ports 80 and 443' : 'is not Enabled'}.`;
  return host === address || covers(config.Aliases, host)
    ? undefined
    : `${host} is not among the Aliases of ${logicalId}.`;
}

export function portOf({ port, protocol }: URL): number {
  return Number(port || (protocol === 'https:' ? 443 : 80));
}
