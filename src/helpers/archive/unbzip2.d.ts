declare module 'unbzip2-stream/lib/bit_iterator' {
  export interface Bits {
    bytesRead: number;
  }
  export default function bitIterator(nextBuffer: () => Buffer): Bits;
}

declare module 'unbzip2-stream/lib/bzip2' {
  import type { Bits } from 'unbzip2-stream/lib/bit_iterator';

  const bzip2: {
    /** Reads a stream's header, and returns its block size in units of 100,000 bytes. */
    header(bits: Bits): number;
    /** Decodes one block, and returns the running checksum, or null at the stream's end. */
    decompress(
      bits: Bits,
      emit: (byte: number) => void,
      work: Int32Array,
      size: number,
      checksum: number,
    ): number | null;
  };
  export default bzip2;
}
