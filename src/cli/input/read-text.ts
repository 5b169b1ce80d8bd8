import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { QUOTAS } from '../../template/limits.ts';
import { UsageError } from '../usage-error.ts';

const PROBLEMS = new Map([
  ['ENOENT', 'there is no such file'],
  ['EISDIR', 'it is a folder'],
  ['EACCES', 'permission is denied'],
  ['ERR_ENCODING_INVALID_ENCODED_DATA', 'it is not UTF-8 text. Save it as UTF-8'],
]);

/** No parameter file or checks file needs to be larger than a template may be. */
export async function readText(file: string): Promise<string> {
  try {
    // A pipe or a device has no size to ask for, and may never end.
    const bytes = await buffer(createReadStream(file, { end: QUOTAS.templateBytes }));
    if (bytes.length > QUOTAS.templateBytes)
      throw new Error(`it is larger than AWS's limit of ${QUOTAS.templateBytes} bytes`);
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException;
    const Failure = code === 'ENOENT' || code === 'EISDIR' ? UsageError : Error;
    throw new Failure(`Cannot read ${file}: ${PROBLEMS.get(code) ?? message}.`);
  }
}
