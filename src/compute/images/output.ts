import { createInterface } from 'node:readline';
import type { Progress } from './layer.ts';

const KEPT_LINES = 15;

/** Passes each line of a program's output on, and returns the last few, for the message if it failed. */
export async function relayLines(input: NodeJS.ReadableStream, progress: Progress): Promise<string> {
  const last: string[] = [];
  for await (const line of createInterface({ input })) {
    if (line.trim() === '') continue;
    progress(line);
    if (last.push(line) > KEPT_LINES) last.shift();
  }
  return last.join('\n');
}
