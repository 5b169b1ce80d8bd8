import { mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import envPaths from 'env-paths';
import type { ServerOptions } from '../protocol/control/control.ts';
import { HostError, messageOf } from './host-error.ts';

/** How a client finds the running server. A server that was killed leaves it behind. */
export interface ServerRecord {
  pid: number;
  endpoint: string;
  accessKeyId: string;
  secretAccessKey: string;
  options: ServerOptions;
  /** The folder that it was written in, which a copy of the home does not share. */
  folderId?: string;
}

/** The folder that holds one server's state, and the cache that it shares with others. */
export class Home {
  readonly folder: string;
  readonly cacheFolder: string;

  constructor(folder = process.env.STACKYARD_HOME) {
    const usual = envPaths('stackyard', { suffix: '' });
    this.folder = resolve(folder || usual.data);
    this.cacheFolder = resolve(process.env.STACKYARD_CACHE || usual.cache);
  }

  get logFile(): string {
    return this.path('server.log');
  }

  path(...names: string[]): string {
    return join(this.folder, ...names);
  }

  /** The folder's device and inode, which are the same by whatever path it is reached. */
  folderId(): string {
    const { dev, ino } = statSync(this.folder, { bigint: true });
    return `${dev}:${ino}`;
  }

  create(): void {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
  }

  readServerRecord(): ServerRecord | undefined {
    try {
      return this.read('server.json');
    } catch (error) {
      if (error instanceof SyntaxError) return undefined;
      throw error;
    }
  }

  writeServerRecord(record: ServerRecord): void {
    writeFileSync(this.path('server.pid'), `${record.pid}\n`);
    this.write('server.json', { ...record, folderId: this.folderId() });
  }

  removeServerRecord(): void {
    for (const name of ['server.json', 'server.pid']) rmSync(this.path(name), { force: true });
  }

  /** The options that `serve` was last given as flags. A damaged file is an error, since the defaults allow more. */
  readRememberedOptions(): Partial<ServerOptions> {
    try {
      return this.read('options.json') ?? {};
    } catch (error) {
      const problem = `Cannot read ${this.path('options.json')}: ${messageOf(error)}.`;
      throw new HostError(problem, 'Run `stackyard serve` with the options that you want.');
    }
  }

  rememberOptions(options: Partial<ServerOptions>): void {
    this.write('options.json', options);
  }

  private read<T>(name: string): T | undefined {
    try {
      return JSON.parse(readFileSync(this.path(name), 'utf8')) as T;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
      throw error;
    }
  }

  private write(name: string, value: unknown): void {
    writeFileSync(this.path(`${name}.new`), JSON.stringify(value), { mode: 0o600 });
    renameSync(this.path(`${name}.new`), this.path(name));
  }
}
