import type { Machines } from './boot/machines.ts';
import type { Fault } from './finding.ts';
import { commandFaults } from './rules/commands.ts';
import { helperFaults } from './rules/helpers.ts';
import { hookFaults } from './rules/hooks.ts';
import { initFaults } from './rules/init.ts';
import { orderFaults } from './rules/order.ts';
import { policyFaults } from './rules/policies.ts';
import { scriptFaults } from './rules/scripts.ts';
import { secretFaults } from './rules/secrets.ts';
import { signalStatusFaults } from './rules/signal-status.ts';
import { unsubstitutedFaults } from './rules/unsubstituted.ts';
import { unusedFaults } from './rules/unused.ts';
import { waitFaults } from './rules/waits.ts';
import type { SourceMap } from './source-map.ts';

const RULES: ((machines: Machines, source: SourceMap) => Fault[])[] = [
  scriptFaults,
  helperFaults,
  unsubstitutedFaults,
  initFaults,
  unusedFaults,
  commandFaults,
  orderFaults,
  policyFaults,
  waitFaults,
  signalStatusFaults,
  hookFaults,
  secretFaults,
];

export function bootstrapFaults(machines: Machines, source: SourceMap): Fault[] {
  return RULES.flatMap((rule) => rule(machines, source));
}
