import { createReadStream } from 'node:fs';
import { pipeline, Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { createGunzip } from 'node:zlib';
import type { ReadEntry } from 'tar';
import type { ArchiveReader, Member } from './member.ts';

const TYPES = new Map<string, Member['type']>([
  ['File', 'file'],
  ['OldFile', 'file'],
  ['ContiguousFile', 'file'],
  ['Directory', 'directory'],
  ['SymbolicLink', 'symlink'],
  ['Link', 'hardlink'],
]);

/** Each chunk costs a trip to another thread. Larger ones gain little, and take more memory. */
const GZIP_CHUNK_BYTES = 256 * 1024;

export const readTar: ArchiveReader = async (file, visit) => {
  const { Parser } = await import('tar/parse');
  const parser = new Parser({ strict: true, brotli: false, zstd: false });
  // The parser calls back synchronously, so writing keeps pace with reading and errors surface in the reader.
  parser.on('entry', (entry: ReadEntry) => {
    const sink = visit(memberOf(entry));
    if (sink) entry.on('end', () => sink.end()).on('data', (chunk) => sink.write(chunk));
    entry.resume();
  });
  parser.on('ignoredEntry', (entry: ReadEntry) => visit(memberOf(entry)));
  let ended = false;
  parser.on('eof', () => (ended = true));
  await decompress(file, (chunk) => {
    if (!ended) parser.write(chunk);
  });
  // The parser would refuse an archive that ends before its first member, which Python accepts.
  if (!ended) parser.end();
};

function memberOf({ path, type, mode, linkpath, uname, gname, uid = 0, gid = 0, mtime }: ReadEntry): Member {
  const owner = { user: uname, group: gname, uid, gid };
  return { name: path, type: TYPES.get(type) ?? 'special', mode: mode ?? 0, target: linkpath, owner, modified: mtime };
}

/** The compression is known by the content, never by the name. */
async function decompress(file: string, write: (chunk: Buffer) => void): Promise<void> {
  const consume = async (chunks: AsyncIterable<Buffer>): Promise<void> => {
    for await (const chunk of chunks) write(chunk);
  };
  const magic = (await buffer(createReadStream(file, { end: 5 }))).toString('latin1');
  if (magic.startsWith('\x1f\x8b')) {
    const compressed = createReadStream(file, { highWaterMark: GZIP_CHUNK_BYTES });
    // As a stage of the pipeline, `consume` would have its own errors replaced by "The operation was aborted".
    return consume(pipeline(compressed, createGunzip({ chunkSize: GZIP_CHUNK_BYTES }), () => {}));
  }
  if (/^BZh\d/.test(magic)) return (await import('./bzip2.ts')).decompressBzip2(file, write);
  if (magic === '\xfd7zXZ\0') {
    const { XzReadableStream } = await import('xz-decompress');
    return consume(Readable.from(new XzReadableStream(Readable.toWeb(createReadStream(file))), { objectMode: false }));
  }
  return consume(createReadStream(file));
}
