import { DEFAULT_REGION } from '../../lib/regions.ts';
import type { Option } from '../common/options.ts';
import type { Proxies } from '../http/proxy.ts';

export const CONNECTION_OPTIONS = {
  stack: { short: 's', value: 'STACK', help: "The stack's name or id" },
  resource: { short: 'r', value: 'ID', help: "The resource's logical id" },
  region: { value: 'REGION', help: `The stack's region (default: ${DEFAULT_REGION})` },
  url: { short: 'u', value: 'URL', help: "CloudFormation's endpoint (default: the region's)" },
  'credential-file': { short: 'f', value: 'FILE', help: 'Sign with the keys in this file' },
  role: { value: 'ROLE', help: "Sign with this role's keys, from the instance's profile" },
  'access-key': { value: 'KEY', help: 'Sign with this access key' },
  'secret-key': { value: 'KEY', help: 'The secret of --access-key' },
  'http-proxy': { value: 'URL', help: 'The proxy for http calls to CloudFormation' },
  'https-proxy': { value: 'URL', help: 'The proxy for https calls to CloudFormation' },
} satisfies Record<string, Option>;

export type ConnectionOptions = Partial<Record<keyof typeof CONNECTION_OPTIONS, string>>;

export function proxiesOf(options: ConnectionOptions): Proxies {
  return { http: options['http-proxy'], https: options['https-proxy'] };
}
