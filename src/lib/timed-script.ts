import type { Context, Script } from 'node:vm';

const MOST_TRIES = 3;

/**
 * Runs a script that is safe to repeat, and throws if it takes more than `timeout` milliseconds. Time that the process
 * spent waiting for a processor is not the script's fault, so it then runs again.
 */
export function runTimed(script: Script, context: Context, timeout: number): unknown {
  for (let tries = 1; ; tries++) {
    const before = process.cpuUsage();
    try {
      return script.runInContext(context, { timeout });
    } catch (error) {
      const { user, system } = process.cpuUsage(before);
      const wasStarved = (user + system) / 1000 < timeout / 4;
      const timedOut = (error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
      if (!timedOut || !wasStarved || tries === MOST_TRIES) throw error;
    }
  }
}
