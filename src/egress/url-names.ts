import { unescape } from 'node:querystring';
import type { HttpRequest } from '../lib/http.ts';

// These functions reduce a URL to the name by which mirrors and the package cache know it.

/** The URL that a request is for. Undefined if its host or path is malformed. */
export function urlOf({ scheme, headers, url }: HttpRequest): URL | undefined {
  if (!url.startsWith('/') || !/^[\w.-]+(:\d+)?$/.test(headers.host ?? '')) return undefined;
  const parsed = URL.parse(`${scheme}://${headers.host}${url}`);
  return parsed && nameOf(parsed) !== undefined ? parsed : undefined;
}

/**
 * Gives a URL's host and path, the same with either scheme, with escapes and with doubled slashes. It gives undefined
 * for a path whose escapes hide a way up.
 */
export function nameOf(url: URL): string | undefined {
  const segments = unescape(url.pathname).split('/');
  if (segments.some((segment) => segment === '..' || segment.includes('\0'))) return undefined;
  return [url.host, ...segments.filter(Boolean)].join('/');
}

/** What follows `prefix` in `name`: empty if they are equal, undefined unless `name` is at or below it. */
export function nameBelow(prefix: string, name: string): string | undefined {
  return `${name}/`.startsWith(`${prefix}/`) ? name.slice(prefix.length + 1) : undefined;
}
