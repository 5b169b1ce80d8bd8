import { randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream, openSync, rmSync } from 'node:fs';
import { mkdir, open, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { ByteRange } from '../../lib/byte-range.ts';
import type { Collection } from '../../store/collection.ts';
import type { Store } from '../../store/store.ts';
import type { ServiceContext } from '../common/context.ts';

/**
 * Object bodies, as files with random names. A file that no object or part owns, because it is still arriving or is
 * about to be removed, is noted in the store as loose. The next start then removes whatever a kill left behind.
 */
export class Bodies {
  private readonly folder: string;
  private readonly store: Store;
  private readonly loose: Collection<string>;

  constructor(context: ServiceContext) {
    this.folder = join(context.dataFolder, 's3');
    this.store = context.store;
    this.loose = context.store.collection('s3.loose-bodies');
    for (const id of this.loose.list('')) {
      rmSync(join(this.folder, id), { force: true });
      this.loose.delete('', id);
    }
  }

  /**
   * Writes and syncs a file, then calls `adopt`, which either throws or stores the file's owner and names the bodies
   * that this displaces.
   */
  async write<T>(
    chunks: AsyncIterable<Uint8Array>,
    adopt: (body: { bodyId: string; size: number }) => { owner: T; displaced: string[] },
  ): Promise<T> {
    const bodyId = randomUUID();
    this.loose.put('', bodyId, bodyId);
    let adoption;
    try {
      adoption = adopt({ bodyId, size: await this.writeFile(bodyId, chunks) });
    } catch (error) {
      // The file goes first: it may be what has filled the disk.
      await rm(join(this.folder, bodyId), { force: true });
      this.loose.delete('', bodyId);
      throw error;
    }
    this.loose.delete('', bodyId);
    await this.discard(adoption.displaced);
    return adoption.owner;
  }

  /** Opens the file at once, so a reader is not disturbed if the object is then replaced. */
  read(id: string, range?: ByteRange): Readable {
    const path = join(this.folder, id);
    return createReadStream(path, { fd: openSync(path, 'r'), ...range });
  }

  pathOf(id: string): string {
    return join(this.folder, id);
  }

  /** Deletes bodies. Call it in the same turn as the store write that removed their owners. */
  async discard(ids: string[]): Promise<void> {
    for (const id of ids) this.loose.put('', id, id);
    await this.store.synced();
    await Promise.all(ids.map((id) => rm(join(this.folder, id), { force: true })));
    for (const id of ids) this.loose.delete('', id);
  }

  private async writeFile(id: string, chunks: AsyncIterable<Uint8Array>): Promise<number> {
    await Promise.all([this.store.synced(), mkdir(this.folder, { recursive: true, mode: 0o700 })]);
    const path = join(this.folder, id);
    // The file is opened first, so that it cannot appear after a failed upload has been cleared away.
    const file = createWriteStream(path, { fd: openSync(path, 'wx', 0o600), flush: true });
    await pipeline(chunks, file);
    const folder = await open(this.folder);
    await folder.sync().finally(() => folder.close());
    return file.bytesWritten;
  }
}
