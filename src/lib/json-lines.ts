import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';

export function jsonLine(value: unknown): string {
  return `${JSON.stringify(value)}\n`;
}

export async function* readLines(input: Readable): AsyncGenerator<string> {
  const lines = createInterface({ input });
  try {
    yield* lines;
  } finally {
    // If the reader stayed open, it would throw the stream's later errors where nothing catches them.
    lines.close();
  }
}

export async function* readJsonLines<T>(input: Readable): AsyncGenerator<T> {
  for await (const line of readLines(input)) yield JSON.parse(line) as T;
}
