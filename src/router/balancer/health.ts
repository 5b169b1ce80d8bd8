import { isDeepStrictEqual } from 'node:util';
import type { CheckFailure, HealthCheckPlan, TargetReport } from '../../protocol/router/balancer-plan.ts';

type Result = 'passed' | CheckFailure;

/** A new target is checked this often until it is first healthy, so that nobody waits minutes for a boot of seconds. */
const EAGER = { everyMs: 500, forMs: 10 * 60_000 };

/** The checks of one target, and the state that they add up to. */
export class Health {
  state: TargetReport['state'] = 'initial';
  lastCheck?: Result;
  #passes = 0;
  #failures = 0;
  #lastFailureAt = -Infinity;
  #eagerUntil = Date.now() + EAGER.forMs;
  #timer?: NodeJS.Timeout;
  /** This number changes when the checks stop or start again, so that a check under way is disregarded. */
  #round = 0;

  constructor(
    private check: HealthCheckPlan,
    private readonly probe: (check: HealthCheckPlan) => Promise<Result>,
    private readonly onChange: () => void,
  ) {
    void this.#run();
  }

  follow(check: HealthCheckPlan): void {
    if (isDeepStrictEqual(check, this.check)) return;
    this.stop();
    this.check = check;
    this.#eagerUntil = Date.now() + EAGER.forMs;
    void this.#run();
  }

  stop(): void {
    this.#round++;
    clearTimeout(this.#timer);
  }

  async #run(): Promise<void> {
    const [round, startedAt] = [this.#round, Date.now()];
    const result = await this.probe(this.check);
    if (round !== this.#round) return;
    const before = [this.state, this.lastCheck].join();
    this.#count(result, startedAt);
    if ([this.state, this.lastCheck].join() !== before) this.onChange();
    const pause = Math.min(this.check.intervalMs, Date.now() < this.#eagerUntil ? EAGER.everyMs : Infinity);
    this.#timer = setTimeout(() => void this.#run(), Math.max(0, startedAt + pause - Date.now()));
  }

  #count(result: Result, at: number): void {
    const { intervalMs, healthyThreshold, unhealthyThreshold } = this.check;
    this.lastCheck = result;
    if (result === 'passed') {
      this.#failures = 0;
      if (++this.#passes >= healthyThreshold || this.state === 'initial') this.state = 'healthy';
      if (this.state === 'healthy') this.#eagerUntil = 0;
      return;
    }
    this.#passes = 0;
    // Eager checks must not condemn a target sooner than AWS's would.
    if (at < this.#eagerUntil && at - this.#lastFailureAt < intervalMs) return;
    this.#lastFailureAt = at;
    if (++this.#failures >= unhealthyThreshold) this.state = 'unhealthy';
  }
}
