import { createHash } from 'node:crypto';
import { refusal } from '../../../api/auth/refusals.ts';
import { ALGORITHM, type Signature } from '../../../api/auth/signature.ts';
import { sha256 } from '../../../api/auth/sigv4.ts';
import { ApiError } from '../../../lib/api-error.ts';
import { hmac, sameSignature } from '../../../lib/hmac.ts';

const MAX_LINE_BYTES = 1024;
const MAX_TRAILERS = 8;
const NEWLINE = 0x0a;

/** Verifies a body's chain of signatures, in which each signs its chunk and the signature before it. */
export class ChunkSigner {
  private previous: string;

  constructor(
    private readonly claim: Signature,
    private readonly key: Buffer,
  ) {
    this.previous = claim.value;
  }

  verify(kind: 'PAYLOAD' | 'TRAILER', digest: string, presented = ''): void {
    const hashes = kind === 'PAYLOAD' ? [sha256(''), digest] : [digest];
    const text = [`${ALGORITHM}-${kind}`, this.claim.timestamp, this.claim.scope, this.previous, ...hashes].join('\n');
    this.previous = hmac(this.key, text).toString('hex');
    if (!sameSignature(presented, this.previous)) throw refusal('mismatch', 's3');
  }
}

export function incompleteBody(): ApiError {
  return new ApiError(
    'IncompleteBody',
    'You did not provide the number of bytes specified by the Content-Length HTTP header',
  );
}

/** Takes lines and runs of bytes from a stream, holding no more than one of its chunks. */
class Reader {
  private held: Uint8Array = new Uint8Array();

  constructor(private readonly source: AsyncIterator<Uint8Array>) {}

  async *bytes(count: number): AsyncGenerator<Uint8Array> {
    for (let left = count; left > 0; ) {
      if (!(await this.hasMore())) throw incompleteBody();
      const piece = this.take(left);
      left -= piece.length;
      yield piece;
    }
  }

  /** Reads a line, or returns undefined at the end of the stream. */
  async line(): Promise<string | undefined> {
    let line = '';
    while (!line.endsWith('\n') && (await this.hasMore())) {
      line += Buffer.from(this.take(this.held.indexOf(NEWLINE) + 1 || this.held.length)).toString('latin1');
      if (line.length > MAX_LINE_BYTES) throw incompleteBody();
    }
    return line === '' ? undefined : line.trim();
  }

  private take(count: number): Uint8Array {
    const piece = this.held.subarray(0, count);
    this.held = this.held.subarray(count);
    return piece;
  }

  private async hasMore(): Promise<boolean> {
    while (this.held.length === 0) {
      const next = await this.source.next();
      if (next.done) return false;
      this.held = next.value;
    }
    return true;
  }
}

/** Yields the content of an `aws-chunked` body, and then puts its trailing headers in `trailers`. */
export async function* decodeChunks(
  source: AsyncIterable<Uint8Array>,
  trailers: Map<string, string>,
  signer: ChunkSigner | undefined,
): AsyncGenerator<Uint8Array> {
  const iterator = source[Symbol.asyncIterator]();
  const reader = new Reader(iterator);
  try {
    for (;;) {
      const [, size, signature] =
        /^([\da-f]{1,10})(?:;chunk-signature=(\w+))?$/i.exec((await reader.line()) ?? '') ?? [];
      if (size === undefined) throw incompleteBody();
      const length = Number.parseInt(size, 16);
      const hash = createHash('sha256');
      for await (const piece of reader.bytes(length)) {
        if (signer) hash.update(piece);
        yield piece;
      }
      signer?.verify('PAYLOAD', hash.digest('hex'), signature);
      if (length === 0) break;
      if ((await reader.line()) !== '') throw incompleteBody();
    }
    await readTrailers(reader, trailers, signer);
  } finally {
    await iterator.return?.();
  }
}

async function readTrailers(reader: Reader, trailers: Map<string, string>, signer?: ChunkSigner): Promise<void> {
  let signature;
  for (let count = 0, line; (line = await reader.line()) !== undefined; count++) {
    if (count === MAX_TRAILERS) throw incompleteBody();
    const [name = '', value = ''] = line.split(':');
    if (name === 'x-amz-trailer-signature') signature = value.trim();
    else if (name) trailers.set(name.toLowerCase(), value.trim());
  }
  const text = [...trailers].map(([name, value]) => `${name}:${value}\n`).join('');
  if (text) signer?.verify('TRAILER', sha256(text), signature);
}
