// What a command's text and output say of it. Its text may be a line of user data, a step of cfn-init or a whole script.
import { outlineOf, programsIn, type Statement } from '../../bootstrap/shell/statements.ts';

/** A command that failed or has not ended. */
export interface Command {
  text: string;
  /** When it ran, in epoch milliseconds. Where that is not known exactly, the span is the wider one. */
  start: number;
  end: number;
  status?: number;
  /** The end of the log that it printed to. */
  output: string;
  /** The text has other commands besides the one at fault, and it is not known which that is. */
  inexact?: boolean;
  /** The text of the commands that ran before it within its span, where that is the wider one. */
  earlier?: string;
  /** What it is doing, if it has not ended. */
  state?: 'waiting' | 'retrying';
}

/** Programs and shell words that use no network. */
const LOCAL =
  /^(:|\[|awk|base64|cat|cd|chgrp|chmod|chown|cp|cut|echo|exit|export|false|find|grep|gzip|head|install|jq|ln|ls|mkdir|mv|printf|return|rm|sed|set|sleep|sort|tail|tar|tee|test|touch|tr|true|unzip|useradd|wc)$/;
/** Programs that fail when what they connect to cannot be had, even if they are told to say nothing. */
const CLIENT =
  /^(aws|cfn-[\w-]+|composer|curl|ec2-metadata|gem|git|mariadb|mount|mysql\w*|nc|ncat|npm|pg_\w+|pip3?|psql|redis-cli|scp|ssh|telnet|wget)$/;
/** Programs that are not clients, but run nothing of the user's either. */
const PACKAGE_MANAGER = /^(apt|apt-get|dnf|yum|zypper)$/;
/** After `||` or a condition, these programs pass a failure on instead of tolerating it. */
const GIVES_UP = /\b(exit|return|false|cfn-signal)\b|fail|error|abort|die\b|fatal/i;
/** The start of a message in the usual form, `program: complaint`. */
const SPEAKER = /^(?:\S*\/)?(?!error|fatal|warning|hint|note)([a-z][\w.-]*): /;

/**
 * Divides a text into what can make it fail and what it tolerates: the left of `|| true` or of a fallback, the
 * condition of a retry loop that it has left, and whatever else it would go on from and does not need.
 */
export function byTolerance(command: Pick<Command, 'text' | 'state' | 'earlier'>): Division {
  const division = divisions.get(command) ?? divide(command);
  divisions.set(command, division);
  return division;
}

/** Some of a command's statements. */
export interface Statements {
  texts: string[];
  /** All of them, as one script. */
  text: string;
  programs: string[];
}

interface Division {
  decisive: Statements;
  tolerated: Statements;
  /** The failure of any decisive statement is sure to show. */
  isStraight: boolean;
}

/** A command is weighed against each of hundreds of events, and a long script is slow to divide. */
const divisions = new WeakMap<object, Division>();

function divide({ text, state, earlier }: Pick<Command, 'text' | 'state' | 'earlier'>): Division {
  const { statements, exitsOnError, branches } = outlineOf(text);
  const needed = state ? new Set(statements) : neededOf(statements, exitsOnError);
  const parts = statements.map((each) => (needed.has(each) ? partsOf(each, state) : { tolerated: each.text }));
  return {
    decisive: joined(parts.flatMap(({ decisive }) => decisive ?? [])),
    tolerated: joined([...parts.flatMap(({ tolerated }) => tolerated ?? []), ...(earlier ? [earlier] : [])]),
    isStraight: exitsOnError || !branches,
  };
}

/** What a statement needs to succeed, and what it can do without. */
export function partsOf(
  { text, retried, fallback }: Statement,
  state?: Command['state'],
): { decisive?: string; tolerated?: string } {
  if (retried && !state) return { tolerated: text };
  if (!fallback || givesUp(fallback.instead)) return { decisive: text };
  return { decisive: fallback.instead, tolerated: fallback.tried };
}

/** Whether what follows `||` passes the failure on, or may. A line of a script can end before that shows. */
function givesUp(text: string): boolean {
  const fallback = joined([text]);
  return (
    fallback.programs.length === 0 ||
    fallback.programs.some((program) => program === 'sleep' || GIVES_UP.test(program)) ||
    (text.startsWith('{') && mayUseNetwork(fallback))
  );
}

export function joined(texts: string[]): Statements {
  const text = texts.join('\n');
  return { texts, text, programs: programsIn(text) };
}

/** The statements that can give a script its status, and those that make what these use. */
function neededOf(statements: Statement[], exitsOnError: boolean): Set<Statement> {
  const needed = new Set<Statement>();
  let later = '';
  for (const [index, statement] of [...statements.entries()].reverse()) {
    const { text, guards, heeded, nested } = statement;
    const next = statements[index + 1];
    // Without -e, any branch may be the one that runs last.
    const decides = guards ? guards.some((program) => GIVES_UP.test(program)) : heeded || (nested && !exitsOnError);
    const isReported = next === undefined || (needed.has(next) && next.text.includes('$?'));
    if (
      decides ||
      isReported ||
      /\bexit\b|cfn-signal/.test(text) ||
      readsFrom(later, text) ||
      needsProductOf(later, text)
    ) {
      needed.add(statement);
      later += `\n${text}`;
    }
  }
  return needed;
}

export function mayUseNetwork({ text, programs }: Statements): boolean {
  return text.includes('/dev/tcp/') || programs.some((program) => !LOCAL.test(program));
}

export function isClient({ text, programs }: Statements): boolean {
  return text.includes('/dev/tcp/') || programs.some((program) => CLIENT.test(program));
}

export function isPackageManager(text: string): boolean {
  return programsIn(text).some((program) => PACKAGE_MANAGER.test(program));
}

/** Whether it is one call of a known program, so that all which the guest did meanwhile is its doing. */
export function isSingleCall(command: Command): boolean {
  const { decisive, tolerated } = byTolerance(command);
  const programs = decisive.programs.filter((program) => !LOCAL.test(program) && !GIVES_UP.test(program));
  const isCall = programs.length <= 1 && (isClient(decisive) || programs.some((each) => PACKAGE_MANAGER.test(each)));
  const goesOn = /\n|&&/.test(decisive.text) || mayUseNetwork(tolerated);
  return isCall && !goesOn && !command.inexact;
}

/**
 * The part of the output that speaks of the failure. A script prints the complaints that it got over too, so when its
 * output ends with one program's message, only that counts.
 */
export function lastWordsOf(command: Command): string {
  const lines = command.output.trimEnd().split('\n');
  const speakerOf = (line = ''): string | undefined => SPEAKER.exec(line)?.[1];
  const last = speakerOf(lines.at(-1));
  if (last === undefined || isSingleCall(command)) return command.output;
  return lines.slice(lines.findLastIndex((line) => speakerOf(line) !== last) + 1).join('\n');
}

/** The variables that a text sets, and the files that it redirects to. */
function carriersOf(text: string): string[] {
  const variables = Array.from(text.matchAll(/(?:^|[\s;])(\w+)=/g), ([, name]) => `$${name}`);
  const files = Array.from(text.matchAll(/(?:>|\s-o) *(\/(?!dev\/)[^\s;|&)"']+)/g), ([, file = '']) => file);
  return [...variables, ...files];
}

/** Whether `later` reads a variable that `earlier` set, or a file that it redirected to. */
export function readsFrom(later: string, earlier: string): boolean {
  const read = new Set(later.replace(/\$\{/g, '$').match(/\$\w+|\/[^\s;|&)"']+/g));
  return carriersOf(earlier).some((carrier) => read.has(carrier));
}

const COMMON_NAME = /^(bin|dev|etc|home|install|local|null|opt|root|srv|tmp|usr|var|\d+)$/;
const SETTING = /--(region|stack|resource|output|query|profile)[ =]\S+|\baws +[\w-]+ +[\w-]+/g;

/** Whether `later` names a file, folder or package that `earlier` should have made. */
export function needsProductOf(later: string, earlier: string): boolean {
  const stem = (name: string): string => name.replace(/(\.[a-z]\w*)*[:.]?$/, '');
  const wordsOf = (text: string): string[] => text.replace(SETTING, 'aws').match(/(?<![\w-])[\w./][\w./:+-]*/g) ?? [];
  const programs = new Set(['sudo', ...programsIn(earlier).filter((program) => !earlier.includes(`./${program}`))]);
  const products = wordsOf(earlier)
    .map((word) => word.split('/').findLast(Boolean) ?? '')
    .filter((name) => !programs.has(name))
    .map(stem);
  const used = new Set(wordsOf(later).flatMap((word) => word.split('/').map(stem)));
  return products.some((name) => name.length > 2 && !COMMON_NAME.test(name) && used.has(name));
}
