import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import type { CheckFailure, HealthCheckPlan, TargetPlan } from '../../protocol/balancer-plan.ts';
import { dial } from './dial.ts';

const USER_AGENT = 'ELB-HealthChecker/2.0';

/** Checks a target once, on a connection of its own. */
export async function probe(target: TargetPlan, check: HealthCheckPlan): Promise<'passed' | CheckFailure> {
  const signal = AbortSignal.timeout(check.timeoutMs);
  const socket = dial(target, check).on('error', () => {});
  try {
    await once(socket, check.secure ? 'secureConnect' : 'connect', { signal });
    if (!check.http) return 'passed';
    const request = get({
      createConnection: () => socket,
      host: target.address,
      port: check.port ?? target.port,
      defaultPort: check.secure ? 443 : 80,
      path: check.http.path,
      headers: { 'User-Agent': USER_AGENT },
    }).on('error', () => {});
    const [response] = (await once(request, 'response', { signal })) as [IncomingMessage];
    await once(response.resume(), 'end', { signal });
    const status = response.statusCode ?? 0;
    return check.http.statuses.some(([from, to]) => status >= from && status <= to) ? 'passed' : status;
  } catch (error) {
    if (signal.aborted) return 'timeout';
    return (error as NodeJS.ErrnoException).code === 'ECONNREFUSED' ? 'refused' : 'broken';
  } finally {
    socket.destroy();
  }
}
