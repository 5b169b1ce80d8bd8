import { ApiError } from '../../lib/api-error.ts';
import { messageOf } from '../../lib/host-error.ts';
import type { HttpResponse } from '../../lib/http.ts';
import type { ControlError } from '../../protocol/control/control.ts';

// These helpers build the answers that the command line's routes and the console's share.

/** The most bytes in a request, which may hold a template and all that it nests. */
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
