import { messageOf } from '../../lib/host-error.ts';
import { Failure } from '../common/failure.ts';
import { log } from '../common/log.ts';

/** The kinds of retry. AWS's scripts never give up on a busy service, and ours do after about ten minutes. */
export type Retry = 'never' | 'transient' | 'throttled';
const THROTTLED_ATTEMPTS = 64;

export class RemoteFailure extends Failure {
  constructor(
    message: string,
    readonly retry: Retry,
    hint?: string,
  ) {
    super(message, { hint });
  }
}

export function retryFor(status: number): Retry {
  if (status === 503) return 'throttled';
  return status === 404 || status === 408 || status >= 500 ? 'transient' : 'never';
}

/** Errors that are not Failures come from the network, and are retried. */
export async function withRetries<Result>(attempt: () => Promise<Result>, attempts = 5): Promise<Result> {
  for (let made = 1; ; made++) {
    try {
      return await attempt();
    } catch (error) {
      const retry = error instanceof RemoteFailure ? error.retry : error instanceof Failure ? 'never' : 'transient';
      if (made >= { never: 0, transient: attempts, throttled: THROTTLED_ATTEMPTS }[retry]) throw error;
      const seconds = Math.random() * Math.min(20, 2 ** made - 1);
      log.warning(`${messageOf(error)}; trying again in ${seconds.toFixed(1)} s`);
      await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
    }
  }
}
