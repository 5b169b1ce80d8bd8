import type { FileFinding } from '../../check/finding.ts';
import type { Texts } from '../../check/nested.ts';
import { withoutSecretDefaults } from '../../template/secret-defaults.ts';
import { codeFrame, LINES_AROUND } from './outcome.ts';
import { counted, oneLine, plain, styled } from './text.ts';

type Namer = (file: string) => string;

/** Describes each finding, gives the notes, and counts the findings. `texts` has every file that was checked. */
export function checkReport(findings: FileFinding[], texts: Texts, nameOf: Namer, notes: string[] = []): string {
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  const total = `${counted(errors, 'error')} and ${counted(findings.length - errors, 'warning')} in ${counted(Object.keys(texts).length, 'template')}.`;
  const report = [...describeFindings(findings, texts, nameOf), notes.join('\n'), total].filter(Boolean).join('\n\n');
  return process.stdout.isTTY ? report : plain(report);
}

export function describeFindings(findings: FileFinding[], texts: Texts, nameOf: Namer): string[] {
  const files = new Set(findings.map(({ file }) => file));
  const linesOf = new Map([...files].map((file) => [file, withoutSecretDefaults(texts[file] ?? '').split(/\r\n?|\n/)]));
  return findings.map(({ file, line, column, severity, rule, message }) => {
    const label = styled(severity === 'error' ? 'red' : 'yellow', `${severity}:`);
    const heading = `${oneLine(nameOf(file))}:${line}:${column}: ${label} ${oneLine(message)} ${styled('dim', `[${rule}]`)}`;
    const first = Math.max(1, line - LINES_AROUND);
    const excerpt = linesOf.get(file)?.slice(first - 1, line + LINES_AROUND) ?? [];
    return `${heading}\n${codeFrame(excerpt.join('\n'), line, first)}`;
  });
}
