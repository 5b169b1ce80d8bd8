import type { Diagnosis } from '../protocol/control.ts';
import type { Finding } from './facts.ts';
import { place, type Source } from './place.ts';

export function placeFinding(
  source: Source,
  finding: Finding,
  _deployed: { logicalId: string; parameters: Record<string, string>; region: string },
): Pick<Diagnosis, 'file' | 'line' | 'column' | 'excerpt' | 'message'> {
  return { ...place(source, finding.path), message: finding.message };
}
