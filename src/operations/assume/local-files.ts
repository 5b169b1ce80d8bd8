import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** How far above a template its repository's root is looked for. */
const MOST_LEVELS = 6;

/**
 * Finds the file that was meant to be uploaded under an S3 key: the one whose path, from the template's folder or
 * from one above it in the same repository, is the longest ending of the key.
 */
export function uploadedAs(key: string, template: string): string | undefined {
  const parts = key.split('/').filter(Boolean);
  if (parts.includes('..')) return undefined;
  const folders = [dirname(template)];
  while (folders.length <= MOST_LEVELS && !existsSync(join(folders.at(-1)!, '.git')))
    folders.push(dirname(folders.at(-1)!));
  for (let start = 0; start < parts.length; start++) {
    // A bare file name says too little to be looked for further up.
    const isBare = start === parts.length - 1;
    for (const folder of isBare ? folders.slice(0, 1) : folders) {
      const file = join(folder, ...parts.slice(start));
      if (file !== template && existsSync(file) && statSync(file).isFile()) return file;
    }
  }
  return undefined;
}
