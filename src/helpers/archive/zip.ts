import { isUtf8 } from 'node:buffer';
import { crc32 } from 'node:zlib';
import type { Entry, ZipFile } from 'yauzl';
import type { ArchiveReader, Member, Sink } from './member.ts';

const TYPE_BITS = 0o170000;
const SYMLINK = 0o120000;

export const readZip: ArchiveReader = async (file, visit) => {
  const { getFileNameLowLevel, openPromise } = await import('yauzl');
  // Left to decode names, the library would also judge them, and change backslashes that Python keeps.
  const zip = await openPromise(file, { decodeStrings: false });
  for await (const entry of zip.eachEntry()) {
    const declared = getFileNameLowLevel(entry.generalPurposeBitFlag, entry.fileNameRaw, entry.extraFields, true);
    const name = isUtf8(entry.fileNameRaw) ? entry.fileNameRaw.toString() : declared;
    const sink = visit({ ...memberOf(name, entry.externalFileAttributes >>> 16), unmarkedUtf8: name !== declared });
    if (sink) await copy(zip, entry, name, sink);
  }
};

function memberOf(name: string, unixMode: number): Member {
  const type = name.endsWith('/') ? 'directory' : 'file';
  return { name, type, mode: unixMode ? unixMode & 0o7777 : undefined, wasLink: (unixMode & TYPE_BITS) === SYMLINK };
}

async function copy(zip: ZipFile, entry: Entry, name: string, sink: Sink): Promise<void> {
  let checksum = 0;
  for await (const chunk of (await zip.openReadStreamPromise(entry)) as AsyncIterable<Buffer>) {
    checksum = crc32(chunk, checksum);
    sink.write(chunk);
  }
  if (checksum !== entry.crc32) throw new Error(`Bad CRC-32 for file ${name}`);
  sink.end();
}
