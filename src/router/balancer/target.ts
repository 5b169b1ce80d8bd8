import { Agent as HttpAgent } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import { addressTest } from '../../protocol/addresses.ts';
import type { HealthCheckPlan, TargetPlan, TargetReport } from '../../protocol/balancer-plan.ts';
import { cookieValue } from './cookies.ts';
import { Health } from './health.ts';
import { probe } from './probe.ts';

/** Idle connections are dropped sooner than web servers drop them, or a request could meet one that is closing. */
const AGENT_OPTIONS = { keepAlive: true, timeout: 1000, noDelay: true };

/** A client's request or connection. */
interface Work {
  once(event: 'close', listener: () => void): unknown;
  destroy(): unknown;
}

/** One registration: its health, and the work that it has in hand. */
export class Target {
  readonly health: Health;
  readonly cookie: string;
  readonly agents = { http: new HttpAgent(AGENT_OPTIONS), https: new HttpsAgent(AGENT_OPTIONS) };
  readonly #work = new Set<Work>();

  constructor(
    public plan: TargetPlan,
    check: HealthCheckPlan,
    private readonly onChange: () => void,
  ) {
    this.cookie = cookieValue(plan.id);
    this.health = new Health(check, (current) => probe(this.plan, current), onChange);
  }

  get load(): number {
    return this.#work.size;
  }

  follow(plan: TargetPlan, check: HealthCheckPlan): void {
    this.plan = plan;
    this.health.follow(check);
  }

  admits(client: string): boolean {
    return !this.plan.admittedClients || addressTest(this.plan.admittedClients)(client);
  }

  report(): TargetReport {
    const { state, lastCheck } = this.health;
    return { state, lastCheck, drained: this.plan.draining && this.load === 0 };
  }

  take(work: Work): void {
    this.#work.add(work);
    work.once('close', () => {
      this.#work.delete(work);
      if (this.plan.draining && this.load === 0) this.onChange();
    });
  }

  /** Its time to drain is over. */
  cutOff(): void {
    this.health.stop();
    for (const work of this.#work) work.destroy();
    for (const agent of Object.values(this.agents)) agent.destroy();
  }
}
