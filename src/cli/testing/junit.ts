import { type CaseResult, type CheckResult, countOf, explain, remarksOf } from './results.ts';

const ELEMENTS = { failed: 'failure', error: 'error', skipped: 'skipped' };
/** XML cannot hold these characters, even escaped. */
const FORBIDDEN = /[^\t\n\r\x20-\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/gu;

/** Writes a report with a suite for each case, and a test for each check. */
export function junitReport(cases: CaseResult[]): string {
  const time = cases.reduce((sum, { seconds }) => sum + seconds, 0);
  const all = cases.flatMap(({ checks }) => checks);
  const root = element('testsuites', { name: 'stackyard', ...totals(all, time) }, lines(cases.map(suite)));
  return `<?xml version="1.0" encoding="UTF-8"?>\n${root}\n`;
}

function suite(result: CaseResult): string {
  const { name, seconds, checks, warnings } = result;
  const printed = Object.entries({ 'system-out': remarksOf(result), 'system-err': warnings })
    .filter(([, texts]) => texts.length > 0)
    .map(([stream, texts]) => element(stream, {}, escaped(texts.join('\n'))));
  const tests = checks.map((check) => testCase(name, check));
  return element('testsuite', { name, ...totals(checks, seconds) }, lines([...tests, ...printed]));
}

function testCase(classname: string, check: CheckResult): string {
  const { name, status, message = '', seconds } = check;
  const verdict = status === 'passed' ? '' : element(ELEMENTS[status], { message }, escaped(explain(check)));
  return element('testcase', { classname, name, time: seconds.toFixed(3) }, verdict);
}

function totals(checks: CheckResult[], seconds: number): Record<string, string | number> {
  return {
    tests: checks.length,
    failures: countOf(checks, 'failed'),
    errors: countOf(checks, 'error'),
    skipped: countOf(checks, 'skipped'),
    time: seconds.toFixed(3),
  };
}

function lines(children: string[]): string {
  return `\n${children.join('\n')}\n`;
}

function element(name: string, attributes: Record<string, string | number>, content: string): string {
  const written = Object.entries(attributes).map(([key, value]) => ` ${key}="${escaped(String(value))}"`);
  return `<${name}${written.join('')}>${content}</${name}>`;
}

function escaped(text: string): string {
  return text.replace(FORBIDDEN, '\uFFFD').replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
