// Explains a step of cfn-init that failed, and user data that did.
import { outlineOf } from '../../bootstrap/shell/statements.ts';
import { linesBeforeScript, scriptsIn } from '../../bootstrap/user-data.ts';
import type { JsonPath } from '../../lib/json.ts';
import type { StepEvent } from '../../protocol/guest/guest-events.ts';
import { type CauseName, isOurs } from '../catalogue.ts';
import { type BootstrapFacts, eventsOf, type Finding, lineWith, type Obstacle, userDataPath } from '../facts.ts';
import { type Command, isPackageManager, needsProductOf } from './commands.ts';
import { imageObstacle } from './image.ts';
import { earlierObstacle, obstacleTo } from './obstacles.ts';
import { describeLine, failedLines, isReport, lineAtFault, linesRun, type ScriptLine } from './script.ts';
import { lastLines, sentence } from './wording.ts';

const CAUSE_BY_SECTION = new Map<unknown, CauseName>([
  ['packages', 'package-failed'],
  ['sources', 'download-failed'],
  ['files', 'file-failed'],
  ['commands', 'command-failed'],
  ['services', 'service-failed'],
]);

const SIGNAL_SKIPPED =
  'The script ended there, before cfn-signal, so AWS would wait out the whole time-out. Signal from a trap on EXIT, or drop -e.';

export function pathOfStep(facts: BootstrapFacts, step: StepEvent): JsonPath {
  return step.resource === undefined ? userDataPath(facts) : ['Resources', step.resource, 'Metadata', ...step.path];
}

/** The first step of cfn-init that failed and was not retried with success. */
export function failedStep(facts: BootstrapFacts): Finding | undefined {
  const failures = new Map<string, StepEvent>();
  for (const step of eventsOf(facts.events, 'step')) {
    if (step.state === 'failed') failures.set(JSON.stringify(step.path), step);
    else if (step.state !== 'started') failures.delete(JSON.stringify(step.path));
  }
  const [step] = failures.values();
  if (!step) return undefined;
  const command = commandOfStep(facts, step);
  const obstacle =
    obstacleTo(facts, command, step.message) ??
    earlierFailure(facts, command) ??
    earlierObstacle(facts, command, textBefore(facts, command)) ??
    imageObstacle(facts, command);
  const parts = [
    `cfn-init failed at ${step.title}: ${sentence(step.message ?? 'it gave no reason')}`,
    obstacle?.message,
    isOurs(obstacle?.cause) ? undefined : skippedSignal(facts),
  ];
  return {
    cause: obstacle?.cause ?? CAUSE_BY_SECTION.get(step.path[2]) ?? 'step-failed',
    culprit: obstacle?.culprit,
    message: parts.filter(Boolean).join(' '),
    path: [...pathOfStep(facts, step), ...packageAtFault(step)],
    // When no one part of the Init is at fault, the call of cfn-init is.
    scriptLine: step.path.length <= 1 || step.path.at(-1) === 'configSets' ? lineWith(facts, 'cfn-init') : undefined,
    output: withServiceLog(facts, lastLines(step.output ?? '')),
  };
}

/** A step as a command, from the event that says that it has started or failed. */
export function commandOfStep(facts: BootstrapFacts, step: StepEvent): Command {
  const steps = eventsOf(facts.events, 'step');
  const previous = steps[steps.indexOf(step) - 1];
  const started = previous?.state === 'started' && previous.title === step.title ? previous : step;
  const section = step.path[2];
  // cfn-init itself is the client that fetches sources and files.
  const text = started.command ?? (section === 'sources' || section === 'files' ? 'cfn-init' : step.title);
  const status = /exited with status (\d+)/.exec(step.message ?? '')?.[1];
  const output = [step.message, step.output].filter(Boolean).join('\n');
  return {
    text,
    start: started.at ?? 0,
    end: (step.state === 'failed' ? step.at : undefined) ?? Infinity,
    status: status === undefined ? undefined : Number(status),
    output: (section === 'services' && withServiceLog(facts, output)) || output,
  };
}

/** The texts of the lines and steps that began before a command did. */
function textBefore(facts: BootstrapFacts, { start, earlier = '' }: Command): string[] {
  const steps = eventsOf(facts.events, 'step').map(({ at = 0, command = '' }) => ({ start: at, text: command }));
  const before: Pick<Command, 'start' | 'text' | 'earlier'>[] = [...linesRun(facts), ...steps];
  return [...before.flatMap((each) => (each.start < start ? [each.earlier ?? '', each.text] : [])), earlier];
}

/** What a step misses may be what the user data, which went on, failed to fetch or install before it. */
function earlierFailure(facts: BootstrapFacts, step: Command): Partial<Obstacle> | undefined {
  if (!/not found|No such file/i.test(step.output)) return undefined;
  const initLine = lineWith(facts, 'cfn-init') ?? 0;
  const earlier = failedLines(facts).find(
    ({ line, text }) =>
      line < initLine &&
      (needsProductOf(`${step.text}\n${step.output}`, text) || (step.status === 127 && isPackageManager(text))),
  );
  if (!earlier) return undefined;
  const obstacle = obstacleTo(facts, earlier);
  const before = `Before that, the user data failed at ${describeLine(earlier)}, and went on.`;
  return { ...obstacle, message: obstacle ? `${before} ${obstacle.message}` : before };
}

