import { ApiError } from '../../lib/api-error.ts';
import type { Masker } from '../../store/redactor.ts';
import type { Principal } from '../iam/identity.ts';
import type { LogEvent } from '../logs/log-events.ts';
import type { Services } from '../services.ts';
import type { Environment } from './environments.ts';
import { roleAllows } from './execution-role.ts';

/** One invocation's output. It is masked as a whole, since a secret may span lines or be learned after it was printed. */
export class FunctionLog {
  private text = '';
  /** When each line ended. */
  private readonly times: number[] = [];

  add(text: string): void {
    this.text += text;
    for (const _ of text.matchAll(/\n/g)) this.times.push(Date.now());
  }

  /** Adds one of Lambda's own lines. */
  addLine(line: string): void {
    this.add(`${this.text === '' || this.text.endsWith('\n') ? '' : '\n'}${line}\n`);
  }

  /** An unfinished line is held back, because it may end in the beginning of a secret. */
  masked(mask: Masker): string {
    return mask(this.text.slice(0, this.text.lastIndexOf('\n') + 1));
  }

  /** `masked` is what the method of that name gave. */
  events(masked: string): LogEvent[] {
    const lines = masked.split(/(?<=\n)/);
    return lines
      .map((message, index) => ({ message, timestamp: this.times[index] ?? Date.now() }))
      .filter(({ message }) => message !== '\n');
  }
}

/** Writes to CloudWatch Logs as Lambda does, with the function's role. Returns the action that the role lacks, if any. */
export function deliverLog(
  { iam, logs }: Pick<Services, 'iam' | 'logs'>,
  { region, session, stackIds }: { region: string; session: Principal; stackIds: string[] },
  { logGroup, logStream }: Pick<Environment, 'logGroup' | 'logStream'>,
  events: LogEvent[],
): string | undefined {
  const arn = logs.groupArn(region, logGroup);
  const allows = (action: string, ...resources: string[]): boolean =>
    resources.some((resource) => roleAllows(iam, session, region, action, resource));
  let group = logs.findGroup(region, logGroup);
  if (!group && !allows('logs:CreateLogGroup', arn, `${arn}:log-stream:`)) return 'logs:CreateLogGroup';
  try {
    group ??= logs.createGroup(region, logGroup);
  } catch (error) {
    if (error instanceof ApiError) return undefined;
    throw error;
  }
  const streamArn = `${arn}:log-stream:${logStream}`;
  if (!logs.findStream(group, logStream)) {
    if (!allows('logs:CreateLogStream', streamArn)) return 'logs:CreateLogStream';
    logs.createStream(group, logStream);
  }
  if (!allows('logs:PutLogEvents', streamArn)) return 'logs:PutLogEvents';
  logs.put(group, logStream, events, stackIds);
  return undefined;
}
