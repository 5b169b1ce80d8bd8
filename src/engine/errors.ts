import { ApiError } from '../lib/api-error.ts';
import type { JsonPath } from '../lib/json.ts';
import type { Diagnostic } from '../template/diagnostic.ts';

/** A request refused for what its template or parameters say, with what a client needs to point at the lines. */
export class TemplateRefusal extends ApiError {
  constructor(
    readonly diagnostics: readonly [Diagnostic, ...Diagnostic[]],
    readonly source: { text: string; file?: string },
    code = 'ValidationError',
  ) {
    super(code, diagnostics[0].awsMessage, { explanation: diagnostics[0].explanation });
  }
}

/** Fails a stack's operation with no resource to blame. */
export class StackFailure extends Error {
  constructor(
    reason: string,
    readonly details: { rule: string; explanation?: string; path: JsonPath },
  ) {
    super(reason);
  }
}

/** Unwinds a phase when the server stops, leaving the store as a kill would. */
export class Stopped extends Error {}
