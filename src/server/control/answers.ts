import { ApiError } from '../../protocol/api-error.ts';
import type { ControlError } from '../../protocol/control.ts';
import { messageOf } from '../../protocol/host-error.ts';
import type { HttpResponse } from '../../protocol/http.ts';

/** A template and everything it nests. */
export const LARGEST_REQUEST = 32 * 1024 * 1024;

export function json(value: unknown): HttpResponse {
  return { status: 200, headers: { 'content-type': 'application/json' }, body: JSON.stringify(value) };
}

export function refusal(error: unknown): HttpResponse {
  const body: ControlError = { message: messageOf(error) };
  return { ...json(body), status: error instanceof ApiError ? error.status : 500 };
}

export function noRoute(route: string): ApiError {
  return new ApiError('NotFound', `There is no route ${route}.`, { status: 404 });
}
