import type { StepEvent } from '../protocol/guest-events.ts';
import type { JsonPath } from '../protocol/json.ts';
import type { ReportedEvent } from '../protocol/reported-events.ts';
import { type BootstrapFacts, eventsOf, type Finding, userDataPath } from './facts.ts';
import { obstacleIn } from './obstacles.ts';
import { lastLines, quoted, sentence } from './text.ts';

const CAUSE_BY_SECTION = new Map<unknown, string>([
  ['packages', 'package-failed'],
  ['sources', 'download-failed'],
  ['files', 'file-failed'],
  ['commands', 'command-failed'],
  ['services', 'service-failed'],
]);

const SIGNAL_SKIPPED =
  'The script ended there, before cfn-signal, so AWS would wait out the whole time-out. Drop -e from its first line, or signal from a trap.';

export function pathOfStep(facts: BootstrapFacts, step: StepEvent): JsonPath {
  return step.resource === undefined ? userDataPath(facts) : ['Resources', step.resource, 'Metadata', ...step.path];
}

/** The first step of cfn-init that failed and was not retried with success. */
export function failedStep(facts: BootstrapFacts): Finding | undefined {
  const { events } = facts;
  const failures = new Map<string, StepEvent>();
  for (const step of eventsOf(events, 'step')) {
    if (step.state === 'failed') failures.set(JSON.stringify(step.path), step);
    else if (step.state !== 'started') failures.delete(JSON.stringify(step.path));
  }
  const [step] = failures.values();
  if (!step) return undefined;
  const obstacle = obstacleIn(leadingUpTo(events, step), `${step.message}\n${step.output}`);
  const parts = [
    `cfn-init failed at ${step.title}: ${sentence(step.message ?? 'it gave no reason')}`,
    obstacle?.message,
  ];
  return {
    cause: obstacle?.cause ?? CAUSE_BY_SECTION.get(step.path[2]) ?? 'step-failed',
    message: [...parts, skippedSignal(facts)].filter(Boolean).join(' '),
    path: pathOfStep(facts, step),
    output: lastLines(step.output ?? ''),
  };
}

/** User data that ended in failure, or that said by its signal that it had failed. */
export function failedUserData(facts: BootstrapFacts): Finding | undefined {
  const { events, userData } = facts;
  const [cloudInitError] = eventsOf(events, 'cloud-init').flatMap(({ errors = [] }) => errors);
  const failedCommand = eventsOf(events, 'script-error').at(-1);
  const signalledFailure = facts.wait === 'failed' && eventsOf(events, 'signal').length > 0;
  if (cloudInitError === undefined && !signalledFailure) return undefined;

  // Only a plain script has the lines of the user data itself.
  const scriptLine = userData.startsWith('#!') ? failedCommand?.line : undefined;
  const command = scriptLine === undefined ? undefined : commandAt(userData, scriptLine);
  const output = lastLines(facts.userDataOutput);
  const obstacle = obstacleIn(leadingUpTo(events, failedCommand), `${command}\n${output}`);
  let what = signalledFailure
    ? 'The user data signalled a failure.'
    : `cloud-init failed: ${sentence(cloudInitError ?? '')}`;
  if (failedCommand) {
    what = `The user data failed at its line ${failedCommand.line}${command ? `, ${quoted(command)},` : ''} with status ${failedCommand.status}.`;
  }
  return {
    cause: obstacle?.cause ?? 'user-data-failed',
    message: [what, obstacle?.message, skippedSignal(facts), unheard(facts)].filter(Boolean).join(' '),
    path: userDataPath(facts),
    scriptLine,
    output,
  };
}

/** Bash numbers a command that is continued over lines by any one of them. */
function commandAt(script: string, line: number): string {
  const lines = script.split(/\r?\n/);
  let [first, last] = [line - 1, line - 1];
  while (lines[first - 1]?.endsWith('\\')) first--;
  while (lines[last]?.endsWith('\\')) last++;
  return lines
    .slice(first, last + 1)
    .join('\n')
    .replaceAll('\\\n', ' ');
}

function skippedSignal({ wait, events, userData }: BootstrapFacts): string | undefined {
  const exitsOnError = /^#!.* -\w*e|^\s*set +-\w*e|errexit/m.test(userData);
  const ended = eventsOf(events, 'cloud-init').some(({ errors }) => errors?.length);
  const silent = wait !== undefined && eventsOf(events, 'signal').length === 0;
  return exitsOnError && ended && silent && userData.includes('cfn-signal') ? SIGNAL_SKIPPED : undefined;
}

function unheard({ wait }: BootstrapFacts): string | undefined {
  return wait === undefined ? 'Nothing waits for a signal from it, so AWS would not notice.' : undefined;
}

/**
 * What happened between the last thing that went well and the failure, and the snapshots. cfn-init reports in batches,
 * so a quick step's own calls are heard of before the news that it began.
 */
function leadingUpTo(events: ReportedEvent[], failure: ReportedEvent | undefined): ReportedEvent[] {
  const before = failure ? events.slice(0, events.indexOf(failure)) : events;
  const batchStart = before.findLastIndex(({ kind }) => kind !== 'step' && kind !== 'warning');
  const start = before.findLastIndex(
    (event, index) =>
      index < batchStart && (event.kind === 'script-error' || (event.kind === 'step' && event.state === 'succeeded')),
  );
  return [...before.slice(start + 1), ...eventsOf(events, 'snapshot')];
}
