import { randomBytes } from 'node:crypto';
import { isIPv4 } from 'node:net';
import type { Attributes, Resource } from '../../../engine/contract.ts';
import { addressMatcher, PUBLIC_RANGE } from '../../../lib/addresses.ts';
import {
  BEHAVIOR_WITHOUT_EFFECT,
  NOT_RUN,
  NOT_RUN_REASON,
  WITHOUT_EFFECT,
} from '../../../schemas/distribution-limits.ts';
import { configRefusal, type DistributionConfig, placedBehaviors } from '../../../schemas/requests/distributions.ts';
import type { Handler } from '../../common/resources/handler.ts';
import { ignoredIfSet } from '../../common/resources/notices.ts';
import { aclsDisabled } from '../../s3/acls.ts';
import type { Services } from '../../services.ts';
import type { CloudFront } from '../cloudfront.ts';
import { isForeign } from '../origins.ts';
import { checkDistribution } from '../validation.ts';

interface Properties {
  DistributionConfig: DistributionConfig;
}

const AT = ['Properties', 'DistributionConfig'];
const isPublic = addressMatcher([PUBLIC_RANGE]);

export const distribution: Handler<Properties> = {
  create: put,
  update: put,

  async delete({ physicalId }, { cloudFront }) {
    const found = cloudFront.distributions.get('', physicalId);
    if (found) await cloudFront.delete(found);
  },
};

async function put(resource: Resource<Properties>, services: Services): Promise<Attributes> {
  const { cloudFront, ec2, context } = services;
  const { stack, logicalId, physicalId, properties } = resource;
  const { DistributionConfig: config } = properties;
  checkDistribution(services, physicalId, config);
  if (!resource.rollingBack) {
    refuseAddresses(resource);
    checkLogBucket(resource, services);
  }
  addNotices(resource, cloudFront);
  const id = physicalId ?? `E${randomBytes(7).toString('hex').slice(1).toUpperCase()}`;
  const address = cloudFront.distributions.get('', id)?.address ?? ec2.region(stack.region).account.freePublicAddress();
  const stored = { id, address, stackId: stack.id, logicalId, config };
  cloudFront.distributions.put('', resource.identify(id), stored);
  await context.store.synced();
  await cloudFront.serve(stored);
  return { Id: id, DomainName: address };
}

/** A public DNS name is an address here, so only where the value came from tells the two apart. */
function refuseAddresses(resource: Resource<Properties>): void {
  resource.properties.DistributionConfig.Origins?.forEach(({ DomainName }, index) => {
    if (!isIPv4(DomainName)) return;
    const sources = resource.readings().filter(({ value }) => value === DomainName);
    if (isPublic(DomainName) && (sources.length === 0 || sources.some(({ name }) => !/^(Ref|PublicIp)$/.test(name))))
      return;
    const message = 'The parameter origin name cannot be an IP address.';
    throw configRefusal(
      'InvalidArgument',
      ['Origins', index, 'DomainName'],
      message,
      "An origin needs a host name, such as an instance's PublicDnsName.",
    );
  });
}

/** Only a bucket of the stack's own is judged, since a given one does not say whether it has ACLs. */
function checkLogBucket(resource: Resource<Properties>, { s3 }: Services): void {
  const { Bucket: host = '' } = resource.properties.DistributionConfig.Logging ?? {};
  const bucket = s3.buckets.find(host.replace(/\.s3[.-][\w.-]*$/, ''));
  if (!bucket || !aclsDisabled(bucket)) return;
  if (!resource.readings().some(({ value }) => value === host || value === bucket.name)) return;
  throw configRefusal(
    'InvalidArgument',
    ['Logging', 'Bucket'],
    `The S3 bucket that you specified for CloudFront logs does not enable ACL access: ${host}`,
    'New buckets have ACLs turned off. Give the log bucket OwnershipControls with ObjectOwnership BucketOwnerPreferred.',
  );
}

function addNotices(resource: Resource<Properties>, cloudFront: CloudFront): void {
  const { DistributionConfig: config } = resource.properties;
  resource.notice({
    kind: 'note',
    message: 'The distribution caches nothing: every request goes to its origin.',
    path: ['Type'],
  });
  ignoredIfSet(resource, config, WITHOUT_EFFECT, AT);
  config.Origins?.forEach((origin, index) => {
    if (!isForeign(cloudFront, origin)) return;
    const message = `Requests for the origin ${origin.Id} get a 502: Stackyard passes them only to instances and load balancers.`;
    resource.notice({ kind: 'ignored-property', message, path: [...AT, 'Origins', index] });
  });
  for (const [place, behavior] of placedBehaviors(config)) {
    const at = [...AT, ...place];
    ignoredIfSet(resource, behavior, BEHAVIOR_WITHOUT_EFFECT, at);
    for (const member of NOT_RUN.filter((each) => behavior[each]?.length)) {
      const message = `${member} is not applied: ${NOT_RUN_REASON}.`;
      resource.notice({ kind: 'lenient', name: 'edge-function', message, path: [...at, member] });
    }
    for (const member of ['CachePolicyId', 'OriginRequestPolicyId'] as const) {
      const id = behavior[member];
      if (!id || cloudFront.policy(id)) continue;
      const message = `The policy ${id} is not known here, and is taken to pass all headers, cookies and query strings.`;
      resource.notice({ kind: 'lenient', name: 'unknown-edge-policy', message, path: [...at, member] });
    }
  }
}
