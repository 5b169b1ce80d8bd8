import type { Fault } from '../bootstrap/fault.ts';
import type { SourceMap } from '../template/source-map.ts';
import { warning } from './finding.ts';
import type { Machines } from './machines.ts';
import { cloudWatchAgentFaults } from './rules/cloudwatch-agent.ts';
import { commandFaults } from './rules/commands.ts';
import { deviceFaults } from './rules/devices.ts';
import { documentFaults } from './rules/documents.ts';
import { helperFaults } from './rules/helpers.ts';
import { hookFaults } from './rules/hooks.ts';
import { imageFaults } from './rules/images.ts';
import { initFaults } from './rules/init.ts';
import { orderFaults } from './rules/order.ts';
import { policyFaults } from './rules/policies.ts';
import { encodingFaults, scriptFaults } from './rules/scripts.ts';
import { secretFaults } from './rules/secrets.ts';
import { signalStatusFaults } from './rules/signal-status.ts';
import { unsubstitutedFaults } from './rules/unsubstituted.ts';
import { unusedFaults } from './rules/unused.ts';
import { waitFaults } from './rules/waits.ts';

const RULES: ((machines: Machines, source: SourceMap) => Fault[])[] = [
  scriptFaults,
  helperFaults,
  imageFaults,
  deviceFaults,
  unsubstitutedFaults,
  initFaults,
  unusedFaults,
  commandFaults,
  cloudWatchAgentFaults,
  orderFaults,
  policyFaults,
  waitFaults,
  signalStatusFaults,
  hookFaults,
  secretFaults,
  documentFaults,
  documentScriptFaults,
];

/** These rules read a document's scripts as they read user data. One that nothing is known to run fails nothing. */
function documentScriptFaults(machines: Machines): Fault[] {
  return [...machines.documents].flatMap(([logicalId, boot]) => {
    const alone = { ...machines, boots: new Map([[logicalId, boot]]) };
    const isRun = [...boot.scripts.values()].includes('decisive');
    return [scriptFaults, helperFaults, unsubstitutedFaults, orderFaults, signalStatusFaults]
      .flatMap((rule) => rule(alone))
      .map((fault) => ({ ...fault, certain: fault.certain && isRun }));
  });
}

export function bootstrapFaults(machines: Machines, source: SourceMap): Fault[] {
  const { effort } = machines.stack;
  const faults = RULES.flatMap((rule) => (effort.exhausted ? [] : rule(machines, source)));
  const message = 'The bootstraps are too large or too repetitive to follow, so they were not checked.';
  const unchecked = warning('not-checked', { path: ['Resources'] }, message);
  return [...encodingFaults(machines), ...(effort.exhausted ? [unchecked] : faults)];
}
