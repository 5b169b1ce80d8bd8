import { Readable } from 'node:stream';
import type { InstanceLogs } from '../../protocol/control.ts';
import type { HttpRequest, HttpResponse } from '../../protocol/http.ts';
import { readLines } from '../../protocol/json-lines.ts';
import type { Instance } from '../../services/ec2/ec2.ts';
import { LOG_FILES } from '../../services/ec2/instance-logs.ts';
import type { Parts } from '../parts.ts';
import { runIn } from './run-in.ts';

/** Follows a command in a script. An engine cannot end an exec, so the shell ends the command when its own input closes. */
export const UNTIL_INPUT_ENDS = '& cat >/dev/null; kill $!';
const FOLLOW = `tail -n +1 -F "$@" 2>/dev/null ${UNTIL_INPUT_ENDS}`;

export async function readLogs({ engine, services }: Parts, { id, stackId = '' }: Instance): Promise<InstanceLogs> {
  const mask = engine.redactor.maskerFor(stackId);
  const logs = await services.ec2.instances.logs(id);
  return {
    instanceId: id,
    running: services.ec2.instances.find(id)?.state === 'running',
    logs: logs.map(({ name, text }) => ({ name, text: mask(text) })),
  };
}

/** The bootstrap's log files from their start, as plain text, for as long as the guest runs. */
export async function followLogs(parts: Parts, instance: Instance, request: HttpRequest): Promise<HttpResponse> {
  const mask = parts.engine.redactor.maskerFor(instance.stackId ?? '');
  const tail = await runIn(parts, instance, { command: ['sh', '-c', FOLLOW, 'sh', ...LOG_FILES] }, request.closed);
  tail.stderr.resume();
  async function* maskedLines(): AsyncGenerator<string> {
    for await (const line of readLines(tail.stdout)) yield `${mask(line)}\n`;
  }
  return { status: 200, headers: { 'content-type': 'text/plain; charset=utf-8' }, body: Readable.from(maskedLines()) };
}
