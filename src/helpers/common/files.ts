import {
  closeSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';

/** Returns a temporary name for `path`, on the same file system and hidden from programs that read `*.conf`. */
export function draftPathFor(path: string): string {
  const draft = join(dirname(path), `.cfn-draft-${process.pid}`);
  removeIfPresent(draft);
  return draft;
}

/** This is several times faster than `rmSync` with `force`, which builds an error for each missing file. */
export function removeIfPresent(path: string): void {
  if (lstatSync(path, { throwIfNoEntry: false })) unlinkSync(path);
}

/** Replaces a state file whole, in a directory that only its owner can enter. */
export function writeStateFile(path: string, text: string, mode = 0o600): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const draft = draftPathFor(path);
  writeFileSync(draft, text, { mode, flag: 'wx' });
  renameSync(draft, path);
}

/** Lends a file that has no name in `directory`, so that not even a killed run leaves it behind. */
export async function withUnlinkedFile<Result>(
  directory: string,
  use: (path: string) => Promise<Result>,
): Promise<Result> {
  const name = draftPathFor(join(directory, 'scratch'));
  const descriptor = openSync(name, 'wx', 0o600);
  unlinkSync(name);
  try {
    return await use(`/proc/self/fd/${descriptor}`);
  } finally {
    closeSync(descriptor);
  }
}

/** Reads UTF-8 text, and drops any byte-order mark. */
export function readText(path: string): string {
  return new TextDecoder().decode(readFileSync(path));
}
