import { once } from 'node:events';
import { get, Agent as HttpAgent, type IncomingMessage } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import { addressMatcher } from '../../lib/addresses.ts';
import type { CheckFailure, HealthCheckPlan, TargetPlan, TargetReport } from '../../protocol/router/balancer-plan.ts';
import { cookieValue } from './cookies.ts';
import { dial } from './dial.ts';
import { Health } from './health.ts';

const USER_AGENT = 'ELB-HealthChecker/2.0';
/** Idle connections are dropped sooner than web servers drop them, or a request could meet one that is closing. */
const AGENT_OPTIONS = { keepAlive: true, timeout: 1000, noDelay: true };

/** A client's request or connection. */
interface InFlight {
  once(event: 'close', listener: () => void): unknown;
  destroy(): unknown;
}

/** A registered target, with its health and its open requests and connections. */
export class Target {
  readonly health: Health;
  readonly cookie: string;
  readonly agents = { http: new HttpAgent(AGENT_OPTIONS), https: new HttpsAgent(AGENT_OPTIONS) };
  readonly #inFlight = new Set<InFlight>();

  constructor(
    public plan: TargetPlan,
    check: HealthCheckPlan,
    private readonly onChange: () => void,
  ) {
    this.cookie = cookieValue(plan.id);
    this.health = new Health(check, (current) => probe(this.plan, current), onChange);
  }

  get load(): number {
    return this.#inFlight.size;
  }

  follow(plan: TargetPlan, check: HealthCheckPlan): void {
    this.plan = plan;
    this.health.follow(check);
  }

  admits(client: string): boolean {
    return !this.plan.admittedClients || addressMatcher(this.plan.admittedClients)(client);
  }

  report(): TargetReport {
    const { state, lastCheck } = this.health;
    return { state, lastCheck, drained: this.plan.draining && this.load === 0 };
  }

  take(item: InFlight): void {
    this.#inFlight.add(item);
    item.once('close', () => {
      this.#inFlight.delete(item);
      if (this.plan.draining && this.load === 0) this.onChange();
    });
  }

  /** Ends the target's connections, because its time to drain is over. */
  disconnect(): void {
    this.health.stop();
    for (const item of this.#inFlight) item.destroy();
    for (const agent of Object.values(this.agents)) agent.destroy();
  }
}

/** Checks a target once, on a connection of its own. */
async function probe(target: TargetPlan, check: HealthCheckPlan): Promise<'passed' | CheckFailure> {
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
