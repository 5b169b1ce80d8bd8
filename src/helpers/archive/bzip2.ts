import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import bitIterator from 'unbzip2-stream/lib/bit_iterator';
import bzip2 from 'unbzip2-stream/lib/bzip2';

const CHUNK_BYTES = 64 * 1024;

/** Drives the library's decoder directly: its stream keeps whole blocks in memory, and a block can hold 45 MB. */
export function decompressBzip2(file: string, write: (chunk: Buffer) => void): void {
  const descriptor = openSync(file, 'r');
  let chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  let filled = 0;
  const emit = (byte: number): void => {
    chunk[filled++] = byte;
    if (filled < CHUNK_BYTES) return;
    write(chunk);
    chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    filled = 0;
  };
  try {
    const bits = bitIterator(() => readChunk(descriptor));
    // Parallel compressors write several streams, one after another.
    while (bits.bytesRead < fstatSync(descriptor).size) {
      const work = new Int32Array(100_000 * bzip2.header(bits));
      for (let checksum: number | null = 0; checksum !== null; ) {
        checksum = bzip2.decompress(bits, emit, work, work.length, checksum);
      }
    }
    write(chunk.subarray(0, filled));
  } finally {
    closeSync(descriptor);
  }
}

function readChunk(descriptor: number): Buffer {
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  const length = readSync(descriptor, buffer);
  if (length === 0) throw new Error('unexpected end of file');
  return buffer.subarray(0, length);
}
