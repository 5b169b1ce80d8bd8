import { ApiError } from '../../lib/api-error.ts';
import type { HttpRequest } from '../../lib/http.ts';

/** Reads a whole request body, and refuses it as soon as it is known to be longer than `maxBytes`. */
export async function readBody(request: Pick<HttpRequest, 'headers' | 'body'>, maxBytes: number): Promise<Buffer> {
  const refuse = (): never => {
    // The rest is discarded rather than cut off, so that the client gets to read the answer.
    request.body.resume();
    throw new ApiError('RequestEntityTooLarge', `The request body is larger than ${maxBytes} bytes.`, { status: 413 });
  };
  if (Number(request.headers['content-length']) > maxBytes) refuse();
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of request.body.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    length += chunk.length;
    if (length > maxBytes) break;
    chunks.push(chunk);
  }
  return length > maxBytes ? refuse() : Buffer.concat(chunks);
}
