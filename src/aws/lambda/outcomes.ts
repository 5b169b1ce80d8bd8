import { isJsonObject } from '../../lib/json.ts';
import { parseJson } from '../../lib/json-text.ts';
import { startOf } from '../../lib/mask.ts';
import type { Ending } from '../../protocol/sandbox.ts';
import type { Masker } from '../../store/redactor.ts';
import type { FunctionError, Outcome } from './model.ts';

const KEPT = { characters: 4096, frames: 40, charactersOfFrame: 1000 };

export interface Verdict {
  outcome: Outcome;
  /** What Invoke answers with. */
  payload: string;
  /** The line that Lambda itself adds to the log. */
  notice?: string;
}

/** Says what the end of a sandbox's invocation means, in Lambda's words. */
export function verdictOn(
  ending: Ending,
  { requestId, seconds, duringInit }: { requestId: string; seconds: number; duringInit: boolean },
): Verdict {
  const ownError = (errorType: string, reason: string): Omit<Verdict, 'outcome'> => {
    const errorMessage = `RequestId: ${requestId} Error: ${reason}`;
    return { payload: JSON.stringify({ errorType, errorMessage }), notice: errorMessage };
  };
  switch (ending.kind) {
    case 'response':
      return { outcome: { kind: 'returned', result: ending.body }, payload: ending.body };
    case 'error':
      return { outcome: { kind: 'failed', error: errorIn(ending.body), duringInit }, payload: ending.body };
    case 'timeout': {
      const error = ownError('Sandbox.Timedout', `Task timed out after ${seconds.toFixed(2)} seconds`);
      return { ...error, outcome: { kind: 'timed-out', seconds, duringInit } };
    }
    case 'exit': {
      const { code, signal } = ending;
      // Nothing but the kernel, when memory runs out, has cause to kill the runtime.
      const how = signal === 'SIGKILL' ? 'signal: killed' : signal ? `signal: ${signal}` : `exit status ${code}`;
      const reason = code === 0 ? 'Runtime exited without providing a reason' : `Runtime exited with error: ${how}`;
      const error = ownError(signal === 'SIGKILL' ? 'Runtime.OutOfMemory' : 'Runtime.ExitError', reason);
      return { ...error, outcome: { kind: 'failed', error: errorIn(error.payload), duringInit } };
    }
    case 'lost':
      return { outcome: { kind: 'not-run', reason: `The function's sandbox failed: ${ending.reason}` }, payload: '' };
  }
}

/** Python's runtime calls the trace `stackTrace`, and that of Node.js calls it `trace`. */
function errorIn(body: string): FunctionError {
  const parsed = parseJson(body);
  const { errorType, errorMessage, stackTrace, trace = stackTrace } = isJsonObject(parsed) ? parsed : {};
  return {
    errorType: typeof errorType === 'string' ? errorType : 'Error',
    errorMessage: typeof errorMessage === 'string' ? errorMessage : body,
    trace: Array.isArray(trace) ? trace.filter((line) => typeof line === 'string') : [],
  };
}

/** Cuts and masks an outcome, for its record. */
export function outcomeToKeep(outcome: Outcome, mask: Masker): Outcome {
  const kept = (text: string, length = KEPT.characters): string => mask(startOf(text, length));
  if (outcome.kind === 'returned') return { ...outcome, result: kept(outcome.result) };
  if (outcome.kind === 'not-run') return { ...outcome, reason: kept(outcome.reason) };
  if (outcome.kind !== 'failed') return outcome;
  const { errorType, errorMessage, trace } = outcome.error;
  const frames = trace.toSpliced(KEPT.frames / 2, Math.max(0, trace.length - KEPT.frames));
  const error = {
    errorType: kept(errorType),
    errorMessage: kept(errorMessage),
    trace: frames.map((frame) => kept(frame, KEPT.charactersOfFrame)),
  };
  return { ...outcome, error };
}