/** A package manager's step covers several packages. */
function packageAtFault({ path, title, message = '' }: StepEvent): JsonPath {
  const missing = /does not have (\S+) available/.exec(message)?.[1];
  return path[2] === 'packages' && missing && title.split(' ').includes(missing) ? [missing] : [];
}

/** User data that ended in failure, or that said by its signal that it had failed. */
export function failedUserData(facts: BootstrapFacts): Finding | undefined {
  const { events, userData } = facts;
  const ending = eventsOf(events, 'cloud-init').find(({ errors }) => errors?.length);
  const [cloudInitError = ''] = ending?.errors ?? [];
  const signal = eventsOf(events, 'signal').find(({ failed }) => failed);
  if (!ending && !signal) return undefined;
  const endedAt = (signal ?? ending)?.at ?? Infinity;

  const output = lastLines(facts.userDataOutput);
  const linesBefore = linesBeforeScript(userData);
  const unreadable = signal ? null : /: line (\d+): (syntax error|unexpected EOF)/.exec(output ?? '');
  const syntaxLine = unreadable ? Number(unreadable[1]) + (linesBefore ?? 0) : undefined;
  // In `command || error_exit 'Reason'` the reason gives the line away, even inside a function.
  const reasonLine = signal?.reason ? lineWith(facts, signal.reason) : undefined;
  const isOwnReason = reasonLine !== undefined && reasonLine !== lineWith(facts, 'cfn-signal');
  const failed = isOwnReason ? lineNumbered(facts, reasonLine, endedAt) : lineAtFault(facts, endedAt);
  const command = failed?.text ? failed : wholeUserData(facts, failed ?? { start: 0, end: endedAt }, cloudInitError);
  const obstacle = syntaxLine
    ? undefined
    : (obstacleTo(facts, command) ??
      earlierObstacle(facts, command, textBefore(facts, command)) ??
      imageObstacle(facts, command));

  let what = describeCloudInitError(cloudInitError);
  if (syntaxLine) what = `The shell could not read the user data at its line ${syntaxLine}.`;
  else if (failed && !(signal && (isOwnReason || isReport(failed)))) {
    what = `The user data failed at ${describeLine(failed)}.`;
  } else if (signal) what = sentence(`The user data signalled a failure${signal.reason ? `: ${signal.reason}` : ''}`);
  const onAws = isOurs(obstacle?.cause) ? [] : [syntaxLine ? undefined : skippedSignal(facts), unheard(facts)];
  const line = syntaxLine ?? failed?.line ?? reasonLine;
  return {
    cause: obstacle?.cause ?? 'user-data-failed',
    culprit: obstacle?.culprit,
    message: [what, obstacle?.message, ...onAws].filter(Boolean).join(' '),
    path: userDataPath(facts),
    scriptLine: linesBefore === undefined ? undefined : line,
    output: withServiceLog(facts, output),
  };
}

function lineNumbered(facts: BootstrapFacts, line: number, end: number): ScriptLine {
  const text = facts.userData.split('\n')[line - 1] ?? '';
  const start = linesRun(facts).findLast((each) => each.line === line)?.start ?? 0;
  return { line, text, start, end, output: lastLines(facts.userDataOutput) ?? '' };
}

/** Stands for the command at fault where no line is known: in a cloud-config, or a script that bash does not run. */
export function wholeUserData(
  { userData, userDataOutput }: BootstrapFacts,
  { start, end, status }: Pick<Command, 'start' | 'end' | 'status'>,
  cloudInitError = '',
): Command {
  const isOfScript = cloudInitError === '' || /scripts.user/.test(cloudInitError);
  const scripts = scriptsIn(userData);
  // Each of several scripts has a status of its own, as a subshell has.
  const script = scripts.length > 1 ? scripts.map((each) => `(\n${each}\n)`).join('\n') : (scripts[0] ?? userData);
  const output = lastLines(userDataOutput) ?? '';
  return { text: isOfScript ? script : 'cloud-init', start, end, status, output, inexact: true };
}

function describeCloudInitError(error: string): string {
  const scripts = /Runparts: \d+ failures \((.+?)\)/.exec(error)?.[1];
  return scripts ? `A script of the user data failed: ${scripts}.` : `cloud-init failed: ${sentence(error)}`;
}

/** systemctl says only that a service failed, and the journal that says why goes with the guest. */
function withServiceLog({ events }: BootstrapFacts, output: string | undefined): string | undefined {
  const log = lastLines(eventsOf(events, 'snapshot').at(-1)?.serviceLog ?? '');
  return [output, log].filter(Boolean).join('\n') || undefined;
}

function skippedSignal({ wait, events, userData }: BootstrapFacts): string | undefined {
  const ended = eventsOf(events, 'cloud-init').some(({ errors }) => errors?.length);
  const silent = wait !== undefined && eventsOf(events, 'signal').length === 0;
  const skips = (script: string): boolean => script.includes('cfn-signal') && outlineOf(script).exitsOnError;
  return ended && silent && !userData.includes('\r') && scriptsIn(userData).some(skips) ? SIGNAL_SKIPPED : undefined;
}

function unheard({ wait, inGroup, heldByHook }: BootstrapFacts): string | undefined {
  const why = inGroup ? 'Its group does not need its signal' : 'Nothing waits for a signal from it';
  return wait === undefined && !heldByHook ? `${why}, so AWS would not notice.` : undefined;
}
