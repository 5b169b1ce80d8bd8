import { STATUS_CODES } from 'node:http';
import type { HttpResponse } from '../protocol/http.ts';

/** The entry at a path, else a listing of what is below it. */
export function metadataAt(path: string, entries: [string, string][]): HttpResponse {
  const entry = entries.find(([key]) => key === path || key === `${path}/`);
  if (entry) return plainText(entry[1]);

  const prefix = path && `${path}/`;
  const names = new Set<string>();
  for (const [key] of entries) {
    if (!key.startsWith(prefix)) continue;
    const [name = '', below] = key.slice(prefix.length).split('/');
    // Folders end in a slash, except at the top.
    names.add(below !== undefined && path ? `${name}/` : name);
  }
  const listing = [...names].filter((name) => !names.has(`${name}/`)).sort();
  return listing.length > 0 ? plainText(listing.join('\n')) : failure(404);
}

export function plainText(body: string, headers: Record<string, string> = {}): HttpResponse {
  return { status: 200, headers: { 'content-type': 'text/plain', server: 'EC2ws', ...headers }, body };
}

/** A 401 has no body, so a script that ignores the status reads an empty value, as it does on EC2. */
export function failure(status: number): HttpResponse {
  const title = `${status} - ${STATUS_CODES[status]}`;
  const page = `<html>\n <head>\n  <title>${title}</title>\n </head>\n <body>\n  <h1>${title}</h1>\n </body>\n</html>\n`;
  return { status, headers: { 'content-type': 'text/html', server: 'EC2ws' }, body: status === 401 ? '' : page };
}
