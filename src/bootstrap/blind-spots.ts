import { type Boot, type CallEvent, callsOf, stepEventsOf } from './boot.ts';
import { isShell } from './shell/words.ts';
import { sendsSignal } from './signals.ts';
import { hole, holesIn, isAnonymous, isOpen } from './text.ts';

// This file judges whether code that could not be followed, such as a download, may do what a check looks for.

/** Programs that run code which the template does not hold. */
const RUNS_OTHER_CODE =
  /^(python[\d.]*|ruby|perl|node|php|pwsh|java|make|npm|npx|eval|docker(-compose)?|podman|ansible.*|chef.*|cinc.*|puppet|salt.*|crontab|at|source|\.)$/;
const SYSTEM_PROGRAM = /^(\/usr)?\/s?bin\/[^/]+$|^\/etc\/(rc\.d\/)?init\.d\//;
const ONLY_NAMES_THINGS = /^(echo|printf|logger|ln|chmod|ls|which)$/;

type Chance = 'likely' | 'possible' | undefined;

/** Caches the answers, because each wait and each Init of a stack asks the same of each boot. */
const ANSWERS = new WeakMap<Boot, Map<string, Chance>>();

/** Whether a boot may do what `pattern` looks for, in code that could not be followed. */
export function hiddenIn(boot: Boot, pattern: RegExp): Chance {
  const answers = ANSWERS.get(boot) ?? new Map<string, Chance>();
  if (!answers.has(pattern.source)) ANSWERS.set(boot, answers.set(pattern.source, chanceOf(boot, pattern)));
  return answers.get(pattern.source);
}

function chanceOf(boot: Boot, pattern: RegExp): Chance {
  const { parts, lostTrack } = boot;
  const isOpaque = parts.some(
    (part) =>
      part.format === 'foreign' ||
      (part.format === 'cloud-config' && part.config.opaque) ||
      (part.format === 'windows' && part.text.value.includes('cfn-init')),
  );
  if (lostTrack || isOpaque || unreadTextsOf(boot).some((text) => pattern.test(text))) return 'likely';
  const blind = callsOf(boot).filter(runsUnreadCode);
  const runsParameter = ({ call }: CallEvent): boolean =>
    holesIn(call.words[0] ?? '').some((name) => !isAnonymous(name));
  if (blind.some(runsParameter)) return 'likely';
  if (hasUnreadCode(boot)) return handsOnStackName(boot) ? 'likely' : 'possible';
  // A service may start what was downloaded.
  return downloads(boot) && handsOnStackName(boot) ? 'possible' : undefined;
}

/** Whether the boot runs a program that the template does not hold, or that is not a shell script. */
export function hasUnreadCode(boot: Boot): boolean {
  return (
    callsOf(boot).some(runsUnreadCode) ||
    boot.parts.some(({ format, text }) => format === 'windows' || (format === 'script' && !isRead(boot, text.value)))
  );
}

function isRead({ scripts }: Boot, value: string): boolean {
  return [...scripts.keys()].some(({ text }) => text.value === value || text.value === value.replaceAll('\r\n', '\n'));
}

/** The text that was not read as shell: programs in other languages, files, here-documents and arguments. */
export function unreadTextsOf(boot: Boot): string[] {
  const read = new Set([...boot.scripts.keys()].map(({ text }) => text));
  const parts = boot.parts.filter(
    ({ format, text }) => format !== 'ignored' && format !== 'cloud-config' && !isRead(boot, text.value),
  );
  const files = [...boot.files.values()].filter(({ text }) => !read.has(text));
  const commands = callsOf(boot).filter(
    ({ helper, call }) =>
      !helper &&
      !sendsSignal(call) &&
      call.program !== 'trap' &&
      !(ONLY_NAMES_THINGS.test(call.program) && !call.words.some((word) => word.includes(' --'))),
  );
  return [
    ...[...parts, ...files].map(({ text }) => text.value),
    ...[...boot.scripts.keys()].flatMap(({ documents }) => documents),
    ...commands.map(({ call }) => call.words.join(' ')),
  ];
}

export function runsUnreadCode({ call: { program, words, tested }, helper, runs, children }: CallEvent): boolean {
  const [first = ''] = words;
  // `$(probe)` as a whole test is there for its status.
  if (helper || children.length > 0 || (tested && words.join() === hole())) return false;
  if (runs || isOpen(first) || isShell(program) || RUNS_OTHER_CODE.test(program)) return true;
  return first.includes('/') && !SYSTEM_PROGRAM.test(first);
}

/** Whether the boot gives the stack's name to anything but the helpers and cfn-hup's files. */
export function handsOnStackName(boot: Boot, stackName?: string): boolean {
  const namesStack = (text: string): boolean =>
    stackName ? text.split(/[^\w-]+/).includes(stackName) : holesIn(text).some((name) => name.startsWith('AWS::Stack'));
  return unreadTextsOf(boot).some((text) => !/\[main\]|cfn-init/.test(text) && namesStack(text));
}

/** Whether the boot fetches something and runs a script that the template does not hold, which may be the same thing. */
export function runsDownloadedScript(boot: Boot): boolean {
  const isScript = ({ call: { program, words } }: CallEvent): boolean =>
    isShell(program) || /\.sh$|^\.\//.test(words[0] ?? '');
  return downloads(boot) && callsOf(boot).filter(runsUnreadCode).some(isScript);
}

function downloads(boot: Boot): boolean {
  return (
    callsOf(boot).some(({ call }) => /^(curl|wget|git)$/.test(call.program) || call.words.includes('s3')) ||
    stepEventsOf(boot).some(
      ({ step: { action } }) => action.kind === 'source' || (action.kind === 'file' && action.body.from === 'url'),
    )
  );
}
