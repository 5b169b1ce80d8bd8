import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { type FileHandle, open, rename, rm } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { HOUR_MS, idleFiles, type Prunable } from '../lib/prunable.ts';

const CHUNK_BYTES = 128 * 1024;

interface Target {
  partialPath: string;
  path: string;
  modified: Date;
}

/** Lists the files that killed servers left half written. A download of another server that shares the folder is spared. */
export function abandonedDownloads(folder: string): Prunable[] {
  return idleFiles('package', folder, /\.partial$/, HOUR_MS);
}

/**
 * A body on its way into the cache, which any number of clients read as it arrives, each at its own pace. The file
 * gets its name only once it is whole.
 */
export class Download {
  /** Settles when the file is in place or given up. It never rejects: readers hear of a failure. */
  readonly finished: Promise<void>;
  readonly #progress = new EventEmitter().setMaxListeners(0);
  #written = 0;
  #outcome?: 'whole' | Error;
  #users = 1;

  static async start(source: Readable, path: string, modified: Date): Promise<Download> {
    const partialPath = `${path}.${randomUUID()}.partial`;
    try {
      return new Download(await open(partialPath, 'wx+'), source, { partialPath, path, modified });
    } catch (error) {
      source.destroy();
      throw error;
    }
  }

  private constructor(
    private readonly file: FileHandle,
    source: Readable,
    target: Target,
  ) {
    this.finished = this.#save(source, target);
  }

  /** Streams the body from its first byte, or gives undefined once the download is over, when the cache has the answer. */
  read(): Readable | undefined {
    if (this.#outcome) return undefined;
    this.#users++;
    return Readable.from(this.#chunks(), { objectMode: false }).once('close', () => void this.#release());
  }

  async #save(source: Readable, { partialPath, path, modified }: Target): Promise<void> {
    try {
      for await (const chunk of source as AsyncIterable<Buffer>) {
        await this.file.appendFile(chunk);
        this.#written += chunk.length;
        this.#progress.emit('change');
      }
      await this.file.datasync();
      await this.file.utimes(new Date(), modified);
      await rename(partialPath, path);
      this.#outcome = 'whole';
    } catch (cause) {
      await rm(partialPath, { force: true }).catch(() => {});
      this.#outcome = new Error('The download broke off.', { cause });
    }
    this.#progress.emit('change');
    void this.#release();
  }

  async *#chunks(): AsyncGenerator<Buffer> {
    let position = 0;
    while (position < this.#written || this.#outcome !== 'whole') {
      if (this.#outcome instanceof Error) throw this.#outcome;
      const length = Math.min(CHUNK_BYTES, this.#written - position);
      if (length === 0) {
        await once(this.#progress, 'change');
        continue;
      }
      const { buffer, bytesRead } = await this.file.read(Buffer.allocUnsafe(length), 0, length, position);
      position += bytesRead;
      yield buffer.subarray(0, bytesRead);
    }
  }

  async #release(): Promise<void> {
    if (--this.#users === 0) await this.file.close().catch(() => {});
  }
}
