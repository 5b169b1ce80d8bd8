import { closeSync, copyFileSync, linkSync, lstatSync, openSync, readSync, renameSync, statSync } from 'node:fs';
import { codeOf } from '../common/failure.ts';
import { removeIfPresent } from '../common/files.ts';

const COMPARE_BYTES = 64 * 1024;

/**
 * Moves a finished draft to `path`, and says whether that changed it. What was there becomes `path.bak`, unless it was
 * the same and an older backup exists.
 */
export function replaceFile(draft: string, path: string): boolean {
  const old = lstatSync(path, { throwIfNoEntry: false });
  const changed = !old?.isFile() || !lstatSync(draft).isFile() || !haveSameBytes(draft, path);
  const backup = `${path}.bak`;
  if (old && (changed || !lstatSync(backup, { throwIfNoEntry: false }))) {
    removeIfPresent(backup);
    if (old.isDirectory()) renameSync(path, backup);
    else linkOrCopy(path, backup);
  }
  try {
    renameSync(draft, path);
  } catch (error) {
    // In a container, files such as /etc/hosts are mount points, which can only be written in place.
    if (codeOf(error) !== 'EBUSY') throw error;
    copyFileSync(draft, path);
  }
  return changed;
}

/** A second name for the old file, so that `path` is never missing. */
function linkOrCopy(path: string, backup: string): void {
  try {
    linkSync(path, backup);
  } catch {
    copyFileSync(path, backup);
  }
}

function haveSameBytes(a: string, b: string): boolean {
  const { size } = statSync(a);
  if (size !== statSync(b).size) return false;
  const files = [openSync(a, 'r'), openSync(b, 'r')] as const;
  const next = (descriptor: number): Buffer => {
    const buffer = Buffer.allocUnsafe(Math.min(size, COMPARE_BYTES));
    return buffer.subarray(0, readSync(descriptor, buffer));
  };
  try {
    for (let done = 0; done < size; done += COMPARE_BYTES) if (!next(files[0]).equals(next(files[1]))) return false;
    return true;
  } finally {
    files.forEach((descriptor) => closeSync(descriptor));
  }
}
