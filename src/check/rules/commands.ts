import type { Fault } from '../../bootstrap/fault.ts';
import { type ResourceInit, stepsOf } from '../../bootstrap/resource-init.ts';
import type { Call } from '../../bootstrap/shell/script.ts';
import { shown } from '../../bootstrap/text.ts';
import type { Step } from '../../init/model.ts';
import { warning } from '../finding.ts';
import type { Machines } from '../machines.ts';

const CURES = new Map([
  ['cd', 'Set cwd on the command that needs it, or join the two with &&.'],
  ['export', 'Set env on the command that needs it, or join the two with &&.'],
  ['', 'Set env on the command that needs it, or join the two with &&.'],
  ['umask', 'Join the two commands with &&.'],
  ['alias', 'Join the two commands with &&.'],
]);
const BUILT_IN = /^(|:|\[|test|echo|printf|true|false|exit|cd|export|set|umask)$/;

/** Mistaken ideas of how cfn-init runs commands. */
export function commandFaults({ inits }: Machines): Fault[] {
  return [...inits.values()].flatMap((init) =>
    init.configs.flatMap((config) => [
      ...misordered(init, config.sections.get('commands') ?? []),
      ...(init.isForWindows ? [] : stepsOf(config)).flatMap((step) => [
        ...lostState(init, step),
        ...withoutPath(init, step),
      ]),
    ]),
  );
}

/** Finds commands that sort unlike their numbers, among keys that have the same text before the number. */
function misordered(init: ResourceInit, steps: Step[]): Fault[] {
  const highest = new Map<string, { name: string; number: number }>();
  for (const { path } of steps) {
    const name = String(path.at(-1));
    const [, prefix = '', digits] = /^(\D*)(\d+)/.exec(name) ?? [];
    if (digits === undefined) continue;
    const earlier = highest.get(prefix);
    if (earlier && earlier.number > Number(digits)) {
      const message = `${earlier.name} runs before ${name}, because commands are sorted as text. Give the numbers the same width: 01, 02, 10.`;
      return [warning('command-order', init.placeOf([...path.slice(0, -1), earlier.name]), message)];
    }
    highest.set(prefix, { name, number: Number(digits) });
  }
  return [];
}

function lostState(init: ResourceInit, step: Step): Fault[] {
  const calls = step.action.kind === 'command' ? (init.scriptOf(step, 'command')?.calls ?? []) : [];
  const [first] = calls;
  if (!first || !calls.every(onlyChangesShell)) return [];
  const message = `This ${first.program || 'assignment'} changes nothing: each command has a shell of its own. ${CURES.get(first.program) ?? ''}`;
  return [warning('lost-state', first.place, message.trim())];
}

function onlyChangesShell({ program, words, writes }: Call): boolean {
  const activates = /^(source|\.)$/.test(program) && /(\/activate|rc|profile|\benv(ironment)?)$/.test(words[1] ?? '');
  return writes.length === 0 && (activates || (CURES.has(program) && (program !== '' || words.length === 0)));
}

function withoutPath(init: ResourceInit, step: Step): Fault[] {
  const { action, path } = step;
  const env = action.kind === 'command' && 'line' in action.command ? action.command.env : undefined;
  if (!env || 'PATH' in env) return [];
  const script = init.scriptOf(step, 'command');
  const program = script?.calls.find((call) => !BUILT_IN.test(call.program))?.program;
  if (program === undefined || /\bPATH=/.test(script?.text.value ?? '')) return [];
  const message = `env replaces the whole environment, so ${shown(program)} runs without the usual PATH. Add PATH to env, and HOME if it needs one.`;
  return [warning('env-without-path', init.placeOf([...path, 'env']), message)];
}
