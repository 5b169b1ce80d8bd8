import { relative } from 'node:path';
import type { Diagnosis, Outcome } from '../../protocol/control.ts';
import { indented, plain, styled, table } from './text.ts';

const LINES_AROUND = 2;
const WIDEST_LINE = 140;

/** Warnings and causes go to standard error; the outputs, or the JSON, to standard output. */
export function printOutcome(
  outcome: Outcome,
  { texts = {}, json }: { texts?: Record<string, string>; json?: boolean },
): void {
  for (const warning of outcome.warnings) console.error(`${styled('yellow', 'warning:')} ${plain(warning)}`);
  for (const diagnosis of outcome.diagnosis) console.error(`\n${describe(outcome.stack, diagnosis, texts)}`);
  if (json) return console.log(JSON.stringify(outcome, null, 2));
  const rows = Object.entries(outcome.outputs).map(([key, value]) => {
    const here = outcome.urls[key];
    return [key, plain(here === undefined || here === value ? value : `${value}  (on this host: ${here})`)];
  });
  if (rows.length > 0) console.log(table(rows).join('\n'));
}

function describe(stack: string, diagnosis: Diagnosis, texts: Record<string, string>): string {
  const { resource, file, line, column, message, reason, output, instanceId } = diagnosis;
  const parts = [`${styled('red', 'error:')} ${resource ? `${resource}: ` : ''}${plain(message)}`];
  if (line !== null) parts.push(`  at ${file === null ? 'its template' : shortest(file)}:${line}:${column}`);
  const text = file === null ? undefined : texts[file];
  if (text !== undefined && line !== null) parts.push(codeFrame(text, line));
  if (output) parts.push('  It printed:', indented(plain(output), '    '));
  if (reason) parts.push(styled('dim', `  AWS would say: ${plain(reason)}`));
  if (instanceId) parts.push(styled('dim', `  All its logs: stackyard logs ${stack}/${resource}`));
  return parts.join('\n');
}

export function shortest(file: string): string {
  const fromHere = relative('', file);
  return fromHere.length < file.length ? fromHere : file;
}

export function codeFrame(text: string, line: number): string {
  const first = Math.max(1, line - LINES_AROUND);
  const lines = text.split(/\r\n?|\n/).slice(first - 1, line + LINES_AROUND);
  return lines
    .map((source, index) => {
      const shown = `${String(first + index).padStart(5)} | ${plain(source.slice(0, WIDEST_LINE))}`.trimEnd();
      return first + index === line ? `${styled('red', '  >')}${shown}` : styled('dim', `   ${shown}`);
    })
    .join('\n');
}
