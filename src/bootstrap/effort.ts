/** The budget for one stack. Fifty instances with 200 commands each take about half of it. */
const MOST_STEPS = 250_000;

/** What each thing costs, by the memory that it takes. */
export const STEPS = { value: 1, word: 1, call: 6, event: 2, character: 1 / 16 };

/**
 * Bounds the work of following one stack's bootstraps. Scripts, configSets and variables can each repeat the others, so
 * only a shared bound holds. Whoever is refused stops, and what was found is then not to be trusted.
 */
export class Effort {
  private remaining = MOST_STEPS;

  get exhausted(): boolean {
    return this.remaining < 0;
  }

  exhaust(): void {
    this.remaining = -1;
  }

  allows(steps: number): boolean {
    this.remaining -= steps;
    return !this.exhausted;
  }
}
