import { isIPv4 } from 'node:net';
import { openRanges } from '../../compute/networks/open-ports.ts';
import { addressMatcher, CLOUDFRONT_ADDRESS, PUBLIC_RANGE, VPC_ORIGIN_ADDRESS } from '../../lib/addresses.ts';
import type { Endpoint } from '../../protocol/router/tunnel.ts';
import type { Behavior, DistributionConfig, Origin, ProtocolSettings } from '../../schemas/requests/distributions.ts';
import { CLOUDFRONT_LIST_IDS } from '../ec2/cloudfront-lists.ts';
import type { Region } from '../ec2/region.ts';
import { logicalName, logicalNameOf } from '../ec2/tags.ts';
import type { CloudFront } from './cloudfront.ts';
import { forwardingOf, passesHeader } from './forwarding.ts';

// This file finds the way from CloudFront to an origin, or what is in it. Requests and `why` both go by it.

export interface OriginRoute {
  vpcId: string;
  target: Endpoint;
  source: string;
  secure: boolean;
}

export interface OriginFault {
  /** What CloudFront answers its viewer. */
  status: 502 | 504;
  cause: 'security-group' | 'no-route' | 'origin-unreachable' | 'unsupported';
  message: string;
  /** The id of the resource to change, if that is not the distribution. */
  culpritId?: string;
}

/** An instance or a load balancer, with the ids by which a network plan lists it. */
interface Holder {
  region: Region;
  vpcId: string;
  name: string;
  guestIds: string[];
  balancerId?: string;
}

const isPublic = addressMatcher([PUBLIC_RANGE]);
/** Some templates spell out the public name of an Elastic IP. */
const EC2_NAME = /^ec2-(\d+-\d+-\d+-\d+)\..*amazonaws\.com$/;

export function routeTo(
  cloudFront: CloudFront,
  { Aliases = [] }: DistributionConfig,
  behavior: Behavior,
  origin: Origin,
  viewerIsSecure: boolean,
): OriginRoute | OriginFault {
  const vpcOrigin = origin.VpcOriginConfig && cloudFront.vpcOrigins.get('', origin.VpcOriginConfig.VpcOriginId);
  const holder = vpcOrigin ? holderOfArn(cloudFront, vpcOrigin.Arn) : holderOfName(cloudFront, origin);
  if (!holder) return missingOrigin(cloudFront, origin);
  const { region, vpcId, name } = holder;
  const settings: ProtocolSettings = vpcOrigin ?? origin.CustomOriginConfig ?? {};
  const { HTTPPort = 80, HTTPSPort = 443, OriginProtocolPolicy = 'match-viewer' } = settings;
  const secure = OriginProtocolPolicy === 'match-viewer' ? viewerIsSecure : OriginProtocolPolicy === 'https-only';
  const port = secure ? HTTPSPort : HTTPPort;
  const source = vpcOrigin ? VPC_ORIGIN_ADDRESS : CLOUDFRONT_ADDRESS;

  const plan = cloudFront.services.ec2.networkPlan(region.name, vpcId);
  const guests = plan?.guests.filter(({ instanceId }) => holder.guestIds.includes(instanceId)) ?? [];
  if (!plan || guests.length === 0)
    return { status: 504, cause: 'origin-unreachable', message: `${name} is not running.` };
  const guest = guests.find(({ publicAddress }) => vpcOrigin ?? publicAddress);
  if (!guest)
    return { status: 504, cause: 'no-route', message: `No subnet of ${name} has a route to an internet gateway.` };
  if (!openRanges(plan, guest, source).some(({ from, to }) => from <= port && port <= to)) {
    const groups = guest.securityGroupIds.map((id) => logicalNameOf(region, id)).join(', ');
    const list = CLOUDFRONT_LIST_IDS.get(region.name)?.[0] ?? "CloudFront's prefix list";
    const message = `${name} is in the security group ${groups}, where no rule admits CloudFront to port ${port}. Add one with SourcePrefixListId ${list}.`;
    return { status: 504, cause: 'security-group', message, culpritId: guest.securityGroupIds[0] };
  }
  const listeners = plan.balancers?.find(({ id }) => id === holder.balancerId)?.listeners;
  if (listeners && !listeners.some((each) => each.port === port)) {
    const message = `${name} has no listener on port ${port}, where OriginProtocolPolicy ${OriginProtocolPolicy} sends ${secure ? 'HTTPS' : 'HTTP'}.`;
    return { status: 502, cause: 'origin-unreachable', message };
  }
  const hasAwsName = isIPv4(origin.DomainName) || /\.(amazonaws\.com|internal)$/.test(origin.DomainName);
  // The origin's certificate may name the viewer's host instead, which without an alias is AWS's too.
  const hasOwnHost = Aliases.length > 0 && passesHeader(forwardingOf(cloudFront, behavior), 'host');
  if (secure && hasAwsName && !hasOwnHost) {
    const message = `CloudFront speaks HTTPS to ${name} by a name of AWS's, which no certificate of yours can have. Give the origin a name of your own, pass the Host header of an alias, or use http-only.`;
    return { status: 502, cause: 'origin-unreachable', message };
  }
  return { vpcId, target: { address: guest.address, port }, source, secure };
}

