import { addAbortListener, once } from 'node:events';
import { PassThrough, type Readable } from 'node:stream';
import type { GuestCommand, GuestProcess } from '../../compute/compute.ts';
import { ApiError } from '../../protocol/api-error.ts';
import type { ExecInput, ExecOutput } from '../../protocol/control.ts';
import type { HttpRequest, HttpResponse } from '../../protocol/http.ts';
import { jsonLine, readJsonLines } from '../../protocol/json-lines.ts';
import type { Instance } from '../../services/ec2/ec2.ts';
import type { Parts } from '../parts.ts';

/** Starts a command in a running guest, and lets go of it when the client does. */
export async function runIn(
  { compute }: Parts,
  instance: Instance,
  command: GuestCommand,
  closed: AbortSignal,
): Promise<GuestProcess> {
  if (!compute || !instance.image) {
    throw new ApiError(
      'IncorrectInstanceState',
      `${instance.id} has no guest: it has not booted, or the server runs with --no-boot.`,
    );
  }
  if (instance.state !== 'running') {
    const advice = instance.state === 'terminated' ? ' Its logs remain; `up --keep` keeps a failed guest.' : '';
    throw new ApiError('IncorrectInstanceState', `${instance.id} is ${instance.state}.${advice}`);
  }
  const process = await compute.exec(instance.id, command);
  process.exitCode.catch(() => {});
  addAbortListener(closed, () => process.stdin.end(() => process.detach()));
  return process;
}

/** Joins a request's lines to a command's input, and the command's output to the answer's lines. */
export async function exec(
  parts: Parts,
  instance: Instance,
  query: URLSearchParams,
  request: HttpRequest,
): Promise<HttpResponse> {
  const name = query.get('terminal');
  const terminal =
    name === null ? undefined : { name, columns: Number(query.get('columns')), rows: Number(query.get('rows')) };
  const command = JSON.parse(query.get('command') ?? '[]') as string[];
  const process = await runIn(parts, instance, { command, terminal }, request.closed);
  const body = new PassThrough();

  async function relayInput(): Promise<void> {
    for await (const input of readJsonLines<ExecInput>(request.body)) {
      if (!('stdin' in input)) await process.resize(input.columns, input.rows);
      else if (!process.stdin.write(Buffer.from(input.stdin, 'base64'))) await once(process.stdin, 'drain');
    }
    process.stdin.end();
  }

  async function relayOutput(stream: Readable, asLine: (base64: string) => ExecOutput): Promise<void> {
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      if (!body.write(jsonLine(asLine(chunk.toString('base64')))))
        await once(body, 'drain', { signal: request.closed });
    }
  }

  // A command may well end before it has read its input.
  relayInput().catch(() => {});
  // Node sends the head with the first bytes, and the client waits for it before it sends input.
  body.write(jsonLine({ stdout: '' }));
  Promise.all([
    process.exitCode,
    relayOutput(process.stdout, (stdout) => ({ stdout })),
    relayOutput(process.stderr, (stderr) => ({ stderr })),
  ]).then(
    ([exitCode]) => body.end(jsonLine({ exitCode })),
    () => body.end(),
  );
  return { status: 200, headers: { 'content-type': 'application/x-ndjson' }, body };
}
