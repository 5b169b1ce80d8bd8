import type { LeniencyName } from '../../protocol/leniencies.ts';
import { report } from '../common/events.ts';

/** Warns on the standard error and in Stackyard. The agents stay out of cfn-init's logs, which they often ship. */
export function warn(message: string, leniency?: LeniencyName): void {
  process.stderr.write(`Stackyard: ${message}\n`);
  report({ kind: 'warning', message, ...(leniency ? { lenient: true, name: leniency } : { lenient: false }) });
}
