import { relative } from 'node:path';
import type { Diagnosis, Outcome } from '../../protocol/control/control.ts';
import { indented, plain, styled, table } from './text.ts';

export const LINES_AROUND = 2;
const WIDEST_LINE = 140;

/** Warnings and causes go to standard error; the outputs, or the JSON, to standard output. */
export function printOutcome(outcome: Outcome, { json }: { json?: boolean }): void {
  for (const each of outcome.assumptions ?? []) console.error(`${styled('cyan', 'assumed:')} ${plain(each)}`);
  for (const warning of outcome.warnings) console.error(`${styled('yellow', 'warning:')} ${plain(warning)}`);
  for (const diagnosis of outcome.diagnosis) console.error(`\n${describeDiagnosis(outcome.stack, diagnosis)}`);
  if (outcome.advice) console.error(`\n${outcome.advice}`);
  if (json) return console.log(JSON.stringify(outcome, null, 2));
  const rows = Object.entries(outcome.outputs).map(([key, value]) => {
    const here = outcome.urls[key];
    return [key, plain(here === undefined || here === value ? value : `${value}  (on this host: ${here})`)];
  });
  if (rows.length > 0) console.log(table(rows).join('\n'));
}

export function describeDiagnosis(stack: string, diagnosis: Diagnosis): string {
  const { resource, file, line, column, excerpt, message, reason, output, instanceId } = diagnosis;
  const parts = [`${styled('red', 'error:')} ${resource ? `${resource}: ` : ''}${plain(message)}`];
  if (line !== null) parts.push(`  at ${file === null ? 'its template' : shortest(file)}:${line}:${column}`);
  if (excerpt && line !== null) parts.push(codeFrame(excerpt.text, line, excerpt.firstLine));
  if (output) parts.push('  It printed:', indented(plain(output), '    '));
  if (reason) parts.push(styled('dim', `  AWS would say: ${plain(reason)}`));
  // The message names the instance when its resource has several.
  const target = instanceId && message.includes(instanceId) ? instanceId : `${stack}/${resource}`;
  if (instanceId) parts.push(styled('dim', `  All its logs: stackyard logs ${target}`));
  return parts.join('\n');
}

/** Describes the causes without naming `stackyard logs`, which is no use once the stack's server has gone. */
export function describeCauses({ stack, diagnosis }: Outcome): string {
  return diagnosis.map((each) => describeDiagnosis(stack, { ...each, instanceId: undefined })).join('\n\n');
}

export function shortest(file: string): string {
  const fromHere = relative('', file);
  return fromHere.length < file.length ? fromHere : file;
}

/** The lines around `line`, of a text that begins at `start`. */
export function codeFrame(text: string, line: number, start = 1): string {
  const first = Math.max(start, line - LINES_AROUND);
  const lines = text.split(/\r\n?|\n/).slice(first - start, line + LINES_AROUND + 1 - start);
  return lines
    .map((source, index) => {
      const shown = `${String(first + index).padStart(5)} | ${plain(source.slice(0, WIDEST_LINE))}`.trimEnd();
      return first + index === line ? `${styled('red', '  >')}${shown}` : styled('dim', `   ${shown}`);
    })
    .join('\n');
}
