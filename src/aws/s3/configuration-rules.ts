import type { BucketLifecycleConfiguration, LifecycleRule, WebsiteConfiguration } from '@aws-sdk/client-s3';
import { ApiError } from '../../lib/api-error.ts';
import type { Bucket } from './model.ts';

/** These configurations have no effect here, but what S3 would refuse must not pass. */
export function checkConfigurations({ configurations, versioning }: Bucket): void {
  const { lifecycle, website } = configurations;
  if (lifecycle) checkLifecycle(lifecycle as Partial<BucketLifecycleConfiguration>);
  if (website) checkWebsite(website);
  if (configurations['object-lock'] && versioning !== 'Enabled') {
    const message = "Versioning must be 'Enabled' on the bucket to apply a Object Lock configuration";
    throw new ApiError('InvalidBucketState', message, { status: 409 });
  }
}

function checkLifecycle({ Rules = [] }: Partial<BucketLifecycleConfiguration>): void {
  const ids = Rules.flatMap(({ ID }) => ID ?? []);
  if (new Set(ids).size < ids.length) refuse('Rule ID must be unique. Found same ID for more than one rule');
  for (const rule of Rules) checkRule(rule);
}

function checkRule(rule: LifecycleRule): void {
  const { Expiration, NoncurrentVersionExpiration, AbortIncompleteMultipartUpload: abort, Filter } = rule;
  const { Transitions = [], NoncurrentVersionTransitions = [] } = rule;
  if (
    ![Expiration, NoncurrentVersionExpiration, abort, ...Transitions, ...NoncurrentVersionTransitions].some(Boolean)
  ) {
    refuse('At least one action needs to be specified in a rule', 'InvalidRequest');
  }
  requirePositive('Days', 'Expiration', Expiration?.Days);
  requirePositive('NoncurrentDays', 'NoncurrentVersionExpiration', NoncurrentVersionExpiration?.NoncurrentDays);
  requirePositive('DaysAfterInitiation', 'AbortIncompleteMultipartUpload', abort?.DaysAfterInitiation);
  if (abort && (Filter?.Tag ?? Filter?.And?.Tags?.[0])) {
    refuse('AbortIncompleteMultipartUpload cannot be specified with Tags.', 'InvalidRequest');
  }
  for (const { Days } of Transitions) {
    if (Days === undefined) continue;
    if (Days < 0) refuse("'Days' in Transition action must be nonnegative");
    if (Days < (Expiration?.Days ?? Infinity)) continue;
    const filter = `(prefix=${Filter?.Prefix ?? Filter?.And?.Prefix ?? rule.Prefix ?? ''})`;
    refuse(
      `'Days' in the Expiration action for filter '${filter}' must be greater than 'Days' in the Transition action`,
    );
  }
}

function requirePositive(member: string, action: string, days: number | undefined): void {
  if (days !== undefined && days < 1) refuse(`'${member}' for ${action} action must be a positive integer`);
}

function checkWebsite({
  IndexDocument,
  ErrorDocument,
  RoutingRules,
  RedirectAllRequestsTo,
}: WebsiteConfiguration): void {
  if (RedirectAllRequestsTo) {
    if (!(IndexDocument ?? ErrorDocument ?? RoutingRules)) return;
    refuse('RedirectAllRequestsTo cannot be provided in conjunction with other Routing Rules.');
  }
  if (!IndexDocument) refuse('A value for IndexDocument Suffix must be provided if RedirectAllRequestsTo is empty');
  if (!/^[^/]+$/.test(IndexDocument.Suffix ?? '')) refuse('The IndexDocument Suffix is not well formed');
}

function refuse(message: string, code = 'InvalidArgument'): never {
  throw new ApiError(code, message);
}
