import { open } from 'node:fs/promises';
import type { HttpRequest, HttpResponse } from '../../protocol/http.ts';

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

/** One range of bytes, both ends included. Anything else is ignored, as HTTP allows. */
function parseRange(header: string | undefined, size: number): { start: number; end: number } | undefined {
  const [, first, last] = /^bytes=(\d*)-(\d*)$/.exec(header ?? '') ?? [];
  if (!first) return last ? { start: Math.max(0, size - Number(last)), end: size - 1 } : undefined;
  if (last && Number(last) < Number(first)) return undefined;
  return { start: Number(first), end: Math.min(last ? Number(last) : size, size - 1) };
}
