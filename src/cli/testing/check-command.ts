import { messageOf } from '../../lib/host-error.ts';
import { timeLimit } from '../../lib/time-limit.ts';
import type { Client } from '../connection/client.ts';
import { capture, inBash } from '../connection/run-in-guest.ts';
import type { CommandCheck } from './checks-file.ts';
import { unmet } from './expectation.ts';
import type { Problem } from './results.ts';

// This file runs one of a checks file's `commands` in a guest, and judges its status and output.

export async function checkCommand(
  client: Client,
  stack: string,
  check: CommandCheck,
  stop: AbortSignal,
): Promise<Problem | undefined> {
  const limit = timeLimit(check.seconds, stop);
  const target = check.instance === undefined ? stack : `${stack}/${check.instance}`;
  try {
    const command = inBash(`exec 2>&1; ${check.run}`);
    const { exitCode, stdout, stderr } = await capture(client, { target, command }, limit);
    const detail = stdout + stderr;
    if (exitCode === undefined) {
      return { message: limit.aborted ? `It did not end in ${check.seconds} s.` : 'The guest went away.', detail };
    }
    const message =
      exitCode === check.status
        ? unmet('The output', check.expectations, detail)
        : `The exit status should be ${check.status}, but is ${exitCode}.`;
    return message === undefined ? undefined : { message, detail };
  } catch (error) {
    return { message: `The command failed: ${messageOf(error).replaceAll(`${stack}/`, '')}` };
  }
}
