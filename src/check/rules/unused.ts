import { hiddenIn } from '../../bootstrap/blind-spots.ts';
import type { Fault } from '../../bootstrap/fault.ts';
import type { ResourceInit } from '../../bootstrap/resource-init.ts';
import { INIT_KEY } from '../../init/model.ts';
import type { Json } from '../../lib/json.ts';
import { walk } from '../../template/values.ts';
import { warning } from '../finding.ts';
import type { Machines } from '../machines.ts';

/** Inits and configs that nothing runs. */
export function unusedFaults(machines: Machines): Fault[] {
  const boots = [...machines.boots.values()];
  const run = new Set(
    boots.flatMap(({ timeline }) => timeline.flatMap((event) => (event.kind === 'config' ? event.config : []))),
  );
  const isAllSeen = !boots.some((boot) => boot.lostTrack) && !machines.stack.mentions(/cfn-init/, machines.boots);
  return [...machines.inits.values()].flatMap((init) => {
    const unnamed = unnamedConfigs(init);
    if (!isAllSeen || init.isForWindows || init.keysAt().length === 0) return unnamed;
    if (!boots.some((boot) => boot.inits.has(init))) {
      if (boots.some((boot) => hiddenIn(boot, /cfn-init/) === 'likely')) return unnamed;
      const message = `No user data runs cfn-init for ${init.logicalId}, so its Init does nothing.`;
      return [warning('init-not-run', init.placeOf([INIT_KEY]), message), ...unnamed];
    }
    const idle = (init.keysAt().includes('configSets') ? init.configs : []).filter((config) => !run.has(config));
    return [
      ...unnamed,
      ...idle.map(({ name }) =>
        warning(
          'unused-config',
          init.placeOf([INIT_KEY, name]),
          `${name} never runs: no call of cfn-init asks for a configSet that has it.`,
        ),
      ),
    ];
  });
}

function unnamedConfigs(init: ResourceInit): Fault[] {
  const sets = init.metadata.members?.get(INIT_KEY)?.members?.get('configSets');
  if (!sets || !init.init) return [];
  // As written, since an Fn::If may name a config under another condition.
  const written = JSON.stringify(sets.written);
  if (/"(Ref|Fn::(?!If"))/.test(written.replaceAll('{"Ref":"AWS::NoValue"}', ''))) return [];
  const named = new Set<Json>(['configSets', ...init.configs.map(({ name }) => name)]);
  walk(sets.written, [], (value) => {
    for (const name of Array.isArray(value) ? value : []) named.add(name);
  });
  return init
    .keysAt()
    .filter((name) => !named.has(name))
    .map((name) =>
      warning('unused-config', init.placeOf([INIT_KEY, name]), `${name} never runs: no configSet names it.`),
    );
}
