import { fileURLToPath } from 'node:url';

/** A path inside the installed package. This file and the bundles in `dist/host/` are both two levels below its root. */
export function installedPath(relativePath: string): string {
  return fileURLToPath(new URL(`../../${relativePath}`, import.meta.url));
}
