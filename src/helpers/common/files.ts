import { closeSync, mkdirSync, openSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** A name to prepare `path` under: on the same file system, and hidden from programs that read `*.conf`. */
export function draftPathFor(path: string): string {
  const draft = join(dirname(path), `.cfn-draft-${process.pid}`);
  rmSync(draft, { force: true });
  return draft;
}

/** Replaces a state file whole, in a directory that only its owner can enter. */
export function writeStateFile(path: string, text: string, mode = 0o600): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const draft = draftPathFor(path);
  writeFileSync(draft, text, { mode, flag: 'wx' });
  renameSync(draft, path);
}

/** Lends a file that has no name in `directory`, so that not even a killed run leaves it behind. */
export async function withScratchFile<Result>(
  directory: string,
  use: (path: string) => Promise<Result>,
): Promise<Result> {
  const name = draftPathFor(join(directory, 'scratch'));
  const descriptor = openSync(name, 'wx', 0o600);
  rmSync(name);
  try {
    return await use(`/proc/self/fd/${descriptor}`);
  } finally {
    closeSync(descriptor);
  }
}

/** UTF-8 text, less any byte-order mark. */
export function readText(path: string): string {
  return new TextDecoder().decode(readFileSync(path));
}
