import { messageOf } from '../../protocol/host-error.ts';
import type { HttpRequest, HttpResponse } from '../../protocol/http.ts';
import { joinHeaders, textResponse } from '../../protocol/node-http.ts';
import { requestUpstream } from './upstream.ts';

const HOP_BY_HOP = /^(connection|expect|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade)$/;

/** Makes a guest's request from this machine. A redirect goes back to the guest, which follows it by its own rules. */
export async function passToInternet(request: HttpRequest, url: URL): Promise<HttpResponse> {
  const { method, headers, closed } = request;
  const chunked = 'transfer-encoding' in headers;
  try {
    const response = await requestUpstream(url, {
      method,
      path: request.url,
      headers: { ...endToEnd(headers), ...(chunked && { 'transfer-encoding': 'chunked' }) },
      body: chunked || Number(headers['content-length']) > 0 ? request.body : undefined,
      signal: closed,
    });
    return { status: response.statusCode ?? 502, headers: endToEnd(joinHeaders(response.rawHeaders)), body: response };
  } catch (error) {
    return textResponse(502, `Stackyard could not fetch ${url.origin}${url.pathname}: ${messageOf(error)}`);
  }
}

function endToEnd(headers: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));
}
