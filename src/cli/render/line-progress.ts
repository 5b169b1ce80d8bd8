import type { Activity } from '../../protocol/control/control.ts';
import { oneLine, secondsSince } from './text.ts';

export type Update = Exclude<Activity, { type: 'outcome' }>;

export interface Progress {
  show(update: Update): void;
  finish(): void;
}

/** AWS's reasons that say no more than the status does. */
export function informativeReason(reason: string | undefined): string {
  return reason === undefined || reason === 'User Initiated' || reason === 'Resource creation Initiated'
    ? ''
    : oneLine(reason);
}

/** One plain line for each thing that happens, for pipes and CI logs. */
export class LineProgress implements Progress {
  private readonly start = performance.now();
  private readonly lastLines = new Map<string, string>();

  constructor(
    private readonly stackName: string,
    private readonly print: (line: string) => void = console.error,
  ) {}

  show(update: Update): void {
    if (update.type === 'note') return this.print(oneLine(update.message));
    const subject = update.type === 'stack' ? this.stackName : update.resource;
    const line = `${subject}  ${describe(update)}`.trimEnd();
    if (this.lastLines.get(`${update.type} ${subject}`) === line) return;
    this.lastLines.set(`${update.type} ${subject}`, line);
    this.print(`${secondsSince(this.start).padStart(6)}  ${line}`);
  }

  finish(): void {}
}

function describe(update: Exclude<Update, { type: 'note' }>): string {
  if (update.type === 'step') return `- ${oneLine(update.text)}`;
  const type = update.type === 'resource' ? `${update.resourceType}${update.recorded ? ' (recorded)' : ''}  ` : '';
  return `${type}${update.status}  ${informativeReason(update.reason)}`;
}
