import { CUT } from '../../lib/mask.ts';

/** The beginning and the end of a text of any length, in `maxBytes`. The end says more of a failure, so it gets more. */
export class Excerpt {
  readonly #chunks: Buffer[] = [];
  #head: Buffer = Buffer.alloc(0);
  #held = 0;
  #length = 0;

  constructor(private readonly maxBytes: number) {}

  add(chunk: Buffer): this {
    const room = (this.maxBytes >> 2) - this.#head.length;
    if (room > 0) this.#head = Buffer.concat([this.#head, chunk.subarray(0, room)]);
    this.#length += chunk.length;
    this.#held += chunk.length;
    const chunks = this.#chunks;
    chunks.push(chunk);
    while (chunks[0] && this.#held - chunks[0].length >= this.maxBytes) this.#held -= chunks.shift()?.length ?? 0;
    return this;
  }

  toString(): string {
    const held = Buffer.concat(this.#chunks);
    if (this.#length <= this.maxBytes) return held.toString();
    const tail = held.subarray(this.#head.length - this.maxBytes);
    const gap = `${CUT}\nStackyard left out ${this.#length - this.maxBytes} bytes here.\n${CUT}`;
    // A cut may divide a character.
    return this.#head.toString().replace(/\ufffd$/, '') + gap + tail.toString().replace(/^\ufffd{1,3}/, '');
  }
}
