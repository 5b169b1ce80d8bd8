import { CONTROL_PATH } from '../protocol/control/control.ts';

// Storage belongs to one origin, port included. A cookie would go to the guests' forwarded ports as well.
const KEY = 'token';

export function token(): string {
  return localStorage.getItem(KEY) ?? 'none';
}

/**
 * Keeps the token that a link from the command line brings, and takes it out of the address. Any page can send the
 * browser to such a link, so one that the server does not know changes nothing.
 */
export async function takeTokenFromAddress(): Promise<boolean> {
  const secret = /^#token=([\w-]+)/.exec(location.hash)?.[1];
  if (!secret) return false;
  location.replace('#/');
  const headers = { authorization: `Bearer ${secret}` };
  const response = await fetch(`${CONTROL_PATH}console/token`, { method: 'POST', headers }).catch(() => undefined);
  if (response?.ok) localStorage.setItem(KEY, (await response.json()) as string);
  return response?.ok === true;
}
