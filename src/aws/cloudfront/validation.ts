import type { JsonPath } from '../../lib/json.ts';
import {
  type Behavior,
  configRefusal,
  DISTRIBUTION_RULES,
  type DistributionConfig,
  placedBehaviors,
} from '../../schemas/requests/distributions.ts';
import { enforce } from '../../schemas/requests/rules.ts';
import type { Services } from '../services.ts';
import { covers } from './behaviors.ts';
import type { CloudFront } from './cloudfront.ts';

// This file refuses a distribution that breaks CloudFront's rules, or does not fit what the account holds.

export function checkDistribution(
  { cloudFront, acm }: Services,
  id: string | undefined,
  config: DistributionConfig,
): void {
  enforce(DISTRIBUTION_RULES, { DistributionConfig: config });
  const { Origins = [], Aliases = [], ViewerCertificate = {} } = config;
  Origins.forEach(({ VpcOriginConfig }, index) => {
    if (VpcOriginConfig && !cloudFront.vpcOrigins.get('', VpcOriginConfig.VpcOriginId))
      throw configRefusal(
        'EntityNotFound',
        ['Origins', index, 'VpcOriginConfig'],
        'The specified VPC origin does not exist.',
      );
  });
  for (const [at, behavior] of placedBehaviors(config)) checkPolicies(cloudFront, behavior, at);
  // A certificate that was given without its domains is taken to have any.
  const { domains = [] } = acm.find(ViewerCertificate.AcmCertificateArn ?? '') ?? {};
  const uncovered = Aliases.findIndex((alias) => !covers(domains, alias));
  if (domains.length > 0 && uncovered >= 0) {
    throw configRefusal(
      'InvalidViewerCertificate',
      ['Aliases', uncovered],
      "The certificate that is attached to your distribution doesn't cover the alternate domain name (CNAME) that you're trying to add.",
      `The certificate is for ${domains.join(', ')}, and not for the alias ${Aliases[uncovered]}.`,
    );
  }
  const others = cloudFront.distributions.all().filter((each) => each.id !== id);
  if (others.some((each) => each.config.Aliases?.some((alias) => Aliases.includes(alias)))) {
    const message = 'One or more of the CNAMEs you provided are already associated with a different resource.';
    throw configRefusal('CNAMEAlreadyExists', ['Aliases'], message);
  }
}

function checkPolicies(cloudFront: CloudFront, behavior: Behavior, at: JsonPath): void {
  for (const [member, kind, code] of [
    ['CachePolicyId', 'cache', 'NoSuchCachePolicy'],
    ['OriginRequestPolicyId', 'origin-request', 'NoSuchOriginRequestPolicy'],
  ] as const) {
    const id = behavior[member];
    const policy = id ? cloudFront.policy(id) : undefined;
    // A name with the suffix of a generated one is the id of a policy that an earlier release only recorded.
    if (!id || (policy ? policy.kind === kind : /^[\da-f-]{36}$|-[A-Za-z\d]{12,13}$/.test(id))) continue;
    const explanation = policy
      ? `That id is of ${policy.name}, the other kind of policy.`
      : `${member} takes a policy's id, not its name.`;
    throw configRefusal(
      code,
      [...at, member],
      `The specified ${kind.replace('-', ' ')} policy does not exist.`,
      explanation,
    );
  }
}
