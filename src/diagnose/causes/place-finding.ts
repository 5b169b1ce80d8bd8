import { bootstrapFindings, userDataPosition } from '../../check/for-diagnosis.ts';
import type { Diagnosis } from '../../protocol/control/control.ts';
import type { Finding } from '../facts.ts';
import { place, type Source } from './place.ts';

/** The rules of `check` whose faults a guest shows only as some command that fails. */
const HIDDEN_FAULTS = new Set([
  'command-order',
  'env-without-path',
  'helper-usage',
  'init-key',
  'lost-state',
  'needs-later-step',
  'not-executable',
  'shebang',
  'unquoted-mode',
  'unsubstituted',
  'unused-config',
]);

/** Finds the template's line, and the nearest fault that may have led to the failure there. */
export function placeFinding(
  source: Source,
  { path, scriptLine, cause, message }: Finding,
  { logicalId, ...inputs }: { logicalId: string; parameters: Record<string, string>; region: string },
): Pick<Diagnosis, 'file' | 'line' | 'column' | 'excerpt' | 'message'> {
  const position = scriptLine === undefined ? undefined : userDataPosition(source.text, logicalId, scriptLine, inputs);
  const placed = place(source, path, position);
  const distance = ({ line }: { line: number }): number => Math.abs(line - (placed.line ?? 0));
  const suspects = cause.endsWith('-failed') ? bootstrapFindings(source.text, logicalId, inputs) : [];
  const [suspect] = suspects.filter(({ rule }) => HIDDEN_FAULTS.has(rule)).sort((a, b) => distance(a) - distance(b));
  if (!suspect) return { ...placed, message };
  const lead = distance(suspect) === 0 ? '' : `It may follow from line ${suspect.line}: `;
  return { ...placed, message: `${message} ${lead}${suspect.message}` };
}
