import type { ScriptErrorEvent } from '../protocol/reported-events.ts';
import { type BootstrapFacts, eventsOf } from './facts.ts';
import { quoted } from './text.ts';

/** A command of the user data that failed. Only a plain script has the lines of the user data itself. */
export interface FailedCommand {
  event: ScriptErrorEvent;
  text?: string;
}

/** Paths, file names and the like, but no flags. */
const OPERAND = /(?<![\w-])\w[\w.+-]{3,}/g;

export function failedCommands({ events, userData }: BootstrapFacts): FailedCommand[] {
  const byLine = new Map(eventsOf(events, 'script-error').map((event) => [event.line, event]));
  const lines = userData.startsWith('#!') ? userData.split(/\r?\n/) : undefined;
  return [...byLine.values()].map((event) => ({ event, text: lines && commandAt(lines, event.line) }));
}

/**
 * The last failure, or the earliest that it follows from. Without -e a script goes on, and a failed download then
 * fails what unpacks it. An earlier failure counts if it is on the line before, or names the same thing.
 */
export function firstOfChain(commands: FailedCommand[]): FailedCommand | undefined {
  let first = commands.at(-1);
  for (const earlier of commands.slice(0, -1).reverse()) {
    if (first && (earlier.event.line === first.event.line - 1 || shareOperand(earlier, first))) first = earlier;
  }
  return first;
}

export function describeCommand({ event, text }: FailedCommand): string {
  return `its line ${event.line}${text ? `, ${quoted(text)},` : ''} with status ${event.status}`;
}

function shareOperand({ text: one = '' }: FailedCommand, { text: other = '' }: FailedCommand): boolean {
  const operands = new Set(other.match(OPERAND));
  return (one.replace(/^\s*(sudo\s+)?\S+/, '').match(OPERAND) ?? []).some((word) => operands.has(word));
}

/** Bash numbers a command that is continued over lines by any one of them. */
function commandAt(lines: string[], line: number): string {
  let [first, last] = [line - 1, line - 1];
  while (lines[first - 1]?.endsWith('\\')) first--;
  while (lines[last]?.endsWith('\\')) last++;
  return lines
    .slice(first, last + 1)
    .join('\n')
    .replaceAll('\\\n', ' ');
}
