import type { Diagnosis, ResourceChange } from '../../protocol/control/control.ts';
import { indented, oneLine, plain } from '../render/text.ts';

// This file has the results of `stackyard test`, and words them for the terminal.

export interface Problem {
  message: string;
  /** What was seen: a value, a body, a command's output, a diagnosis. */
  detail?: string;
}

export interface CheckResult extends Partial<Problem> {
  name: string;
  /** An `error` is a case that could not be carried out. */
  status: 'passed' | 'failed' | 'error' | 'skipped';
  /** The place of the check, as `file:line`. */
  at?: string;
  seconds: number;
}

export interface Change extends ResourceChange {
  /** The name of the check whose deployment made it. */
  by: string;
}

export interface CaseResult {
  name: string;
  template: string;
  passed: boolean;
  seconds: number;
  checks: CheckResult[];
  warnings: string[];
  diagnosis: Diagnosis[];
  /** What its updates replaced or removed. */
  changes: Change[];
  /** What a pass does not show: recorded types, substitutes, assumptions and allowed leniencies. */
  notProved: string[];
  /** The folder that holds its logs, if it ran. */
  logs?: string;
  /** The cluster lost its pod twice, or could not run cases at all. That says nothing of the template. */
  noVerdict?: 'lost' | 'not-run';
}

/** The only check of a case whose server has not started. */
export const START_CHECK = 'starts';

const LONGEST_DETAIL = 8000;
const LONGEST_NAME = 120;

interface NamedCase {
  title: string;
  template: string;
}

/** The result of a case of which only its checks are known. */
export function resultOf({ title, template }: NamedCase, checks: CheckResult[], seconds: number): CaseResult {
  const passed = checks.every(({ status }) => status === 'passed');
  return { name: title, template, passed, seconds, checks, warnings: [], diagnosis: [], changes: [], notProved: [] };
}

/** The result of a case that could not be carried out. */
export function unfinished(planned: NamedCase, name: string, problem: Problem): CaseResult {
  return resultOf(planned, [{ name, status: 'error', seconds: 0, ...problem }], 0);
}

export function secondsFrom(start: number): number {
  return Math.round(performance.now() - start) / 1000;
}

export function countOf(checks: CheckResult[], status: CheckResult['status']): number {
  return checks.filter((check) => check.status === status).length;
}

/** Makes a result fit to show. Masking comes before shortening, which could leave half of a secret. */
export function presentable(check: CheckResult, mask: (text: string) => string): CheckResult {
  const { name, message, detail } = check;
  return {
    ...check,
    name: shortened(oneLine(mask(plain(name))), LONGEST_NAME, ' ... '),
    message: message && mask(plain(message)),
    detail: detail && shortened(mask(plain(detail)).trimEnd(), LONGEST_DETAIL, '\n...\n'),
  };
}

function shortened(text: string, length: number, gap: string): string {
  return text.length <= length ? text : text.slice(0, length / 2) + gap + text.slice(-length / 2);
}

/** Says why a check did not pass. */
export function explain({ at, message = '', detail }: CheckResult): string {
  return [at ? `${at}: ${message}` : message, ...(detail ? [indented(detail, '  ')] : [])].join('\n');
}

export function describeChange({ action, resource, type, by }: Change): string {
  return `${action === 'replaced' ? 'Replaced' : 'Removed'} ${resource} (${type}), in "${by}"`;
}

export function tally(cases: CaseResult[]): string {
  const passes = cases.filter(({ passed }) => passed).length;
  const open = cases.filter(({ noVerdict }) => noVerdict).length;
  return `${passes} passed, ${cases.length - passes - open} failed${open > 0 ? `, ${open} without a verdict` : ''}`;
}

/** The lines that follow a case's checks. */
export function remarksOf({ passed, changes, notProved }: CaseResult): string[] {
  const unproved = passed && notProved.length > 0 ? ['Not proved:', indented(notProved.join('\n'), '  ')] : [];
  return [...changes.map(describeChange), ...unproved];
}

const MARKS = { passed: 'ok  ', failed: 'FAIL', error: 'FAIL', skipped: 'skip' };

export function describeCase(result: CaseResult): string {
  const { name, passed, seconds, checks, logs, noVerdict } = result;
  const lines = checks.flatMap((check) => [
    `${noVerdict ? 'lost' : MARKS[check.status]}  ${check.name}`,
    ...(check.status === 'failed' || check.status === 'error' ? [indented(explain(check), '      ')] : []),
  ]);
  lines.push(...remarksOf(result));
  if (!passed && logs) lines.push(`Logs: ${logs}`);
  return `${passed ? 'PASS' : noVerdict ? 'LOST' : 'FAIL'}  ${oneLine(name)}  ${seconds.toFixed(1)}s\n${indented(lines.join('\n'), '  ')}`;
}
