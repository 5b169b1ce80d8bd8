import { realpathSync, statSync } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { isIP } from 'node:net';
import { join, sep } from 'node:path';
import { HostError } from '../lib/host-error.ts';
import type { HttpRequest, HttpResponse } from '../lib/http.ts';
import { textResponse } from '../lib/node-http.ts';
import { isServerUrl } from '../protocol/control/control.ts';
import { fileResponse } from './file-response.ts';
import type { Routes } from './routes.ts';
import { passOn } from './upstream.ts';
import { nameBelow, nameOf } from './url-names.ts';

export interface Mirror {
  url: string;
  /** A file that answers the URL, or a folder or another URL that answers everything below it. */
  path: string;
}

interface CheckedMirror {
  hostname: string;
  name: string;
  /** A mirror with a query answers that query only; one without answers any. */
  query: string;
  path: string;
  kind: 'file' | 'folder' | 'server';
}

/** URLs answered from this machine's disk, or by a server that the user has named. */
export class Mirrors {
  readonly #mirrors: CheckedMirror[];

  constructor(
    mirrors: Mirror[],
    private readonly routes: Routes,
  ) {
    this.#mirrors = mirrors.map(check).sort((a, b) => b.name.length - a.name.length || b.query.length - a.query.length);
  }

  hasHost(hostname: string): boolean {
    return this.#mirrors.some((mirror) => mirror.hostname === hostname);
  }

  /** The answer of the most specific mirror that covers the URL. */
  async answer(request: HttpRequest, url: URL): Promise<HttpResponse | undefined> {
    for (const { name, query, path, kind } of this.#mirrors) {
      const rest = nameBelow(name, nameOf(url) ?? '');
      if (rest === undefined || (rest && kind === 'file') || (query && query !== url.search)) continue;
      if (kind === 'server') return fromServer(this.routes, request, url, name, path);
      const file = kind === 'folder' ? await fileInside(path, rest) : path;
      return file
        ? fileResponse(request, file)
        : textResponse(404, `Stackyard's mirror of ${name} has no ${rest || 'index.html'}.`);
    }
    return undefined;
  }
}

function check({ url, path }: Mirror): CheckedMirror {
  const parsed = URL.parse(url);
  const name = parsed && /^https?:$/.test(parsed.protocol) ? nameOf(parsed) : undefined;
  if (!parsed || name === undefined) {
    throw new HostError(
      `Cannot mirror ${url}: it is not an http or https URL.`,
      'Write --mirror https://HOST/PATH=FILE.',
    );
  }
  if (isIP(parsed.hostname) || !parsed.hostname.includes('.')) {
    throw new HostError(`Cannot mirror ${url}: guests find mirrors through DNS.`, 'Use a host name with a domain.');
  }
  const { hostname, search: query } = parsed;
  if (isServerUrl(path)) {
    if (!URL.canParse(path))
      throw new HostError(`Cannot mirror ${url}: ${path} is not a URL.`, 'Write http://HOST:PORT.');
    return { hostname, name, query, path, kind: 'server' };
  }
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found) throw new HostError(`Cannot mirror ${url}: ${path} does not exist.`, 'Name a file or a folder.');
  return { hostname, name, query, path: realpathSync(path), kind: found.isDirectory() ? 'folder' : 'file' };
}

/** Asks a server, such as a container registry, for the part of a URL that is below the mirror's `name`. */
async function fromServer(
  routes: Routes,
  request: HttpRequest,
  url: URL,
  name: string,
  server: string,
): Promise<HttpResponse> {
  // Segments are counted in the name, where an escaped slash is a slash. The last slash matters to a registry.
  const below = nameBelow(name, nameOf(url) ?? '') ?? '';
  const rest = below
    .split('/')
    .map((each) => encodeURIComponent(each).replaceAll('%3A', ':'))
    .join('/');
  const base = server.replace(/\/?$/, '/');
  const target = new URL(`${base}${rest}${below && url.pathname.endsWith('/') ? '/' : ''}${url.search}`);
  const { host: _host, ...headers } = request.headers;
  const response = await passOn(routes, { ...request, headers, url: target.pathname + target.search }, target, {
    trusted: true,
  });
  const location = response.headers?.location;
  if (!location?.startsWith(base)) return response;
  return {
    ...response,
    headers: { ...response.headers, location: `${url.protocol}//${name}/${location.slice(base.length)}` },
  };
}

/** A regular file in the folder. A symbolic link that leads out of it counts as absent. */
async function fileInside(folder: string, relativePath: string): Promise<string | undefined> {
  for (const candidate of [relativePath, join(relativePath, 'index.html')]) {
    const path = await realpath(join(folder, candidate)).catch(() => undefined);
    if (path?.startsWith(join(folder, sep)) && (await stat(path)).isFile()) return path;
  }
  return undefined;
}
