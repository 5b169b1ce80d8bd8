/** The address of the instance metadata service, which is also the `host` of what a router passes on from there. */
export const METADATA_ADDRESS = '169.254.169.254';

const AWS_DOMAIN = /\.(amazonaws\.com(\.cn)?|api\.aws)$/;
const S3_LABEL = /(^|\.)s3[.-]/;
/** The prefix of an interface endpoint's own DNS name. */
const ENDPOINT_ID = /^vpce-[^.]*\./;
/** Download sites, and the names of machines that belong to AWS's customers. They speak no API. */
const SITE =
  /^(amazonlinux|awscli|checkip|inspector-agent|ip-ranges|packages|repo)\.|\.(cache|compute|compute-1|efs|elb|rds)\./;

/** Returns a `Host` header or DNS name without its port, capitals or final dot. */
export function bareHost(host: string): string {
  return host.toLowerCase().replace(/\.?(:\d*)?$/, '');
}

/** Whether this name, or `Host` header, is that of one of AWS's service endpoints. */
export function isAwsHost(host: string): boolean {
  const name = bareHost(host);
  return AWS_DOMAIN.test(name) && (S3_LABEL.test(name) || !SITE.test(name));
}

/** The service behind an endpoint, as VPC endpoints name it: `s3`, `cloudformation`. */
export function serviceOfHost(host: string): string | undefined {
  if (!isAwsHost(host)) return undefined;
  const name = bareHost(host);
  return S3_LABEL.test(name) ? 's3' : name.replace(ENDPOINT_ID, '').split('.')[0];
}

/** Whether an endpoint's name is that of this region. A bucket's global name leads to wherever the bucket is. */
export function isInRegion(host: string, region: string): boolean {
  const name = bareHost(host).replace(AWS_DOMAIN, '');
  const isGlobalS3 = name.endsWith('.s3') || (/(^s3|s3-external-1)$/.test(name) && region === 'us-east-1');
  return isGlobalS3 || name.endsWith(`.${region}`) || name.endsWith(`s3-${region}`);
}
