import { linesBeforeScript, scriptsIn } from '../../bootstrap/user-data.ts';
import type { Refusal, ReportedEvent, SignalEvent } from '../../protocol/guest/reported-events.ts';
import { type BootstrapFacts, eventsOf, type Finding, lineWith, userDataPath } from '../facts.ts';
import { culpritOf, describeRefusal } from './obstacles.ts';

// This file explains a signal that was sent and did not count, and excuses one that only came late.

/** A line after which a script does no more work. */
const IDLE_LINE = /^\s*(#.*|--\S+--|exit \$\?)?\s*$/;

/** A signal that was sent and did not count. */
export function misdirectedSignal(facts: BootstrapFacts): Finding | undefined {
  const { instanceId, logicalId, stackName, region } = facts;
  const signals = eventsOf(facts.events, 'signal');
  const { target, refusal } = signals.at(-1) ?? {};
  const found = (message: string): Finding => ({
    cause: 'wrong-signal',
    culprit: refusal && culpritOf(refusal),
    message,
    path: userDataPath(facts),
    scriptLine: lineWith(facts, 'cfn-signal'),
  });
  if (refusal) {
    const sent = target ? `for resource ${target.resource} of stack ${target.stack}` : 'to a wait handle';
    const isOwnStack = !target || target.stack === stackName || target.stack.includes(`/${stackName}/`);
    const cure = isOwnStack ? '' : ' Pass --stack ${AWS::StackName}.';
    return found(
      `Its signal ${sent} was refused. ${describeRefusal(refusal)} The instance is ${logicalId} of stack ${stackName}, in ${region}.${cure}`,
    );
  }
  if (facts.wait === undefined || facts.wait === 'failed' || target?.resource !== logicalId) return undefined;
  if (signals.some((each) => each.target?.uniqueId === instanceId)) return undefined;
  return found(
    `It signalled with the id ${target.uniqueId}, and AWS counts only the instance's own id. Leave out --id.`,
  );
}

/**
 * A group's instance that comes up when no signal is awaited, as a replacement does, has its signal refused, on AWS
 * too. That is no fault, and nor is the script's failing because of it. Gives the events as if it had been accepted.
 */
export function withLateSignalAccepted(events: ReportedEvent[], logicalId: string): ReportedEvent[] {
  const late = events.findIndex((event) => isLate(event) && event.target?.resource === logicalId);
  if (late < 0) return events;
  return events.flatMap((event, index): ReportedEvent[] => {
    if (index < late) return [event];
    if (event.kind === 'signal') return [{ ...event, refusal: undefined }];
    if (event.kind === 'cloud-init') return [{ ...event, errors: [] }];
    return event.kind === 'script-error' ? [] : [event];
  });
}

/**
 * Many an instance signals though its template has no CreationPolicy. AWS refuses the signal, and the stack is none the
 * worse. Nor is the script's failing a fault, if that signal was all that it had left to do.
 */
export function withUnaskedSignalExcused(facts: BootstrapFacts): BootstrapFacts {
  const late = facts.events.findIndex(isLate);
  if (late < 0) return facts;
  const lines = facts.userData.replaceAll('\\\n', ' ').split('\n');
  const lastLine = lines.findLast((line) => !IDLE_LINE.test(line)) ?? '';
  const signalLine = (lineWith(facts, 'cfn-signal') ?? 0) - (linesBeforeScript(facts.userData) ?? 0);
  const wasLast =
    /cfn-signal[^;&]*;?\s*$/.test(lastLine) &&
    scriptsIn(facts.userData).length <= 1 &&
    eventsOf(facts.events.slice(late), 'script-error').every(({ line }) => line >= signalLine);
  const events = facts.events.flatMap((event, index): ReportedEvent[] => {
    if (isLate(event)) return [{ ...event, refusal: undefined }];
    if (index < late || !wasLast) return [event];
    if (event.kind === 'cloud-init')
      return [{ ...event, errors: event.errors?.filter((each) => !/scripts.user/.test(each)) }];
    return event.kind === 'script-error' ? [] : [event];
  });
  return { ...facts, events, signalledUnasked: true };
}

function isLate(event: ReportedEvent): event is ReportedEvent & SignalEvent & { refusal: Refusal } {
  return event.kind === 'signal' && event.refusal?.message.endsWith('state and cannot be signaled') === true;
}
