import { formatValue } from '../../init/format-value.ts';
import { decodeBase64 } from '../../init/value.ts';
import { messageOf } from '../../lib/host-error.ts';
import { CloudFormation } from '../aws/cloudformation.ts';
import { proxiesOf } from '../aws/connection-options.ts';
import { instanceId } from '../aws/imds.ts';
import { Failure } from '../common/failure.ts';
import { log } from '../common/log.ts';
import { exchange, httpFailure, isHttpUrl, parseUrl } from '../http/request.ts';
import { withRetries } from '../http/retry.ts';
import type { SignalOptions, Status } from './options.ts';

/** A handle can be signalled from any machine, so there the metadata service is not waited for long. */
const HANDLE_ID_ATTEMPTS = 3;

export async function signalResource(
  stack: string,
  resource: string,
  status: Status,
  options: SignalOptions,
): Promise<void> {
  const client = new CloudFormation(options);
  const id = options.id || (await defaultId());
  log.debug(`Signaling resource ${resource} in stack ${stack} with unique ID ${id} and status ${status}`);
  await client.call('SignalResource', { LogicalResourceId: resource, StackName: stack, UniqueId: id, Status: status });
}

export async function signalHandle(handle: string, status: Status, options: SignalOptions): Promise<void> {
  const address = isHttpUrl(handle) ? handle : (decodeBase64(handle)?.toString() ?? '');
  if (!isHttpUrl(address)) throw new Failure(`Error: Invalid WaitConditionHandle URL specified: ${handle}`);
  const signal = {
    Status: status,
    Reason: options.reason || (status === 'FAILURE' ? 'Configuration failed.' : ''),
    Data: options.data ?? '',
    UniqueId: options.id || (await defaultId(HANDLE_ID_ATTEMPTS)),
  };
  const body = formatValue(new Map(Object.entries(signal)));
  try {
    // The URL is signed for an empty content type.
    const request = {
      url: parseUrl(address),
      method: 'PUT',
      headers: { 'Content-Type': '' },
      body,
      proxies: proxiesOf(options),
    };
    await withRetries(async () => {
      const reply = await exchange(request);
      if (reply.status >= 400) throw httpFailure(reply);
    });
  } catch (error) {
    const hint = address.includes('&') ? undefined : 'If the URL was cut short at an ampersand, put it in quotes.';
    throw new Failure(`Error signaling CloudFormation: ${messageOf(error)}`, { hint });
  }
  process.stdout.write(`CloudFormation signaled successfully with ${status}.\n`);
}

async function defaultId(attempts?: number): Promise<string> {
  try {
    return await instanceId(attempts);
  } catch (error) {
    log.warning(`${messageOf(error)}; using the host's name as the signal's id`);
    const { spawnSync } = await import('node:child_process');
    const { hostname } = await import('node:os');
    const { status, stdout } = spawnSync('hostname', ['-f'], { encoding: 'utf8', timeout: 5000 });
    return status === 0 ? stdout.trim() : hostname();
  }
}
