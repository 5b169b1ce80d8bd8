import { addAbortSignal } from 'node:stream';
import type { ExecOutput } from '../../protocol/control.ts';
import { messageOf } from '../../protocol/host-error.ts';
import { readJsonLines } from '../../protocol/json-lines.ts';
import type { Client } from '../client.ts';
import { boundedText } from './bounded-text.ts';
import type { CommandCheck } from './checks-file.ts';
import { unmet } from './expectation.ts';
import type { Problem } from './results.ts';
import { timeLimit } from './time-limit.ts';

export async function checkCommand(
  client: Client,
  stack: string,
  check: CommandCheck,
  stop: AbortSignal,
): Promise<Problem | undefined> {
  const limit = timeLimit(check.seconds, stop);
  const target = check.instance === undefined ? stack : `${stack}/${check.instance}`;
  // With -e, a script of several lines cannot pass on the strength of its last.
  const command = JSON.stringify(['bash', '-e', '-c', `exec 2>&1; ${check.run}`]);
  const request = client.open('POST', 'exec', { target, command }).end();
  let status: number | undefined;

  async function* printed(): AsyncGenerator<Buffer> {
    try {
      for await (const line of readJsonLines<ExecOutput>(addAbortSignal(limit, await client.answerTo(request)))) {
        if ('exitCode' in line) status = line.exitCode;
        else yield Buffer.from('stdout' in line ? line.stdout : line.stderr, 'base64');
      }
    } catch (error) {
      if (!limit.aborted) throw error;
    }
  }

  try {
    const detail = await boundedText(printed());
    if (status === undefined) {
      return { message: limit.aborted ? `It did not end in ${check.seconds} s.` : 'The guest went away.', detail };
    }
    const message =
      status === check.status
        ? unmet('The output', check.expectations, detail)
        : `The exit status should be ${check.status}, but is ${status}.`;
    return message === undefined ? undefined : { message, detail };
  } catch (error) {
    return { message: `The command failed: ${messageOf(error).replaceAll(`${stack}/`, '')}` };
  } finally {
    request.destroy();
  }
}
