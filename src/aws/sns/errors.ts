import { ApiError } from '../../lib/api-error.ts';

export function invalidParameter(detail: string): ApiError {
  return new ApiError('InvalidParameter', `Invalid parameter: ${detail}`);
}

export function notFound(kind: 'Topic' | 'Subscription'): ApiError {
  return new ApiError('NotFound', `${kind} does not exist`, { status: 404 });
}
