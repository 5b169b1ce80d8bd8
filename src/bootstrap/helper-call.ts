import { CONNECTION_OPTIONS } from '../helpers/aws/connection-options.ts';
import { type Option, parseCommandLine, singleDashHint, UsageError } from '../helpers/common/options.ts';
import { SIGNAL_OPTIONS } from '../helpers/signal/options.ts';
import { didYouMean } from '../template/suggest.ts';
import { sentences } from './fault.ts';
import type { Call } from './shell/script.ts';
import { holesIn, isAnonymous, isKnown, isOpen } from './text.ts';

// This file reads a script's call of cfn-init, cfn-signal or another helper, as that helper would.

const flag = (short?: string, value?: string): Option => ({ short, value, help: '' });
const COMMON = { help: flag('h'), verbose: flag('v') };

/** A helper starts when it is imported, so its few options of its own are restated. A test holds them to it. */
export const HELPER_OPTIONS = new Map<string, Record<string, Option>>([
  ['cfn-init', { ...COMMON, ...CONNECTION_OPTIONS, configsets: flag('c', 'NAMES') }],
  ['cfn-get-metadata', { ...COMMON, ...CONNECTION_OPTIONS, key: flag('k', 'PATH') }],
  ['cfn-hup', { ...COMMON, config: flag('c', 'DIRECTORY'), 'no-daemon': flag() }],
  ['cfn-signal', { help: COMMON.help, ...SIGNAL_OPTIONS }],
]);

export interface HelperCall {
  options: Partial<Record<string, string>>;
  positionals: string[];
  /** Why the helper refuses this command line. */
  misuse?: string;
  /** Some word may turn out to be further options. */
  incomplete: boolean;
  /** `--stack` is, or may well be, the stack of this template. */
  ownStack: boolean;
}

/** Whether `--stack` is certainly this stack: a shell variable may name another. */
export function namesOwnStack({ options }: HelperCall): boolean {
  return holesIn(options.stack ?? '').some((name) => name.startsWith('AWS::Stack'));
}

/** Reads a call of a helper as the helper would. `stackNames` are the stack's own name and id, once it has them. */
export function readHelperCall({ program, words }: Call, stackNames: string[] = []): HelperCall | undefined {
  const table = HELPER_OPTIONS.get(program);
  if (!table) return undefined;
  const args = words.slice(1);
  const dashHint = singleDashHint(table, args);
  try {
    const { options, positionals } = parseCommandLine(forgivingUnknowns(table), args);
    if (options.help !== undefined) return undefined;
    const incomplete = positionals.some(isOpen);
    const problem = incomplete ? undefined : conflictIn(program, options, positionals);
    const ownStack =
      stackNames.includes(options.stack ?? '') ||
      holesIn(options.stack ?? '').some((name) => isAnonymous(name) || name.startsWith('AWS::Stack'));
    return {
      options,
      positionals,
      misuse: dashHint ?? (problem && (strayCharacterHint(args) ?? problem)),
      incomplete,
      ownStack,
    };
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    const unknown = /^no such option: --(.*)/.exec(error.message)?.[1];
    const advice =
      unknown &&
      didYouMean(
        `--${unknown}`,
        Object.keys(table).map((name) => `--${name}`),
      );
    // An unknown value after a dash or a flag may be further options.
    const excused =
      isOpen(error.message) || error.message.endsWith('-\uE000') || args.some((word) => word.startsWith('-\uE000'));
    const misuse = excused ? undefined : (dashHint ?? sentences(`It stops with "${error.message}"`, advice));
    return { options: {}, positionals: [], misuse, incomplete: true, ownStack: false };
  }
}

function forgivingUnknowns(table: Record<string, Option>): Record<string, Option> {
  const entries = Object.entries(table).map(([name, option]): [string, Option] => [
    name,
    { ...option, check: (value) => (isKnown(value) ? option.check?.(value) : undefined) },
  ]);
  return Object.fromEntries(entries);
}

function conflictIn(program: string, options: HelperCall['options'], positionals: string[]): string | undefined {
  const { stack, resource, reason } = options;
  const [operand] = positionals;
  const stray = `It takes "${operand}" for`;
  if (program === 'cfn-hup') return undefined;
  if (program === 'cfn-signal' && operand) {
    return resource ? `${stray} a wait handle's URL, which cannot go with --resource.` : undefined;
  }
  if (program === 'cfn-init' && operand !== undefined) {
    return stack || resource ? `${stray} a metadata file, which cannot go with --stack or --resource.` : undefined;
  }
  if (stack && resource) return undefined;
  if (program === 'cfn-signal' && stack && reason) return 'Its -r is the reason. Write --resource.';
  return `It needs both --stack and --resource${program === 'cfn-signal' ? ", or a wait handle's URL" : ''}.`;
}

/** What editors and web pages put in a command line, and the eye does not see. */
const STRAYS: [word: RegExp, hint: string][] = [
  [/^[\u2010-\u2015\u2212]/, 'An option starts with a typographic dash. Type two hyphens.'],
  [/\u00A0/, 'It holds a no-break space, which does not part words. Type a plain space.'],
  [/^[\u2018\u201C]/, 'It holds typographic quotes, which the shell takes as letters. Type plain ones.'],
  [/^[ \t]/, 'A backslash is followed by a space, so it does not continue the line. Remove the space.'],
];

function strayCharacterHint(words: string[]): string | undefined {
  return STRAYS.find(([pattern]) => words.some((word) => pattern.test(word)))?.[1];
}
