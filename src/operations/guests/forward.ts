import { once } from 'node:events';
import { connect } from 'node:net';
import { portOf, workingUrls } from '../../diagnose/collect/output-urls.ts';
import type { VisitorSources } from '../../diagnose/collect/sources.ts';
import type { Stack } from '../../engine/state/records.ts';
import { ApiError } from '../../lib/api-error.ts';
import type { HttpRequest, HttpResponse } from '../../lib/http.ts';

/** Carries one TCP connection to an output's URL, for a client on another machine. It can name no other address. */
export async function forwardToOutput(
  sources: VisitorSources,
  stack: Stack,
  output: string,
  request: HttpRequest,
): Promise<HttpResponse> {
  const url = URL.parse(new Map(Object.entries((await workingUrls(sources, stack)).urls)).get(output) ?? '');
  if (!url) throw new ApiError('NotFound', `Output ${output} of ${stack.name} does not open.`, { status: 404 });
  const guest = connect({ host: url.hostname, port: portOf(url), noDelay: true });
  await once(guest, 'connect');
  request.body.pipe(guest.on('error', () => {}));
  return { status: 200, headers: { 'content-type': 'application/octet-stream' }, body: guest };
}
