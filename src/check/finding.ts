import { type Fault, sentences } from '../bootstrap/fault.ts';
import { type Diagnostic, type Position, TemplateError } from '../template/diagnostic.ts';
import type { Place, SourceMap } from '../template/source-map.ts';

export interface Finding extends Position {
  severity: 'error' | 'warning';
  rule: string;
  message: string;
}

export interface FileFinding extends Finding {
  file: string;
}

export function findingOf({ place, certain, rule, message }: Fault, source: SourceMap): Finding {
  return { ...source.positionOf(place), severity: certain ? 'error' : 'warning', rule, message };
}

/** Sorts findings by position, and keeps one for each rule and place, preferring an error. */
export function inOrder<T extends Finding>(findings: T[]): T[] {
  const kept = new Map<string, T>();
  for (const finding of findings) {
    // Properties that are missing all have the place of their parent.
    const key = [
      finding.rule,
      finding.line,
      finding.column,
      finding.rule.startsWith('missing-') && finding.message,
    ].join();
    if (!kept.has(key) || (finding.severity === 'error' && kept.get(key)?.severity === 'warning'))
      kept.set(key, finding);
  }
  return [...kept.values()].sort((a, b) => a.line - b.line || a.column - b.column);
}

const MOST_OF_A_KIND = 200;

/** Keeps the first findings of each rule and severity, and makes the last of them say that there are more. */
export function abridged<T extends Finding>(findings: T[]): T[] {
  const counts = new Map<string, number>();
  return findings.flatMap((finding) => {
    const kind = `${finding.severity} ${finding.rule}`;
    const count = (counts.get(kind) ?? 0) + 1;
    counts.set(kind, count);
    if (count < MOST_OF_A_KIND) return finding;
    return count === MOST_OF_A_KIND
      ? { ...finding, message: sentences(finding.message, 'Any more of these are not shown') }
      : [];
  });
}

function faultOf({ rule, explanation, path, position }: Diagnostic): Fault {
  return { rule, message: explanation, place: { path, position }, certain: true };
}

/** What a step of the deployment's own validation refuses. */
export function refusalsOf(step: () => unknown): Fault[] {
  try {
    step();
    return [];
  } catch (error) {
    return faultsIn(error);
  }
}

export function faultsIn(error: unknown): Fault[] {
  if (error instanceof TemplateError) return error.diagnostics.map(faultOf);
  throw error;
}

export function warning(rule: string, place: Place, message: string): Fault {
  return { rule, place, message };
}
