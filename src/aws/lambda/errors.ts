import { ApiError } from '../../lib/api-error.ts';

export const CANNOT_ASSUME = 'The role defined for the function cannot be assumed by Lambda.';

export function invalid(message: string, explanation?: string): ApiError {
  return new ApiError('InvalidParameterValueException', message, { explanation });
}

export function notFound(message: string): ApiError {
  return new ApiError('ResourceNotFoundException', message, { status: 404 });
}

export function conflict(message: string, explanation?: string): ApiError {
  return new ApiError('ResourceConflictException', message, { status: 409, explanation });
}
