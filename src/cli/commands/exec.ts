import { once } from 'node:events';
import type { ClientRequest } from 'node:http';
import { Transform } from 'node:stream';
import { jsonLine, readJsonLines } from '../../lib/json-lines.ts';
import type { ExecInput, ExecOutput } from '../../protocol/control/control.ts';
import { connect } from '../connection/connect.ts';

// This file has the commands `exec` and `shell`.

interface Flags {
  region?: string;
}

export function shell(target: string, flags: Flags): Promise<void> {
  return run(target, ['bash', '--login'], flags, process.stdin.isTTY && process.stdout.isTTY);
}

export function exec(target: string, command: string[], flags: Flags): Promise<void> {
  return run(target, command, flags, false);
}

/** Exits with the command's own status. */
async function run(target: string, command: string[], { region }: Flags, withTerminal: boolean): Promise<void> {
  const { stdin, stdout, stderr } = process;
  const client = await connect();
  const terminal = withTerminal && {
    terminal: process.env.TERM ?? 'xterm',
    columns: String(stdout.columns),
    rows: String(stdout.rows),
  };
  const request = client.open('POST', 'exec', { target, region, command: JSON.stringify(command), ...terminal });
  request.flushHeaders();
  const response = await client.answerTo(request);
  if (withTerminal) stdin.setRawMode(true);
  sendInput(request, withTerminal);
  try {
    for await (const output of readJsonLines<ExecOutput>(response)) {
      if ('exitCode' in output) return void (process.exitCode = output.exitCode);
      const [stream, bytes] = 'stdout' in output ? [stdout, output.stdout] : [stderr, output.stderr];
      if (!stream.write(Buffer.from(bytes, 'base64'))) await once(stream, 'drain');
    }
    throw new Error('The connection to the guest was lost.');
  } finally {
    if (withTerminal) stdin.setRawMode(false);
    stdin.destroy();
    request.destroy();
  }
}

function sendInput(request: ClientRequest, withTerminal: boolean): void {
  const line = (input: ExecInput): string => jsonLine(input);
  const encoder = new Transform({
    transform: (chunk: Buffer, _encoding, done) => done(null, line({ stdin: chunk.toString('base64') })),
  });
  process.stdin.pipe(encoder).pipe(request);
  if (!withTerminal) return;
  process.stdout.on('resize', () =>
    request.write(line({ columns: process.stdout.columns, rows: process.stdout.rows })),
  );
}
