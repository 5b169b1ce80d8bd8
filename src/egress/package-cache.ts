import { hash } from 'node:crypto';
import { mkdir, rm, stat, statfs } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { basename, join } from 'node:path';
import { withLock } from '../compute/images/lock.ts';
import { isDiskFull, messageOf } from '../lib/host-error.ts';
import type { HttpRequest, HttpResponse } from '../lib/http.ts';
import { textResponse } from '../lib/node-http.ts';
import { idleFiles, type Prunable, STALE_AFTER_MS } from '../lib/prunable.ts';
import { abandonedDownloads, Download } from './download.ts';
import { fileResponse } from './file-response.ts';
import type { Routes } from './routes.ts';
import { failedFetch, requestUpstream } from './upstream.ts';
import { nameOf } from './url-names.ts';

/** Packages, and indexes named by their checksum. A repository never changes what is behind such a name. */
const IMMUTABLE = /\.(deb|udeb|ddeb|rpm|drpm)$|\/by-hash\/|\/repodata\/[0-9a-f]{32,}-/;
const MAX_REDIRECTS = 5;
/** A client hears nothing while another server downloads its package, and apt gives up after 30 seconds of that. */
const LONGEST_WAIT_MS = 20_000;
/** With less than this free, nothing more is cached. */
const SPARED_BYTES = 512 * 1024 * 1024;

type Refresh =
  | { kind: 'cached' }
  | { kind: 'no-room' }
  | { kind: 'arriving'; download: Download; headers: Record<string, string> }
  | { kind: 'refused'; response: HttpResponse };

export function packagesFolder(cacheFolder: string): string {
  return join(cacheFolder, 'packages');
}

/** A server that is sending one of these files has it open, and sends it to its end. */
export function prunablePackages(cacheFolder: string, all: boolean): Prunable[] {
  const folder = packagesFolder(cacheFolder);
  return [...idleFiles('package', folder, /^[0-9a-f]{64}$/, all ? 0 : STALE_AFTER_MS), ...abandonedDownloads(folder)];
}

/** Files of package repositories, kept in a folder that several servers may share. */
export class PackageCache {
  readonly #refreshes = new Map<string, Promise<Refresh>>();
  #tidied?: Promise<unknown>;

  constructor(
    private readonly folder: string,
    private readonly routes: Routes,
    private readonly log: (message: string) => void,
  ) {}

