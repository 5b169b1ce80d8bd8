import { ApiError } from '../../protocol/api-error.ts';

export function invalid(message: string, explanation?: string): ApiError {
  return new ApiError('ValidationError', message, { explanation });
}

/** Runs a check of EC2's, and gives its refusal as Auto Scaling's own. */
export function askingEc2<T>(check: () => T, preamble = ''): T {
  try {
    return check();
  } catch (error) {
    throw error instanceof ApiError ? invalid(preamble + error.message, error.explanation) : error;
  }
}
