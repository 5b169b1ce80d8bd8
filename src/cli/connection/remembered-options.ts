import type { Home } from '../../lib/home.ts';
import type { ServerOptions } from '../../protocol/control/control.ts';
import { asFlags, EGRESS_MODES, type ServeFlags } from './server-options.ts';
import { variable } from './variables.ts';

// A home remembers the flags that `serve` was last given. This file picks them out, and applies them to later servers.

/** The flags whose option has another name. The other `--tls` flags go with `--host`. */
const OPTION_OF_FLAG: Record<string, keyof ServerOptions> = { mirror: 'mirrors', image: 'images', host: 'sharing' };

/** Picks the options that came from flags, and not from variables or defaults. */
export function givenAsFlags({ boot, ...flags }: ServeFlags, options: ServerOptions): Partial<ServerOptions> {
  const names = Object.keys(flags).map((flag) => OPTION_OF_FLAG[flag] ?? flag);
  if (boot === false) names.push('boot');
  return Object.fromEntries(Object.entries(options).filter(([name]) => names.includes(name)));
}

/** The flags that `serve` was last given win over variables, as they did then. A variable can still narrow egress. */
export function withRemembered(home: Home, options: ServerOptions): ServerOptions {
  const merged = { ...options, ...home.readRememberedOptions() };
  const asked = variable('EGRESS');
  const egress = EGRESS_MODES.findLast((mode) => mode === merged.egress || mode === asked)!;
  return { ...merged, egress, egressAllow: egress === 'none' ? undefined : merged.egressAllow };
}

/** Says where options that the user did not type just now come from. */
export function announceRemembered(home: Home): void {
  const flags = asFlags(home.readRememberedOptions()).join(' ');
  if (flags) console.error(`This home remembers \`serve ${flags}\`, until serve is given other options.`);
}
