import type { Leniency } from '../../protocol/control/control.ts';
import { isLeniencyName, LENIENCIES } from '../../protocol/leniencies.ts';
import { offer } from '../../template/suggest.ts';

/** The leniencies that fail a case or a deployment of the library, because `allow` does not name them. */
export function notAllowed(leniencies: Leniency[], allow: string[] = []): Leniency[] {
  return leniencies.filter(({ name }) => !allow.includes(name));
}

/** What `allow` must hold in order to accept these leniencies as well. */
export function allowing(leniencies: Leniency[], allow: string[] = []): string[] {
  return [...new Set([...allow, ...leniencies.map(({ name }) => name).sort()])];
}

/** Says what is wrong with a name in `allow`, if anything is. */
export function unknownLeniency(name: string): string | undefined {
  return isLeniencyName(name) ? undefined : `No leniency is named ${name}.${offer(name, Object.keys(LENIENCIES))}`;
}
