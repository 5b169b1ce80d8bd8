import { type ServerResponse, STATUS_CODES } from 'node:http';
import type { ListenerState } from './listener.ts';

/** Sends a response that the balancer makes itself. */
export function reply(
  state: ListenerState,
  response: ServerResponse,
  status: number,
  headers: object,
  body: string,
): void {
  const length = Buffer.byteLength(body);
  const own = { Server: 'awselb/2.0', 'Content-Length': length, ...headers, ...state.listener.responseHeaders };
  response.writeHead(status, own).end(body);
}

/** A classic balancer sends the status alone. */
export function replyWithPage(
  state: ListenerState,
  response: ServerResponse,
  status: number,
  headers: object = {},
): void {
  if (state.plan.kind === 'classic') return reply(state, response, status, headers, '');
  const title = `${status} ${STATUS_CODES[status]}`;
  const page = `<html><head><title>${title}</title></head><body><h1>${title}</h1></body></html>\n`;
  reply(state, response, status, { 'Content-Type': 'text/html', ...headers }, page);
}
