import { bareHost, isAwsHost } from '../lib/aws-hosts.ts';
import { DEFAULT_REGION } from '../lib/regions.ts';

const S3_HOST = /(?:^|\.)s3(?:\.dualstack)?(?:[.-]([a-z0-9-]+))?$/;

/**
 * Returns the service and the region that one of AWS's host names stands for. S3's global name has no region, since it
 * serves buckets of any.
 */
export function endpointOf(host: string | undefined): { service: string; region?: string } | undefined {
  if (host === undefined || !isAwsHost(host)) return undefined;
  const name = bareHost(host).replace(/(\.vpce)?\.(amazonaws\.com(\.cn)?|api\.aws)$/, '');
  const s3 = S3_HOST.exec(name);
  if (s3) return { service: 's3', region: s3[1] === 'external-1' ? DEFAULT_REGION : s3[1] };
  const labels = name.split('.');
  if (labels.at(-1) === 'queue') return { service: 'sqs', region: labels.at(-2) ?? DEFAULT_REGION };
  const region = labels.length > 1 ? labels.pop() : DEFAULT_REGION;
  return { service: (labels.at(-1) ?? '').replace(/-fips$/, ''), region };
}

/** A request's path and query, both still encoded. */
export function splitUrl(url: string): { path: string; query: string } {
  const mark = url.indexOf('?');
  return mark < 0 ? { path: url, query: '' } : { path: url.slice(0, mark), query: url.slice(mark + 1) };
}
