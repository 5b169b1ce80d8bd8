import type { StepEvent } from '../protocol/guest-events.ts';
import type { JsonPath } from '../protocol/json.ts';
import type { ReportedEvent } from '../protocol/reported-events.ts';

export interface BootstrapFacts {
  logicalId: string;
  /** What the guest, and its router, reported. Oldest first. */
  events: ReportedEvent[];
  /** Whether the stack gave up waiting for a signal. */
  timedOut: boolean;
  userDataOutput(): Promise<string>;
}

export interface Finding {
  cause: 'step-failed' | 'step-unfinished' | 'user-data-failed';
  message: string;
  path: JsonPath;
  output?: string;
}

const OUTPUT_LINES = 15;
/** cloud-init's own lines, which say where it is and not what the user data did. */
const CLOUD_INIT_LINE = /^(Cloud-init v\. |ci-info: |\d{4}-\d\d-\d\d [\d:,]+ - \w+\.py\[)/;

/** The first thing that went wrong in a guest's bootstrap, if anything did. */
export async function diagnoseBootstrap(facts: BootstrapFacts): Promise<Finding | undefined> {
  const { events, logicalId } = facts;
  const steps = events.filter((event) => event.kind === 'step');
  const pathOf = (step: StepEvent): JsonPath =>
    step.resource === undefined ? userDataPath(logicalId) : ['Resources', step.resource, 'Metadata', ...step.path];

  // A step that failed and later succeeded was retried by the user data.
  const failed = steps.find(
    (step, index) =>
      step.state === 'failed' &&
      !steps.slice(index).some((later) => later.state === 'succeeded' && sameStep(later, step)),
  );
  if (failed) {
    const message = `cfn-init failed at ${failed.title}: ${sentence(failed.message ?? 'it gave no reason')}`;
    return {
      cause: 'step-failed',
      message: message + blockedHint(events, failed),
      path: pathOf(failed),
      output: lastLines(failed.output ?? ''),
    };
  }
  if (events.some((event) => event.kind === 'cloud-init' && event.errors?.length)) {
    const output = lastLines(await facts.userDataOutput());
    const message = `The user data failed${facts.timedOut ? ' before it sent its signal' : ''}.`;
    return {
      cause: 'user-data-failed',
      message: message + blockedHint(events, { output }),
      path: userDataPath(logicalId),
      output,
    };
  }
  const last = steps.at(-1);
  if (!facts.timedOut || last?.state !== 'started') return undefined;
  return {
    cause: 'step-unfinished',
    message: `cfn-init was still at ${last.title} when the wait ended.`,
    path: pathOf(last),
  };
}

function userDataPath(logicalId: string): JsonPath {
  return ['Resources', logicalId, 'Properties', 'UserData'];
}

function sameStep(one: StepEvent, other: StepEvent): boolean {
  return JSON.stringify(one.path) === JSON.stringify(other.path);
}

/** Guests look up many names by the way. One matters if the failure speaks of it. */
function blockedHint(
  events: ReportedEvent[],
  { message = '', output = '' }: { message?: string; output?: string },
): string {
  const text = `${message}\n${output}`;
  const host = events.filter((event) => event.kind === 'blocked').find((event) => text.includes(event.host))?.host;
  if (host === undefined) return '';
  const url =
    text.match(/https?:\/\/[^\s'"?]*[^\s'"?:.,)]/g)?.find((each) => each.includes(host)) ?? `https://${host}/`;
  return ` The egress mode keeps guests from ${host}: serve with --mirror ${url}=PATH, or with --egress open.`;
}

function sentence(text: string): string {
  return text.replace(/\.?\s*$/, '.');
}

function lastLines(text: string): string | undefined {
  const lines = text
    .trimEnd()
    .split(/\r?\n/)
    .filter((line) => !CLOUD_INIT_LINE.test(line));
  return lines.slice(-OUTPUT_LINES).join('\n') || undefined;
}
