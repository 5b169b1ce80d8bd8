import { ApiError } from '../../lib/api-error.ts';

export function invalidBatch(problem: string, explanation?: string): ApiError {
  return new ApiError('InvalidChangeBatch', `[${problem}]`, { explanation });
}

export function invalidInput(message: string): ApiError {
  return new ApiError('InvalidInput', message);
}
