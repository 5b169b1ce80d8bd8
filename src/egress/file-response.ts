import { open } from 'node:fs/promises';
import { parseRange } from '../lib/byte-range.ts';
import type { HttpRequest, HttpResponse } from '../lib/http.ts';

/** Answers a GET or HEAD from a file, as a static web server does. */
export async function fileResponse(request: HttpRequest, path: string): Promise<HttpResponse> {
  // One handle gives both size and bytes, even if the file is replaced meanwhile.
  const file = await open(path);
  const { size, mtime } = await file.stat();
  const modified = mtime.toUTCString();
  const headers = { 'accept-ranges': 'bytes', 'content-type': 'application/octet-stream', 'last-modified': modified };
  const withoutBody = async (status: number, more: Record<string, string> = {}): Promise<HttpResponse> => {
    await file.close();
    return { status, headers: { ...headers, ...more } };
  };

  if (request.headers['if-modified-since'] === modified) return withoutBody(304);
  const sameVersion = (request.headers['if-range'] ?? modified) === modified;
  const range = sameVersion ? parseRange(request.headers.range, size) : undefined;
  if (range && range.start >= size) return withoutBody(416, { 'content-range': `bytes */${size}` });

  const status = range ? 206 : 200;
  const extent = {
    'content-length': String(range ? range.end - range.start + 1 : size),
    ...(range && { 'content-range': `bytes ${range.start}-${range.end}/${size}` }),
  };
  if (request.method === 'HEAD') return withoutBody(status, extent);
  return { status, headers: { ...headers, ...extent }, body: file.createReadStream(range) };
}
