import { createHmac } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Certificate } from '../../protocol/router/tunnel.ts';

/** One home's authority, which signs for the hosts that the server answers. Only guests trust it. */
export class CertificateAuthority {
  #root?: Promise<Certificate>;

  constructor(private readonly folder: string) {}

  /** Gives the authority's certificate, in PEM. */
  async certificate(): Promise<string> {
    return (await this.#load()).cert;
  }

  async issue(...hosts: string[]): Promise<Certificate> {
    const { createLeaf } = await import('./certificates.ts');
    return createLeaf(await this.#load(), ...hosts);
  }

  /** A secret that lasts as long as the home, and gives nothing away about the authority's key. */
  async deriveSecret(purpose: string): Promise<string> {
    return createHmac('sha256', (await this.#load()).key)
      .update(purpose)
      .digest('base64');
  }

  #load(): Promise<Certificate> {
    this.#root ??= this.#readOrCreate().catch((error: unknown) => {
      this.#root = undefined;
      throw error;
    });
    return this.#root;
  }

  async #readOrCreate(): Promise<Certificate> {
    const [keyPath, certPath] = [join(this.folder, 'key.pem'), join(this.folder, 'certificate.pem')];
    if (existsSync(certPath)) return { key: await readFile(keyPath, 'utf8'), cert: await readFile(certPath, 'utf8') };

    const root = await (await import('./certificates.ts')).createRoot();
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    // The certificate appears last and at once, so a kill leaves a whole authority or none.
    await writeFile(keyPath, root.key, { mode: 0o600, flush: true });
    await writeFile(`${certPath}.new`, root.cert, { mode: 0o600, flush: true });
    await rename(`${certPath}.new`, certPath);
    return root;
  }
}
