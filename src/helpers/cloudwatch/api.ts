// The agents' calls to Logs and Systems Manager, under the instance's role.
import { existsSync, readFileSync } from 'node:fs';
import { messageOf } from '../../lib/host-error.ts';
import type { JsonObject } from '../../lib/json.ts';
import { parseJsonObject } from '../../lib/json-text.ts';
import { urlSuffixOf } from '../../lib/regions.ts';
import { LOG_SHIPPER_AGENT } from '../../protocol/guest/guest-events.ts';
import { instanceRole, type Keys, roleKeys } from '../aws/imds.ts';
import { signV4 } from '../aws/sign.ts';
import { Failure } from '../common/failure.ts';
import type { Proxies } from '../http/proxy.ts';
import { open, readReply } from '../http/request.ts';
import { AGENT } from './configuration.ts';

const TARGETS = { logs: 'Logs_20140328', ssm: 'AmazonSSM' };

export interface Target {
  service: keyof typeof TARGETS;
  region: string;
  endpoint?: string;
  proxies?: Proxies;
  timeoutSeconds: number;
}

export class ApiFailure extends Failure {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(`${code}: ${message}`);
  }
}

/** Nothing answered, so other calls need not be tried. */
export class Unreachable extends Failure {}

/** No run lasts as long as its keys. */
let keys: Keys | undefined;

export async function call(target: Target, action: string, input: object): Promise<JsonObject> {
  const { service, region, proxies, timeoutSeconds, endpoint = `${service}.${region}.${urlSuffixOf(region)}` } = target;
  if (!keys) {
    const role = await instanceRole();
    if (!role)
      throw new ApiFailure('NoCredentialProviders', 'the instance has no role. Give it an IamInstanceProfile.');
    keys = await roleKeys(role);
  }
  const url = new URL(endpoint.includes('://') ? endpoint : `https://${endpoint}`);
  const body = JSON.stringify(input);
  const unsigned = { 'Content-Type': 'application/x-amz-json-1.1', 'X-Amz-Target': `${TARGETS[service]}.${action}` };
  const headers = signV4(url, unsigned, { service, region, body }, keys);
  if (service === 'logs') headers['User-Agent'] = LOG_SHIPPER_AGENT;
  const reply = await open({ url, method: 'POST', headers, body, proxies, timeoutSeconds })
    .then(readReply)
    .catch((error: unknown) => {
      throw new Unreachable(`it cannot reach ${url.host}: ${messageOf(error)}`);
    });
  const output = parseJsonObject(reply.body) ?? {};
  if (reply.status < 300) return output;
  const { __type: code = `HTTP ${reply.status}`, Message = '', message = Message } = output as Record<string, string>;
  throw new ApiFailure(code.replace(/.*#/, ''), message);
}

/** The proxies in the CloudWatch agent's common-config.toml. */
export function agentProxies(): Proxies | undefined {
  const path = `${AGENT}/etc/common-config.toml`;
  const text = existsSync(path) ? readFileSync(path, 'utf8') : '';
  const [http, https] = ['http', 'https'].map(
    (scheme) => new RegExp(`^\\s*${scheme}_proxy\\s*=\\s*["']([^"']+)`, 'm').exec(text)?.[1],
  );
  return http || https ? { http, https } : undefined;
}
