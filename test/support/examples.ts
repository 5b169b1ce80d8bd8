import { readFileSync } from 'node:fs';
import { installedPath } from '../../src/lib/installed-path.ts';

export function example(path) {
  return installedPath(`examples/${path}`);
}

/** The number of a file's first line that holds `text`. */
export function lineOf(file, text) {
  const index = readFileSync(file, 'utf8')
    .split('\n')
    .findIndex((line) => line.includes(text));
  return index + 1;
}
