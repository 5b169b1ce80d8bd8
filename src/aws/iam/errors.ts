import { ApiError } from '../../lib/api-error.ts';

export const INVALID = 'ValidationError';

export function noSuchEntity(message: string, explanation?: string): ApiError {
  return new ApiError('NoSuchEntity', message, { status: 404, explanation });
}

export function limitExceeded(message: string): ApiError {
  return new ApiError('LimitExceeded', message, { status: 409 });
}

export function quotaExceeded(quota: string, limit: number): ApiError {
  return limitExceeded(`Cannot exceed quota for ${quota}: ${limit}`);
}

export function deleteConflict(message: string): ApiError {
  return new ApiError('DeleteConflict', message, { status: 409 });
}

export function malformedPolicy(message: string, explanation?: string): ApiError {
  return new ApiError('MalformedPolicyDocument', message, { explanation });
}

/** Runs a removal, and ignores the error if the entity is already gone. */
export function ignoreMissing(remove: () => void): void {
  try {
    remove();
  } catch (error) {
    if (!(error instanceof ApiError && error.code === 'NoSuchEntity')) throw error;
  }
}
