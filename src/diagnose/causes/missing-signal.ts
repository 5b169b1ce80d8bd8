import { outlineOf } from '../../bootstrap/shell/statements.ts';
import type { NamedDrop } from '../../protocol/guest/reported-events.ts';
import {
  type BootstrapFacts,
  eventsOf,
  type Finding,
  hasFinished,
  isInitIdle,
  lineWith,
  type Obstacle,
  userDataPath,
} from '../facts.ts';
import { type Command, joined, mayUseNetwork } from './commands.ts';
import { droppedTraffic } from './drops.ts';
import { commandOfStep, pathOfStep, wholeUserData } from './failures.ts';
import { absentSignaller } from './image.ts';
import { KVM_MAY_HAVE_FAILED } from './interruptions.ts';
import { obstacleTo } from './obstacles.ts';
import { currentLine } from './script.ts';
import { lastLines, quoted } from './wording.ts';

const SENDS_SIGNAL = /^[^#\n]*(cfn-signal|signal-resource|cloudformation-waitcondition)/m;
/** A longer sleep is taken for the hang itself, and a shorter one for the pause between two tries. */
const LONGEST_PAUSE_SECONDS = 60;
/** The processes of a pipeline begin a moment apart. */
const PIPELINE_START_MS = 100;

/** Why a guest in which nothing failed has not signalled. */
export function missingSignal(facts: BootstrapFacts): Finding | undefined {
  const { events, wait, userData } = facts;
  if (wait === 'failed' || eventsOf(events, 'signal').length > 0) return undefined;
  if (!hasFinished(facts)) return stillRunning(facts);
  if (wait === undefined) return undefined;
  const what =
    userData === ''
      ? 'The instance has no user data, so nothing sends its signal.'
      : 'The user data ended without sending a signal. Call cfn-signal at its end.';
  const message = isInitIdle(facts) ? `${what} Nothing calls cfn-init either, so its Init has not run.` : what;
  const texts = [userData, ...eventsOf(events, 'step').map(({ command = '' }) => command)];
  const hasTried = isCutOff(facts) || texts.some((text) => SENDS_SIGNAL.test(text));
  const obstacle = hasTried ? (absentSignaller(facts) ?? obstacleToSignal(facts)) : undefined;
  return {
    cause: obstacle?.cause ?? 'no-signal',
    culprit: obstacle?.culprit,
    message: obstacle ? `No signal got out. ${obstacle.message}` : message,
    path: userDataPath(facts),
    output: lastLines(facts.userDataOutput),
    inconclusive: true,
  };
}

function isCutOff({ events }: BootstrapFacts): boolean {
  return eventsOf(events, 'snapshot').some(({ cutOff }) => cutOff);
}

function obstacleToSignal({ events }: BootstrapFacts): Obstacle | undefined {
  const isOnWay = ({ port, toAws = true }: NamedDrop): boolean => port === 443 && toAws;
  return droppedTraffic(eventsOf(events, 'snapshot'), isOnWay);
}

function stillRunning(facts: BootstrapFacts): Finding | undefined {
  const { events, wait } = facts;
  const running = eventsOf(events, 'snapshot').at(-1)?.running.at(-1);
  if (wait === undefined && running === undefined) return undefined;
  const lastStep = eventsOf(events, 'step').at(-1);
  const step = lastStep?.state === 'started' ? lastStep : undefined;
  const [is, when] = wait === 'timed-out' ? ['was', ' when the wait ended'] : ['is', ''];
  const started = eventsOf(events, 'cloud-init').length > 0;
  const where = step
    ? `cfn-init ${is} still at ${step.title}`
    : started
      ? `The user data ${is} still running`
      : `The guest ${is} still booting`;
  const line = step ? undefined : currentLine(facts);
  const command = step ? commandOfStep(facts, step) : (line ?? wholeUserData(facts, { start: 0, end: Infinity }));
  const obstacle =
    obstacleTo(facts, narrowedToProcess(facts, command)) ?? (isCutOff(facts) ? obstacleToSignal(facts) : undefined);
  // Many a bootstrap waits for its load balancer before it signals.
  const failingCheck = eventsOf(events, 'health-check').at(-1)?.failure;
  return {
    cause: obstacle?.cause ?? 'still-running',
    culprit: obstacle?.culprit,
    message: [
      `${where}${when}${running ? `, in ${quoted(running)}` : ''}.`,
      obstacle?.message,
      failingCheck,
      !started && facts.usesKvm && KVM_MAY_HAVE_FAILED,
    ]
      .filter(Boolean)
      .join(' '),
    path: step ? pathOfStep(facts, step) : userDataPath(facts),
    scriptLine: step ? undefined : (line?.line ?? (running ? lineWith(facts, running) : undefined)),
    output: step ? undefined : lastLines(facts.userDataOutput),
    inconclusive: true,
  };
}

/** A command that has not ended either tries something again and again, or waits in its newest process. */
function narrowedToProcess({ events }: BootstrapFacts, command: Command): Command {
  const { running = [], runningSince = 0 } = eventsOf(events, 'snapshot').at(-1) ?? {};
  const newest = running.at(-1) ?? '';
  const pause = /^(?:\S*\/)?sleep (\S+)/.exec(newest)?.[1];
  const isPause = Number(pause?.replace(/s$/, '')) <= LONGEST_PAUSE_SECONDS;
  if (pause !== undefined && !isPause) return { ...command, text: newest, state: 'waiting' };
  if (isPause || (!command.inexact && outlineOf(command.text).loops)) return { ...command, state: 'retrying' };
  const start = Math.max(command.start, runningSince - PIPELINE_START_MS);
  const process = mayUseNetwork(joined([newest])) ? { text: newest, inexact: false } : {};
  return { ...command, ...process, start, state: 'waiting' };
}
