/** The address of the instance metadata service, which is also the `host` of what a router passes on from there. */
export const METADATA_ADDRESS = '169.254.169.254';

const AWS_HOST = /\.(amazonaws\.com(\.cn)?|api\.aws)$/;

/** A `Host` header or DNS name without its port, capitals or final dot. */
export function bareHost(host: string): string {
  return host.toLowerCase().replace(/\.?(:\d*)?$/, '');
}

/** Whether this name, or `Host` header, is that of one of AWS's service endpoints. */
export function isAwsHost(host: string): boolean {
  return AWS_HOST.test(bareHost(host));
}
