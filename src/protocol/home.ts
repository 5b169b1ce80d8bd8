import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import envPaths from 'env-paths';
import type { ServerOptions } from './control.ts';

/** How a client finds the running server. A server that was killed leaves it behind. */
export interface ServerRecord {
  pid: number;
  endpoint: string;
  accessKeyId: string;
  secretAccessKey: string;
  options: ServerOptions;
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

  create(): void {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
  }

  readServerRecord(): ServerRecord | undefined {
    try {
      return JSON.parse(readFileSync(this.path('server.json'), 'utf8')) as ServerRecord;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT' || error instanceof SyntaxError) return undefined;
      throw error;
    }
  }

  writeServerRecord(record: ServerRecord): void {
    writeFileSync(this.path('server.pid'), `${record.pid}\n`);
    writeFileSync(this.path('server.json.new'), JSON.stringify(record), { mode: 0o600 });
    renameSync(this.path('server.json.new'), this.path('server.json'));
  }

  removeServerRecord(): void {
    for (const name of ['server.json', 'server.pid']) rmSync(this.path(name), { force: true });
  }
}
