// AWS's own cfn-init, which a user's disk image may have, reports no steps. This reads the one that failed from its logs.
import type { StepEvent } from '../../protocol/guest/guest-events.ts';
import { type BootstrapFacts, eventsOf, isTrouble } from '../facts.ts';

export interface InitLogs {
  /** The text of cfn-init.log. */
  main: string;
  /** The text of cfn-init-cmd.log. */
  commands: string;
  /** Names the resource whose Init has a config of this name, if one of the guest's has. */
  ownerOf: (config: string) => string | undefined;
}

/** Where in a config each of AWS's messages places the fault. */
const PLACES: [message: RegExp, path: (match: string[]) => string[]][] = [
  [/^Command (.+) failed$/, ([, name = '']) => ['commands', name]],
  [/^Yum does not have (\S+) available/, ([, name = '']) => ['packages', 'yum', name]],
  [/\b(yum|apt|rpm|zypper)\b/i, ([, manager = '']) => ['packages', manager.toLowerCase()]],
  [/^Could not \w+ service /, () => ['services']],
];

/** Adds the failed step of the last build, to the facts of a bootstrap that went wrong and reported none. */
export function withLoggedStep(facts: BootstrapFacts, { main, commands, ownerOf }: InitLogs): BootstrapFacts {
  const trouble = facts.events.find(isTrouble);
  if (!trouble || eventsOf(facts.events, 'step').length > 0) return facts;
  const lastBuild = main.slice(Math.max(0, main.lastIndexOf('-Starting build-')));
  const [, config, message] = /\[ERROR\] Error encountered during build of (.+?): (.*)/.exec(lastBuild) ?? [];
  if (config === undefined || message === undefined) return facts;

  const [place = []] = PLACES.flatMap(([pattern, pathOf]) =>
    pattern.test(message) ? [pathOf(pattern.exec(message)!)] : [],
  );
  const name = place[0] === 'commands' ? place[1] : undefined;
  const { output, status } = lastProcess(name === undefined ? '' : commands);
  const step: StepEvent = {
    kind: 'step',
    state: 'failed',
    resource: ownerOf(config),
    path: ['AWS::CloudFormation::Init', config, ...place],
    title: name === undefined ? `config ${config}` : `command ${name}`,
    message: status === undefined ? message : `${message}. It exited with status ${status}`,
    output,
    at: trouble.at,
  };
  const command = [...lastBuild.matchAll(/\[ERROR\] Command \S+ \(([^]*?)\) failed$/gm)].at(-1)?.[1];
  const started: StepEvent = { ...step, state: 'started', command: name && command, at: facts.events[0]?.at };
  return { ...facts, events: [...facts.events, started, step] };
}

/** Each process's part of the log begins with a row of `=`, and each line of its output with a tab. */
function lastProcess(log: string): { output: string; status?: string } {
  const part = log.slice(Math.max(0, log.lastIndexOf('='.repeat(60))));
  return {
    output: Array.from(part.matchAll(/^[^\t\n]*\[INFO\] \t(.*)/gm), ([, line]) => line).join('\n'),
    status: /\[ERROR\] Exited with error code (\d+)/.exec(part)?.[1],
  };
}
