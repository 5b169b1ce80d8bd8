import { addAbortSignal } from 'node:stream';
import { readJsonLines } from '../../lib/json-lines.ts';
import type { ExecOutput } from '../../protocol/control/control.ts';
import { BoundedText } from './bounded-text.ts';
import type { Client } from './client.ts';

// This file runs a command in a guest and collects its output, for checks and for the library.

/** With -e, a script of several lines cannot pass on the strength of its last. */
export function inBash(script: string): string[] {
  return ['bash', '-e', '-c', script];
}

/** Runs a command in a guest, with no input. There is no `exitCode` if the guest went away or `limit` cut it short. */
export async function capture(
  client: Client,
  { target, region, command }: { target: string; region?: string; command: readonly string[] },
  limit = new AbortController().signal,
): Promise<{ exitCode?: number; stdout: string; stderr: string }> {
  const request = client.open('POST', 'exec', { target, region, command: JSON.stringify(command) }).end();
  const [stdout, stderr] = [new BoundedText(), new BoundedText()];
  let exitCode: number | undefined;
  try {
    for await (const line of readJsonLines<ExecOutput>(addAbortSignal(limit, await client.answerTo(request)))) {
      if ('exitCode' in line) exitCode = line.exitCode;
      else if ('stdout' in line) stdout.add(Buffer.from(line.stdout, 'base64'));
      else stderr.add(Buffer.from(line.stderr, 'base64'));
    }
  } catch (error) {
    if (!limit.aborted) throw error;
  } finally {
    request.destroy();
  }
  return { exitCode, stdout: stdout.text, stderr: stderr.text };
}
