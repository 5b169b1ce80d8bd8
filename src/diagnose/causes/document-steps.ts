import { RUN_SHELL_SCRIPT } from '../../bootstrap/documents.ts';
import { isOwnLimit } from '../../lib/api-error.ts';
import type { ReportedEvent } from '../../protocol/guest/reported-events.ts';
import type { BootstrapFacts, Obstacle } from '../facts.ts';
import type { Command } from './commands.ts';
import { withGuestLimit } from './guest-limits.ts';
import { imageObstacle } from './image.ts';
import { earlierObstacle, obstacleTo } from './obstacles.ts';
import { describeLine, lineAtFault, linesRun } from './script.ts';
import { lastLines } from './wording.ts';

// This file explains a step of a Systems Manager document that failed, by the rules for a script of user data.

export interface FailedStep {
  action: string;
  status: string;
  code: number;
  ending?: string;
  startedAt?: number;
  endedAt?: number;
  script?: { text: string; lines: { line: number; at: number; status?: number }[] };
}

export interface StepFinding extends Obstacle {
  /** The line at fault in the step's script, counted from 1. */
  line?: number;
  output?: string;
}

const NO_HOME = /HOME.*(not set|unbound|not defined|must be set)|(is not defined|not set).*\$?HOME/i;

/** `guest` has the events of the step's time. `title` names the step, and begins the message. */
export function explainStep(guest: BootstrapFacts, step: FailedStep, title: string): StepFinding {
  const { action, code, ending = '', startedAt = 0, endedAt = Infinity, script: { text = '', lines = [] } = {} } = step;
  const output = lastLines(ending);
  const isScript = action === RUN_SHELL_SCRIPT;
  if (!isScript && isOwnLimit(ending))
    return { cause: 'unsupported', message: `${title} cannot run here. ${ending.trim()}` };

  // The rules take only a text that begins with #! for a script.
  const added = text.startsWith('#!') ? 0 : 1;
  const shifted = lines.map((each) => ({ ...each, line: each.line + added }));
  const snapshot = guest.events.findLast((event) => event.kind === 'snapshot');
  const events: ReportedEvent[] = [
    ...guest.events.filter((event) => event !== snapshot),
    ...shifted.flatMap(({ line, at, status }) =>
      status === undefined ? [] : { kind: 'script-error' as const, line, at, status },
    ),
    ...(snapshot ? [{ ...snapshot, lines: shifted.filter(({ status }) => status === undefined) }] : []),
  ];
  const facts = { ...guest, events, userData: added ? `#!/bin/sh\n${text}` : text, userDataOutput: ending };
  const isTimedOut = step.status === 'TimedOut';
  const traced = isScript ? (isTimedOut ? linesRun(facts).at(-1) : lineAtFault(facts, endedAt)) : undefined;
  const failed = traced ?? (isScript && !isTimedOut ? untracedLine(facts, step, added) : undefined);
  const whole = { text, start: startedAt, end: endedAt, status: code, output: output ?? '', inexact: isScript };
  const command: Command = { ...(failed ?? whole), state: isTimedOut ? 'waiting' : undefined };
  const before = linesRun(facts).flatMap((each) => (each.start < command.start ? each.text : []));
  const obstacle =
    obstacleTo(facts, command) ?? earlierObstacle(facts, command, before) ?? imageObstacle(facts, command);

  const line = failed && failed.line - added;
  const where = failed && line ? ` at ${describeLine({ ...failed, line })}` : '';
  const how = isTimedOut
    ? `ran out of its timeoutSeconds${where}`
    : `failed${where || (isScript && code > 0 ? ` with status ${code}` : '')}`;
  const advice =
    obstacle?.message ?? (NO_HOME.test(ending) ? 'The agent runs a script with no HOME. Export one.' : undefined);
  return withGuestLimit(facts, {
    cause: obstacle?.cause ?? 'document-failed',
    culprit: obstacle?.culprit,
    message: [`${title} ${how}.`, advice].filter(Boolean).join(' '),
    line,
    output,
  });
}

/** A shell other than bash leaves no trace. It names the line of a complaint, and without -e only the last line counts. */
function untracedLine(
  { userData, userDataOutput }: BootstrapFacts,
  step: FailedStep,
  added: number,
): (Command & { line: number }) | undefined {
  const source = userData.trimEnd().split('\n');
  const told = /_script\.sh: (?:line )?(\d+): .*\n?$/.exec(userDataOutput)?.[1];
  const isShell = /^#!\s*\S*\/(env +)?(da|ba)?sh\s*$/.test(source[0] ?? '');
  const endsAtLast =
    isShell &&
    !/\bset +-\w*e|\bexit\b|errexit/.test(userData) &&
    !/^\s*([)}]|fi|done|esac|[A-Z_]+$)/.test(source.at(-1) ?? '');
  const line = told === undefined ? (endsAtLast ? source.length : undefined) : Number(told) + added;
  if (line === undefined) return undefined;
  const { startedAt: start = 0, endedAt: end = Infinity, code: status } = step;
  return { line, text: source[line - 1] ?? '', start, end, status, output: lastLines(userDataOutput) ?? '' };
}
