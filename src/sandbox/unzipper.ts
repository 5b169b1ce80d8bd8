import { createWriteStream, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { fromBufferPromise } from 'yauzl';

const [FILE_TYPE, SYMBOLIC_LINK] = [0o170000, 0o120000];
/** The agent's own files are here. */
const RESERVED = '/opt/stackyard/';

/**
 * Unpacks a function's zip files, whose sizes the server has checked. yauzl refuses a name that leads out of the folder,
 * and an entry that is larger than it claims.
 */
export class Unzipper {
  #chunks: Buffer[] = [];
  #links: { path: string; target: string }[] = [];

  add(chunk: Buffer): void {
    this.#chunks.push(chunk);
  }

  /** A later file takes the place of an earlier one, as a later layer's does on Lambda. */
  async unzip(folder: string): Promise<void> {
    const zip = await fromBufferPromise(Buffer.concat(this.#chunks.splice(0)));
    for await (const entry of zip.eachEntry()) {
      const path = join(folder, entry.fileName);
      const mode = entry.externalFileAttributes >>> 16;
      if (path.startsWith(RESERVED)) continue;
      mkdirSync(path.endsWith('/') ? path : dirname(path), { recursive: true });
      if (path.endsWith('/')) continue;
      const content = await zip.openReadStreamPromise(entry);
      rmSync(path, { force: true });
      if ((mode & FILE_TYPE) === SYMBOLIC_LINK) this.#links.push({ path, target: await text(content) });
      else await pipeline(content, createWriteStream(path, { mode: mode & 0o111 ? 0o755 : 0o644 }));
    }
  }

  /** Links come last, and every folder is a real one by then, so that nothing is ever written through a link. */
  makeLinks(): void {
    for (const { path, target } of this.#links.splice(0).reverse()) {
      try {
        symlinkSync(target, path);
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
      }
    }
  }
}
