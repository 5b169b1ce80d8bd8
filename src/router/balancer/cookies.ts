import { createHash } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { CookiePlan } from '../../protocol/router/balancer-plan.ts';

/** Returns the value that stands for a target or a pool in a cookie. It is the same after a restart. */
export function cookieValue(id: string): string {
  return createHash('sha256').update(id).digest('hex').slice(0, 32);
}

export function readCookie({ headers }: IncomingMessage, { name }: CookiePlan): string | undefined {
  const pairs = (headers.cookie ?? '').split(';').map((pair) => pair.trim().split('='));
  return pairs.find(([key]) => key === name || key === `${name}CORS`)?.[1];
}

/** The Set-Cookie headers that keep a client where it is, beside those that the application sent. */
export function stickyCookies({ name, seconds, follows }: CookiePlan, value: string, sent: string[]): string[] {
  if (follows && !sent.some((cookie) => follows === '*' || cookie.startsWith(`${follows}=`))) return [];
  const expiry = seconds ? `; Expires=${new Date(Date.now() + seconds * 1000).toUTCString()}` : '';
  const cookie = `=${value}${expiry}; Path=/`;
  return follows ? [name + cookie] : [name + cookie, `${name}CORS${cookie}; SameSite=None; Secure`];
}
