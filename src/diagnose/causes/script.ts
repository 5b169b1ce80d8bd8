// Follows a script of user data through the lines that it ran, and finds the one at fault.
import { outlineOf, programsIn } from '../../bootstrap/shell/statements.ts';
import { linesBeforeScript, scriptsIn } from '../../bootstrap/user-data.ts';
import { type BootstrapFacts, eventsOf } from '../facts.ts';
import { byTolerance, type Command, isPackageManager, needsProductOf, readsFrom } from './commands.ts';
import { lastLines, quoted } from './wording.ts';

/** A line that bash ran. It has a `status` if bash reported its failure, and no text unless the user data has just that one script. */
export interface ScriptLine extends Command {
  line: number;
}

const NOT_FOUND = 127;
/** What these make or change has no name in their text, so the next line is taken to need it. */
const PREPARES = /^(cd|pushd|tar|unzip|git)$/;
/** A line that only passes on how something else went. */
const REPORTS = /^\s*(exit\b|\S*cfn-signal\s|\w+=\$\?\s*$)/;
/** Bash tells of a subshell or a piped block only at its end. */
const ENDS_BLOCK = /^\s*([()}]|(done|fi|esac)\b)/;

/** The lines in the order in which they first ran. Without the guest's trace, only those that failed are known. */
export function linesRun({ events, userData, userDataOutput }: BootstrapFacts): ScriptLine[] {
  const before = linesBeforeScript(userData);
  const source = before === undefined ? [] : userData.split(/\r?\n/);
  const inUserData = <T extends { line: number }>(each: T): T => ({ ...each, line: each.line + (before ?? 0) });
  const output = lastLines(userDataOutput) ?? '';
  const trace = eventsOf(events, 'snapshot').findLast(({ lines }) => lines?.length)?.lines ?? [];
  const run = trace.map(inUserData).map(({ line, at }, index): ScriptLine => {
    const text = textAt(source, line);
    const start = ENDS_BLOCK.test(text) ? (trace[index - 1]?.at ?? 0) : at;
    return { line, text, start, end: trace[index + 1]?.at ?? Infinity, output };
  });
  let previous = { line: (before ?? 0) + 1, end: 0 };
  for (const { line, status, at: end = Infinity } of eventsOf(events, 'script-error').map(inUserData)) {
    const known = run.findLast((each) => each.line === line && each.start <= end);
    if (known) Object.assign(known, { status, end });
    else {
      const earlier = source.slice(previous.line, line - 1).join('\n');
      run.push({ line, text: textAt(source, line), start: previous.end, end, status, output, earlier });
    }
    if (end !== Infinity) previous = { line, end };
  }
  // A trap's commands are numbered from 1 again.
  return run
    .filter(({ text, status }) => status !== undefined || !/^\s*(#|$)/.test(text))
    .sort((a, b) => a.start - b.start);
}

/** Whether a line did no more than pass on a failure. */
export function isReport({ text, status }: ScriptLine): boolean {
  return status === undefined && REPORTS.test(text);
}

export function failedLines(facts: BootstrapFacts): ScriptLine[] {
  return linesRun(facts).filter(({ status }) => status !== undefined);
}

/**
 * The line that ended the script or made it signal a failure, or the earliest failure that this follows from. Without
 * -e a script goes on, so a failed download fails what unpacks it, and other failures before it do not matter.
 */
export function lineAtFault(facts: BootstrapFacts, endedAt: number): ScriptLine | undefined {
  const known = linesRun(facts).filter(({ start }) => start <= endedAt);
  const run = known.every(({ status }) => status !== undefined) ? upToLastHeeded(facts, known) : known;
  const newest = run.at(-1);
  // A loop goes back to lines that it has run before.
  const last = run.findLast(({ status, end }) => status !== undefined && end > (newest?.start ?? 0)) ?? newest;
  if (!last) return undefined;
  const chain = [last];
  for (let index = run.indexOf(last) - 1; index >= 0; index--) {
    const [earlier, next] = [run[index]!, run[index + 1]!];
    if (chain.some((later) => followsFrom(later, earlier, later === next))) chain.unshift(earlier);
  }
  const found =
    chain.find(({ status }) => status !== undefined) ?? chain.findLast(({ text }) => !REPORTS.test(text)) ?? last;
  return { ...found, end: Math.min(found.end, endedAt) };
}

/** Without the trace, the last line that failed may be one that the script went on from, to an `exit` that left no mark. */
function upToLastHeeded({ userData }: BootstrapFacts, failed: ScriptLine[]): ScriptLine[] {
  const { decisive, tolerated } = byTolerance({ text: scriptsIn(userData)[0] ?? '' });
  const isGoneOnFrom = ({ text }: ScriptLine): boolean => {
    const texts = outlineOf(text).statements.map((statement) => statement.text);
    return texts.length > 0 && texts.every((each) => tolerated.texts.includes(each) && !decisive.texts.includes(each));
  };
  return failed.slice(0, failed.findLastIndex((line) => !isGoneOnFrom(line)) + 1);
}

function followsFrom(later: ScriptLine, earlier: ScriptLine, isNext: boolean): boolean {
  const isGuard = /^\s*(if|elif)\b/.test(earlier.text) && REPORTS.test(later.text);
  const isSignalled = /^\s*exit\b/.test(later.text) && earlier.text.includes('cfn-signal');
  if (isNext && (later.text.includes('$?') || isGuard || isSignalled)) return true;
  if (readsFrom(later.text, earlier.text)) return earlier.status !== undefined || earlier.text.includes('$?');
  if (earlier.status === undefined || REPORTS.test(later.text)) return false;
  return (
    needsProductOf(later.text, earlier.text) ||
    (isNext && programsIn(earlier.text).some((program) => PREPARES.test(program))) ||
    (later.status === NOT_FOUND && isPackageManager(earlier.text))
  );
}

/** The line that a script which has not ended is at, with all of the loop that it is in. */
export function currentLine(facts: BootstrapFacts): ScriptLine | undefined {
  const run = linesRun(facts);
  const current = run.findLast(({ end }) => end === Infinity);
  if (!current || current.status !== undefined) return undefined;
  const source = facts.userData.split(/\r?\n/);
  let depth = 0;
  for (let line = current.line; line > 0 && depth <= 0; line--) {
    const text = source[line - 1] ?? '';
    depth += Number(/^\s*(until|while|for)\b/.test(text)) - Number(/(^|;)\s*done\b/.test(text));
    if (depth <= 0) continue;
    const start = run.find((each) => each.line >= line)?.start ?? current.start;
    return { ...current, line, start, text: source.slice(line - 1, current.line).join('\n') };
  }
  return current;
}

export function describeLine({ line, text, status }: ScriptLine): string {
  const parts = [`its line ${line}`, text && quoted(text)].filter(Boolean).join(', ');
  return status === undefined ? parts : `${parts}${text ? ',' : ''} with status ${status}`;
}

/** Bash numbers a command that is continued over lines by any one of them. */
function textAt(source: string[], line: number): string {
  let [first, last] = [line - 1, line - 1];
  while (source[first - 1]?.endsWith('\\')) first--;
  while (source[last]?.endsWith('\\')) last++;
  return source
    .slice(first, last + 1)
    .join('\n')
    .replaceAll('\\\n', ' ');
}