export function holderOfArn({ services }: CloudFront, arn: string): Holder | undefined {
  const name = arn.split(':')[3] ?? '';
  if (!services.ec2.regionNames().includes(name)) return undefined;
  const region = services.ec2.region(name);
  const instance = region.liveInstances().find(({ id }) => arn.endsWith(`:instance/${id}`));
  if (instance)
    return { region, vpcId: instance.vpcId, name: `The instance ${logicalName(instance)}`, guestIds: [instance.id] };
  const balancing = services.loadBalancing.region(name);
  const balancer = balancing.balancers.find(arn);
  const guestIds = balancing.nodesOf(arn).map(({ id }) => id);
  return (
    balancer && {
      region,
      vpcId: balancer.vpcId,
      name: `The load balancer ${logicalName(balancer)}`,
      guestIds,
      balancerId: arn,
    }
  );
}

/** Finds what has the public address that a custom origin's name leads to. */
export function holderOfName(cloudFront: CloudFront, origin: Origin): Holder | undefined {
  const { ec2 } = cloudFront.services;
  const address = addressOf(cloudFront, origin);
  for (const name of ec2.regionNames()) {
    const region = ec2.region(name);
    const instance = region.liveInstances().find(({ publicAddress }) => publicAddress === address);
    const node = region.interfaces.list().find(({ balancer }) => balancer?.publicAddress === address);
    const arn = instance ? `arn:aws:ec2:${name}::instance/${instance.id}` : node?.balancer?.id;
    if (arn) return holderOfArn(cloudFront, arn);
  }
  return undefined;
}

/** Says whether an origin is a bucket, another service or a host on the internet, none of which is asked here. */
export function isForeign(cloudFront: CloudFront, origin: Origin): boolean {
  const address = addressOf(cloudFront, origin);
  return !origin.VpcOriginConfig && !isIPv4(address) && !isPrivateName(address);
}

function addressOf({ services }: CloudFront, { DomainName }: Origin): string {
  const name = services.route53.publicAddressOf(DomainName);
  return EC2_NAME.exec(name)?.[1]?.replaceAll('-', '.') ?? name;
}

function isPrivateName(name: string): boolean {
  return /\.internal$|^internal-.*\.elb\.|\.elb\.[\w-]+\.amazonaws\.com$/.test(name);
}

function missingOrigin(cloudFront: CloudFront, origin: Origin): OriginFault {
  const address = addressOf(cloudFront, origin);
  if (isForeign(cloudFront, origin)) {
    const message = `Stackyard passes requests only to instances and load balancers, and the origin ${origin.Id} is neither.`;
    return { status: 502, cause: 'unsupported', message };
  }
  const isGone = origin.VpcOriginConfig ?? (isIPv4(address) && isPublic(address));
  const message = isGone
    ? `No instance or load balancer is at the origin ${origin.Id} now. An instance without an Elastic IP gets a new address when it starts.`
    : `The origin ${origin.Id} has a private name, which CloudFront reaches only as a VPC origin.`;
  return { status: isGone ? 504 : 502, cause: 'origin-unreachable', message };
}
