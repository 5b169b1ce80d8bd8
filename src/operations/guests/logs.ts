import { Readable } from 'node:stream';
import type { Instance } from '../../aws/ec2/ec2.ts';
import { LOG_FILES } from '../../aws/ec2/instance-logs.ts';
import type { Records, Sources } from '../../diagnose/collect/sources.ts';
import type { HttpRequest, HttpResponse } from '../../lib/http.ts';
import type { InstanceLogs } from '../../protocol/control/control.ts';
import type { Masker } from '../../store/redactor.ts';
import { QUOTAS } from '../../template/limits.ts';
import { runIn } from './run-in.ts';

// This file reads and follows a guest's logs, with their secrets masked.

/** Put this after a command. A container runtime cannot end an exec, so the shell ends it when its input closes. */
export const UNTIL_INPUT_ENDS = '& cat >/dev/null; kill $!';
const FOLLOW = `tail -n +1 -F "$@" 2>/dev/null ${UNTIL_INPUT_ENDS}`;
/** A line is held back until it ends or is this long. */
const LONGEST_LINE = 256 * 1024;
/** How many of the steps that Systems Manager ran are shown. */
const MOST_STEPS = 100;
export const LONGEST_SECRET = QUOTAS.parameterBytes;

export async function readLogs({ engine, services }: Records, { id, stackId = '' }: Instance): Promise<InstanceLogs> {
  const mask = engine.redactor.maskerFor(stackId);
  const steps = services.runCommand.sentTo(id).flatMap(({ command, invocation }) =>
    invocation.steps.map(({ name, stdout, stderr }) => ({
      name: mask(`${command.documentOwner?.logicalId ?? command.documentName} ${name}`),
      text: stdout + stderr,
    })),
  );
  const logs = [...(await services.ec2.instances.logs(id)), ...steps.filter(({ text }) => text).slice(-MOST_STEPS)];
  return {
    instanceId: id,
    running: services.ec2.instances.find(id)?.state === 'running',
    logs: logs.map(({ name, text }) => ({ name, text: mask(text) })),
  };
}

/** Streams the bootstrap's log files from their start, as plain text, for as long as the guest runs. */
export async function followLogs(sources: Sources, instance: Instance, request: HttpRequest): Promise<HttpResponse> {
  const tail = await runIn(sources, instance, { command: ['sh', '-c', FOLLOW, 'sh', ...LOG_FILES] }, request.closed);
  tail.stderr.resume();
  const body = Readable.from(maskedLines(sources, instance, tail.stdout), { objectMode: false });
  return { status: 200, headers: { 'content-type': 'text/plain; charset=utf-8' }, body };
}

/** Masks a log as it comes. An unfinished line is held back, because it may end in the beginning of a secret. */
export async function* maskedLines(
  { engine }: Records,
  { stackId = '' }: Instance,
  log: Readable,
): AsyncGenerator<string> {
  // The secrets are looked up for each chunk, because the guest or an update may bring new ones.
  const mask: Masker = (text) => engine.redactor.redact(stackId, text);
  let held = '';
  for await (const chunk of log.setEncoding('utf8') as AsyncIterable<string>) {
    const text = held + chunk;
    const end = text.lastIndexOf('\n') + 1;
    if (text.length - end < LONGEST_LINE) {
      held = text.slice(end);
      if (end > 0) yield mask(text.slice(0, end));
    } else {
      const masked = mask(text);
      held = masked.slice(-LONGEST_SECRET);
      yield masked.slice(0, -LONGEST_SECRET);
    }
  }
  if (held) yield `${mask(held)}\n`;
}
