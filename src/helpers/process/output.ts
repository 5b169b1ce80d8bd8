import { isUtf8 } from 'node:buffer';
import { CUT, endOf } from '../../lib/mask.ts';

const MAX_KEPT = 1024 * 1024;
const MAX_LINE = 64 * 1024;
const NEWLINE = 0x0a;

/** A program's output, passed on by whole lines as it comes. Only its end is kept. Each cut is marked. */
export class Output {
  isUtf8 = true;
  #kept = '';
  #partial: Buffer = Buffer.alloc(0);
  #inLine = false;

  constructor(private readonly onLines?: (lines: string[]) => void) {}

  add(chunk: Buffer): void {
    const bytes = Buffer.concat([this.#partial, chunk]);
    const end = bytes.lastIndexOf(NEWLINE) + 1 || (bytes.length > MAX_LINE ? lastCharacterStart(bytes) : 0);
    this.#take(bytes.subarray(0, end), bytes[end - 1] !== NEWLINE);
    this.#partial = bytes.subarray(end);
  }

  finish(): string {
    this.#take(this.#partial, false);
    return this.#kept;
  }

  #take(bytes: Buffer, lineGoesOn: boolean): void {
    if (bytes.length === 0) return;
    this.isUtf8 &&= isUtf8(bytes);
    const text = bytes.toString();
    this.#kept += text;
    if (this.#kept.length > 2 * MAX_KEPT) this.#kept = endOf(this.#kept, MAX_KEPT);
    const marked = (this.#inLine ? CUT : '') + text + (lineGoesOn ? CUT : '');
    this.#inLine = lineGoesOn;
    this.onLines?.(marked.replace(/\n$/, '').split('\n'));
  }
}

function lastCharacterStart(bytes: Buffer): number {
  const tail = bytes.subarray(-4);
  return bytes.length - tail.length + tail.findLastIndex((byte) => byte >> 6 !== 0b10);
}

/** Returns as much of the end of some output as explains a failure. */
export function tailOf(output: string): string {
  return endOf(output, 4000).trimEnd().split('\n').slice(-40).join('\n');
}
