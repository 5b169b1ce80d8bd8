import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';

export function jsonLine(value: unknown): string {
  return `${JSON.stringify(value)}\n`;
}

export async function* readJsonLines<T>(input: Readable): AsyncGenerator<T> {
  for await (const line of createInterface({ input })) yield JSON.parse(line) as T;
}
