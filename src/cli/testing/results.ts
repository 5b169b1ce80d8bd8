import type { Diagnosis } from '../../protocol/control.ts';
import { indented, oneLine, plain } from '../render/text.ts';

export interface Problem {
  message: string;
  /** What was seen: a value, a body, a command's output, a diagnosis. */
  detail?: string;
}

export interface CheckResult extends Partial<Problem> {
  name: string;
  /** An `error` is a case that could not be carried out. */
  status: 'passed' | 'failed' | 'error' | 'skipped';
  /** `file:line` of the check. */
  at?: string;
  seconds: number;
}

export interface CaseResult {
  name: string;
  template: string;
  passed: boolean;
  seconds: number;
  checks: CheckResult[];
  warnings: string[];
  diagnosis: Diagnosis[];
  /** The folder that holds its logs, if it ran. */
  logs?: string;
}

const LONGEST_DETAIL = 8000;
const LONGEST_NAME = 120;

export function secondsFrom(start: number): number {
  return Math.round(performance.now() - start) / 1000;
}

export function countOf(checks: CheckResult[], status: CheckResult['status']): number {
  return checks.filter((check) => check.status === status).length;
}

/** Fit to be shown. Masking comes before shortening, which could leave half of a secret. */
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

/** Why a check did not pass. */
export function explain({ at, message = '', detail }: CheckResult): string {
  return [at ? `${at}: ${message}` : message, ...(detail ? [indented(detail, '  ')] : [])].join('\n');
}

const MARKS = { passed: 'ok  ', failed: 'FAIL', error: 'FAIL', skipped: 'skip' };

export function describeCase({ name, passed, seconds, checks, logs }: CaseResult): string {
  const lines = checks.flatMap((check) => [
    `${MARKS[check.status]}  ${check.name}`,
    ...(check.status === 'failed' || check.status === 'error' ? [indented(explain(check), '      ')] : []),
  ]);
  if (!passed && logs) lines.push(`Logs: ${logs}`);
  return `${passed ? 'PASS' : 'FAIL'}  ${oneLine(name)}  ${seconds.toFixed(1)}s\n${indented(lines.join('\n'), '  ')}`;
}
