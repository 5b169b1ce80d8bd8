import { realpathSync, statSync } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { isIP } from 'node:net';
import { join, sep } from 'node:path';
import { HostError } from '../../protocol/host-error.ts';
import type { HttpRequest, HttpResponse } from '../../protocol/http.ts';
import { textResponse } from '../../protocol/node-http.ts';
import { fileResponse } from './file-response.ts';
import { nameBelow, nameOf } from './resource-name.ts';

export interface Mirror {
  url: string;
  /** A file that answers the URL, or a folder that answers everything below it. */
  path: string;
}

interface CheckedMirror {
  hostname: string;
  name: string;
  /** A mirror with a query answers that query only; one without answers any. */
  query: string;
  path: string;
  isFolder: boolean;
}

/** URLs answered from this machine's disk. */
export class Mirrors {
  readonly #mirrors: CheckedMirror[];

  constructor(mirrors: Mirror[]) {
    this.#mirrors = mirrors.map(check).sort((a, b) => b.name.length - a.name.length || b.query.length - a.query.length);
  }

  hasHost(hostname: string): boolean {
    return this.#mirrors.some((mirror) => mirror.hostname === hostname);
  }

  /** The answer of the most specific mirror that covers the URL. */
  async answer(request: HttpRequest, url: URL): Promise<HttpResponse | undefined> {
    for (const { name, query, path, isFolder } of this.#mirrors) {
      const rest = nameBelow(name, nameOf(url) ?? '');
      if (rest === undefined || (rest && !isFolder) || (query && query !== url.search)) continue;
      const file = isFolder ? await fileInside(path, rest) : path;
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
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found) throw new HostError(`Cannot mirror ${url}: ${path} does not exist.`, 'Name a file or a folder.');
  return {
    hostname: parsed.hostname,
    name,
    query: parsed.search,
    path: realpathSync(path),
    isFolder: found.isDirectory(),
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
