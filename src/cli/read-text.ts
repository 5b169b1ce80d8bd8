import { readFile, stat } from 'node:fs/promises';
import { UsageError } from './usage-error.ts';

/** AWS's quota for a template, and more than any parameter file needs. */
const LARGEST_FILE = 1_000_000;

const PROBLEMS = new Map([
  ['ENOENT', 'there is no such file'],
  ['EISDIR', 'it is a folder'],
  ['EACCES', 'permission is denied'],
  ['ERR_ENCODING_INVALID_ENCODED_DATA', 'it is not UTF-8 text. Save it as UTF-8'],
]);

export async function readText(file: string): Promise<string> {
  try {
    if ((await stat(file)).size > LARGEST_FILE)
      throw new Error(`it is larger than AWS's limit of ${LARGEST_FILE} bytes`);
    return new TextDecoder('utf-8', { fatal: true }).decode(await readFile(file));
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException;
    const Failure = code === 'ENOENT' || code === 'EISDIR' ? UsageError : Error;
    throw new Failure(`Cannot read ${file}: ${PROBLEMS.get(code) ?? message}.`);
  }
}
