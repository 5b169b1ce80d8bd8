import type { FileFinding } from '../../check/finding.ts';
import type { Texts } from '../../check/nested.ts';
import { codeFrame } from './outcome.ts';
import { counted, oneLine, plain, styled } from './text.ts';

type Namer = (file: string) => string;

/** Each finding, then a count. `texts` has every file that was checked. */
export function describeFindings(findings: FileFinding[], texts: Texts, nameOf: Namer): string {
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  const total = `${counted(errors, 'error')} and ${counted(findings.length - errors, 'warning')} in ${counted(Object.keys(texts).length, 'template')}.`;
  const report = [...findings.map((finding) => describeFinding(finding, texts, nameOf)), total].join('\n\n');
  return process.stdout.isTTY ? report : plain(report);
}

export function describeFinding(
  { file, line, column, severity, rule, message }: FileFinding,
  texts: Texts,
  nameOf: Namer,
): string {
  const label = styled(severity === 'error' ? 'red' : 'yellow', `${severity}:`);
  const heading = `${oneLine(nameOf(file))}:${line}:${column}: ${label} ${oneLine(message)} ${styled('dim', `[${rule}]`)}`;
  return `${heading}\n${codeFrame(texts[file] ?? '', line)}`;
}
