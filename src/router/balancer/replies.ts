import { type ServerResponse, STATUS_CODES } from 'node:http';
import type { Front } from './front.ts';

/** An answer of the balancer's own. */
export function reply(front: Front, response: ServerResponse, status: number, headers: object, body: string): void {
  const length = Buffer.byteLength(body);
  const own = { Server: 'awselb/2.0', 'Content-Length': length, ...headers, ...front.listener.responseHeaders };
  response.writeHead(status, own).end(body);
}

/** A classic balancer sends the status alone. */
export function replyWithPage(front: Front, response: ServerResponse, status: number, headers: object = {}): void {
  if (front.plan.kind === 'classic') return reply(front, response, status, headers, '');
  const title = `${status} ${STATUS_CODES[status]}`;
  const page = `<html><head><title>${title}</title></head><body><h1>${title}</h1></body></html>\n`;
  reply(front, response, status, { 'Content-Type': 'text/html', ...headers }, page);
}
