import type { Collection } from '../store/collection.ts';
import type { Store } from '../store/store.ts';

interface Lag {
  /** How far this clock is behind the wall clock. */
  ms: number;
  stoppedAt?: number;
}

/** While the clock stands still, a timer looks at it no more often than this. */
const RECHECK_MS = 250;
const MAX_TIMER_MS = 2 ** 31 - 1;

/** The time that a template's time-outs run on. It stands still during work that AWS would not have to do. */
export class Clock {
  private readonly stored: Collection<Lag>;
  private lag: Lag;
  private holds = 0;

  constructor(store: Store) {
    this.stored = store.collection('clock');
    this.lag = this.stored.get('', 'lag') ?? { ms: 0 };
    if (this.lag.stoppedAt !== undefined) this.restart();
  }

  /** Returns the time in milliseconds. Compare it only with other readings of this clock. */
  now(): number {
    return (this.lag.stoppedAt ?? Date.now()) - this.lag.ms;
  }

  async standStillDuring<T>(work: () => Promise<T>): Promise<T> {
    if (this.holds++ === 0) this.keep({ ...this.lag, stoppedAt: Date.now() });
    try {
      return await work();
    } finally {
      if (--this.holds === 0) this.restart();
    }
  }

  /** Calls back once the clock reads `time`, unless the returned function is called first. A function may put it off. */
  at(when: number | (() => number), callback: () => void): () => void {
    const time = typeof when === 'number' ? (): number => when : when;
    const arm = (): NodeJS.Timeout => {
      const soonest = this.holds > 0 ? RECHECK_MS : 0;
      return setTimeout(check, Math.min(Math.max(time() - this.now(), soonest), MAX_TIMER_MS));
    };
    const check = (): void => {
      if (this.now() >= time()) callback();
      else timer = arm();
    };
    let timer = arm();
    return () => clearTimeout(timer);
  }

  private restart(): void {
    this.keep({ ms: Date.now() - this.now() });
  }

  private keep(lag: Lag): void {
    this.lag = lag;
    this.stored.put('', 'lag', lag);
  }
}