  /** Answers with the cached copy, however old it is. */
  async stored(request: HttpRequest, url: URL): Promise<HttpResponse | undefined> {
    return fileResponse(request, this.#pathOf(url)).catch((error: unknown) => {
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
      return undefined;
    });
  }

  /** Answers with the current file. Clients that ask at once share one request to the source. */
  async fetch(request: HttpRequest, url: URL): Promise<HttpResponse> {
    const path = this.#pathOf(url);
    const refresh = await (this.#refreshes.get(path) ?? this.#startRefresh(url, path));
    if (refresh.kind === 'refused') return refresh.response;
    if (refresh.kind === 'no-room') return this.#passOn(request, url);
    if (refresh.kind === 'arriving') {
      const body = refresh.download.read();
      if (body) return { status: 200, headers: refresh.headers, body };
    }
    const stored = await this.stored(request, url);
    if (stored) return stored;
    // `prune` has just taken it.
    if (refresh.kind === 'cached') return this.fetch(request, url);
    return textResponse(502, `Stackyard's download of ${nameOf(url)} broke off.`);
  }

  async #passOn(request: HttpRequest, url: URL): Promise<HttpResponse> {
    try {
      const response = await getFollowingRedirects(this.routes, url, {});
      return { status: response.statusCode ?? 502, headers: headersOf(response).headers, body: response };
    } catch (error) {
      return (await this.stored(request, url)) ?? failedFetch(`${nameOf(url)}`, error);
    }
  }

  #pathOf(url: URL): string {
    return join(this.folder, hash('sha256', `${nameOf(url)}${url.search}`));
  }

  #startRefresh(url: URL, path: string): Promise<Refresh> {
    const refresh = this.#refreshInTurn(url, path);
    this.#refreshes.set(path, refresh);
    void refresh
      .then((result) => (result.kind === 'arriving' ? result.download.finished : undefined))
      .then(() => this.#refreshes.delete(path));
    return refresh;
  }

  /** A package that another server is downloading is waited for, so that cases which run side by side fetch it once. */
  async #refreshInTurn(url: URL, path: string): Promise<Refresh> {
    if (!IMMUTABLE.test(url.pathname) || (await modifiedTime(path))) return this.#refresh(url, path);
    return new Promise((resolve) => {
      let refresh: Promise<Refresh> | undefined;
      const start = (): Promise<Refresh> => {
        clearTimeout(impatience);
        resolve((refresh ??= this.#refresh(url, path)));
        return refresh;
      };
      const impatience = setTimeout(() => void start(), LONGEST_WAIT_MS);
      const download = async (): Promise<void> => {
        const result = await start();
        if (result.kind === 'arriving') await result.download.finished;
      };
      // A full disk has no room for a lock either.
      withLock(join(`${this.folder}.locks`, basename(path)), () => {}, download).catch(() => void start());
    });
  }

  async #refresh(url: URL, path: string): Promise<Refresh> {
    const cachedAt = await modifiedTime(path);
    if (cachedAt && IMMUTABLE.test(url.pathname)) return { kind: 'cached' };
    try {
      if (!(await hasRoom(this.folder))) return { kind: 'no-room' };
      await (this.#tidied ??= Promise.allSettled(abandonedDownloads(this.folder).map((each) => each.remove())));
      const response = await getFollowingRedirects(
        this.routes,
        url,
        cachedAt ? { 'if-modified-since': cachedAt.toUTCString() } : {},
      );
      const status = response.statusCode ?? 0;
      if (status === 200) return await receive(response, path);
      response.resume();
      if (status === 304 && cachedAt) return { kind: 'cached' };
      if (status !== 404 && status !== 410) throw new Error(`it answered ${status}`);
      await rm(path, { force: true });
      return { kind: 'refused', response: textResponse(status, `There is no ${nameOf(url)}.`) };
    } catch (error) {
      const problem = `could not fetch ${nameOf(url)}: ${messageOf(error)}`;
      this.log(`The package proxy ${problem}${cachedAt ? '; serving the cached copy' : ''}`);
      return cachedAt ? { kind: 'cached' } : { kind: 'refused', response: failedFetch(`${nameOf(url)}`, error) };
    }
  }
}

/** A cached file carries its source's Last-Modified as its own. */
async function modifiedTime(path: string): Promise<Date | undefined> {
  return (await stat(path).catch(() => undefined))?.mtime;
}

async function hasRoom(folder: string): Promise<boolean> {
  try {
    await mkdir(folder, { recursive: true });
  } catch (error) {
    if (isDiskFull(error)) return false;
    throw error;
  }
  const { bavail, bsize } = await statfs(folder);
  return bavail * bsize >= SPARED_BYTES;
}

function headersOf(response: IncomingMessage): { headers: Record<string, string>; modified: Date } {
  const { 'last-modified': lastModified = '', 'content-length': length } = response.headers;
  const modified = new Date(Date.parse(lastModified) || Date.now());
  const headers = { 'last-modified': modified.toUTCString(), ...(length && { 'content-length': length }) };
  return { headers, modified };
}

async function receive(response: IncomingMessage, path: string): Promise<Refresh> {
  const { headers, modified } = headersOf(response);
  return { kind: 'arriving', download: await Download.start(response, path, modified), headers };
}

async function getFollowingRedirects(
  routes: Routes,
  source: URL,
  headers: Record<string, string>,
): Promise<IncomingMessage> {
  let url = source;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await requestUpstream(routes, url, { headers, trusted: url.hostname === source.hostname });
    const { location } = response.headers;
    if (!location || ![301, 302, 303, 307, 308].includes(response.statusCode ?? 0)) return response;
    response.resume();
    url = new URL(location, url);
  }
  throw new Error('it redirects too often');
}
