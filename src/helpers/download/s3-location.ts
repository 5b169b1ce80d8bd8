import { existsSync } from 'node:fs';
import { messageOf } from '../../lib/host-error.ts';
import { DEFAULT_REGION } from '../../lib/regions.ts';
import { Failure } from '../common/failure.ts';
import { readText } from '../common/files.ts';

export interface S3Endpoint {
  Hostname: string;
  Region?: string;
  /** The default endpoint is signed with Signature Version 2. */
  Default?: boolean;
}

export interface S3Location {
  bucket: string;
  /** The path that is signed: `/<bucket>/<key as sent>`. */
  resource: string;
  region: string;
  signatureVersion: 2 | 4;
  /** Whether AWS's scripts see that the URL is S3's. If they do not, they send the request unsigned. */
  portable: boolean;
}

const GLOBAL_ENDPOINTS: S3Endpoint[] = [
  { Hostname: 's3.amazonaws.com', Default: true },
  { Hostname: 's3-external-1.amazonaws.com' },
  { Hostname: 's3-external-2.amazonaws.com' },
];
const REGIONAL_HOST = /(?:^|\.)(s3(?:-fips)?(\.dualstack)?[.-]([\w-]+)\.amazonaws\.com(?:\.cn)?)$/;

export function readS3Endpoints(): S3Endpoint[] {
  const path = process.env.ENDPOINTS_OVERRIDE ?? '/etc/cfn/endpoints-override.json';
  if (!existsSync(path)) return GLOBAL_ENDPOINTS;
  try {
    const table = JSON.parse(readText(path)) as { Services?: { AmazonS3?: { Endpoints?: S3Endpoint[] } } } | null;
    const endpoints = table?.Services?.AmazonS3?.Endpoints;
    if (Array.isArray(endpoints)) return endpoints;
    throw new Error('it has no list at Services.AmazonS3.Endpoints');
  } catch (error) {
    throw new Failure(`Could not read ${path}: ${messageOf(error)}`);
  }
}

export function locateInS3(url: URL, endpoints: S3Endpoint[]): S3Location | undefined {
  for (const endpoint of endpoints) {
    const host = [url.host, url.hostname].find((name) => `.${name}`.endsWith(`.${endpoint.Hostname}`));
    if (host) return locationAt(url, host, endpoint, true);
  }
  const [, Hostname, dualStack, Region = ''] = REGIONAL_HOST.exec(url.hostname) ?? [];
  if (!Hostname || Region.startsWith('website')) return undefined;
  const portable = !dualStack && (url.protocol === 'https:' || /^(cn|us-gov)-/.test(Region));
  return locationAt(url, url.hostname, { Hostname, Region }, portable);
}

/** Reads the URL of a host that only an explicit `authentication` says is S3. */
export function assumeS3(url: URL): S3Location {
  return locationAt(url, url.host, { Hostname: url.host }, false);
}

function locationAt({ pathname }: URL, host: string, endpoint: S3Endpoint, portable: boolean): S3Location {
  const prefix = host.slice(0, -endpoint.Hostname.length - 1);
  return {
    bucket: prefix || (pathname.split('/')[1] ?? ''),
    resource: prefix ? `/${prefix}${pathname}` : pathname,
    region: endpoint.Region || DEFAULT_REGION,
    signatureVersion: endpoint.Default ? 2 : 4,
    portable,
  };
}
