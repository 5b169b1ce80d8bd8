import { once } from 'node:events';
import { PassThrough, type Readable } from 'node:stream';
import type { Instance } from '../../aws/ec2/ec2.ts';
import type { Sources } from '../../diagnose/collect/sources.ts';
import type { HttpRequest, HttpResponse } from '../../lib/http.ts';
import { jsonLine, readJsonLines } from '../../lib/json-lines.ts';
import type { ExecInput, ExecOutput } from '../../protocol/control/control.ts';
import { runIn } from './run-in.ts';

/** Joins a request's lines to a command's input, and the command's output to the answer's lines. */
export async function exec(
  sources: Sources,
  instance: Instance,
  query: URLSearchParams,
  request: HttpRequest,
): Promise<HttpResponse> {
  const name = query.get('terminal');
  const terminal =
    name === null ? undefined : { name, columns: Number(query.get('columns')), rows: Number(query.get('rows')) };
  const command = JSON.parse(query.get('command') ?? '[]') as string[];
  const process = await runIn(sources, instance, { command, terminal }, request.closed);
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
