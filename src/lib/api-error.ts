import type { JsonPath } from './json.ts';

/** A refusal as AWS words it. `explanation` is ours, and never replaces AWS's message. */
export class ApiError extends Error {
  readonly status: number;
  readonly explanation: string | undefined;
  /** The path of the request's member that is at fault. It starts at `Resources` if another resource gave the member. */
  readonly member: JsonPath | undefined;

  constructor(
    readonly code: string,
    message: string,
    options: { status?: number; explanation?: string; member?: JsonPath; cause?: unknown } = {},
  ) {
    super(message, { cause: options.cause });
    this.status = options.status ?? 400;
    this.explanation = options.explanation;
    this.member = options.member;
  }
}

/** Whether a refusal is for a limit of ours, which AWS does not have. Every such message names Stackyard. */
export function isOwnLimit(message: string): boolean {
  return /(?<![\w/:-])Stackyard(?![\w/-])/.test(message);
}

export function validationError(message: string, explanation?: string): ApiError {
  return new ApiError('ValidationError', message, { explanation });
}

export function invalidValue(message: string, explanation?: string): ApiError {
  return new ApiError('InvalidParameterValue', message, { explanation });
}

/** Joins AWS's message and our explanation, for where only one text can be shown. */
export function withExplanation({ message, explanation }: ApiError): string {
  return [message, explanation].filter(Boolean).join(' ');
}
