import type { FileFinding } from '../../check/finding.ts';
import { codeFrame } from './outcome.ts';
import { counted, oneLine, plain, styled } from './text.ts';

/** Each finding with its code frame, then a count. `texts` has every file that was checked. */
export function describeFindings(
  findings: FileFinding[],
  texts: Record<string, string>,
  nameOf: (file: string) => string,
): string {
  const described = findings.map(({ file, line, column, severity, rule, message }) => {
    const label = styled(severity === 'error' ? 'red' : 'yellow', `${severity}:`);
    const heading = `${oneLine(nameOf(file))}:${line}:${column}: ${label} ${oneLine(message)} ${styled('dim', `[${rule}]`)}`;
    return `${heading}\n${codeFrame(texts[file] ?? '', line)}`;
  });
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  const total = `${counted(errors, 'error')} and ${counted(findings.length - errors, 'warning')} in ${counted(Object.keys(texts).length, 'template')}.`;
  const report = [...described, total].join('\n\n');
  return process.stdout.isTTY ? report : plain(report);
}
