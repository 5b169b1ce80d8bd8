import { stepEventsOf } from '../../bootstrap/boot.ts';
import { type Fault, sentences } from '../../bootstrap/fault.ts';
import { type ResourceInit, stepsOf } from '../../bootstrap/resource-init.ts';
import { shown } from '../../bootstrap/text.ts';
import { memberAt } from '../../bootstrap/traced.ts';
import { MAX_CONFIG_RUNS } from '../../init/init.ts';
import { INIT_KEY, type InitError, PACKAGE_MANAGERS, SECTIONS, type Step, type Warning } from '../../init/model.ts';
import { MAX_PROBLEMS } from '../../template/diagnostic.ts';
import type { SourceMap } from '../../template/source-map.ts';
import { didYouMean, offer } from '../../template/suggest.ts';
import { warning } from '../finding.ts';
import type { Machines } from '../machines.ts';

const METADATA_KEYS = [INIT_KEY, 'AWS::CloudFormation::Authentication'];

/** What cfn-init's own reader refuses or ignores. */
export function initFaults({ stack, inits, boots }: Machines, source: SourceMap): Fault[] {
  const events = [...boots.values()].flatMap(stepEventsOf);
  const decisive = new Set(events.filter(({ reach }) => reach === 'decisive').map(({ step }) => step));
  const misspelt = [...stack.resources.keys()].flatMap((logicalId) =>
    [...(stack.valueAt(logicalId, 'Metadata')?.members ?? [])].flatMap(([key, member]) => {
      const advice = METADATA_KEYS.includes(key) ? '' : didYouMean(key, METADATA_KEYS);
      return advice ? warning('init-key', member, `cfn-init does not read ${key}.${advice}`) : [];
    }),
  );
  const refused = [...inits.values()].flatMap((init) => {
    const certain = [...boots.values()].some((boot) => boot.inits.get(init) === 'decisive');
    return init.error ? refusal(init, init.error, certain) : [];
  });
  const inside = [...inits.values()].flatMap((init) => [
    ...[...(init.init?.warnings ?? []), ...init.configs.flatMap(({ warnings }) => warnings)].flatMap((each) =>
      ignored(init, each),
    ),
    ...init.configs.flatMap(stepsOf).flatMap((step): Fault | Fault[] => {
      const certain = decisive.has(step) && step.action.kind === 'invalid';
      const mode = unquotedMode(init, step, source);
      if (mode) return { ...mode, certain };
      return step.action.kind === 'invalid' && !init.isForWindows ? refusal(init, step.action.error, certain) : [];
    }),
  ]);
  return [
    ...misspelt,
    ...refused,
    ...inside,
    ...[...inits.values()].flatMap((init) => [...idleTriggers(init), ...endlessSet(init)]),
  ];
}

function refusal(init: ResourceInit, { message, path, hint }: InitError, certain: boolean): Fault[] {
  if (init.isUnknownAt(path) || /^\uE000|^\{\{/.test(String(path.at(-1)))) return [];
  const isSet = path[1] === 'configSets';
  const name = memberAt(init.metadata, path)?.text?.value;
  const names = path.at(-1) === 'ConfigSet' ? init.keysAt('configSets') : init.keysAt();
  const circle = message.includes('ircular') ? 'Remove a ConfigSet entry that leads back to its own set.' : undefined;
  const advice =
    circle ??
    (isSet && name
      ? offer(
          name,
          names.filter((each) => each !== 'configSets'),
        )
      : hint);
  const text = sentences(`cfn-init stops with "${shown(message)}"`, advice);
  return [{ rule: isSet ? 'config-set' : 'init-value', place: init.placeOf(path), message: text, certain }];
}

function ignored(init: ResourceInit, { message, lenient, path = [] }: Warning): Fault | Fault[] {
  if (init.isUnknownAt(path) && !message.startsWith('Unknown key')) return [];
  const key = String(path.at(-1));
  const place = init.placeOf(path);
  const known = /^Unknown key .* The keys here are (.*)\.$/.exec(message)?.[1]?.split(', ') ?? managersFor(message);
  if (known) {
    const advice = didYouMean(key, known) || ` The keys here are ${known.join(', ')}.`;
    return warning('init-key', place, `cfn-init ignores ${shown(key)}.${advice}`);
  }
  if (path.length !== 2 || path[0] !== INIT_KEY) {
    return warning(lenient ? 'fails-on-aws' : 'init-ignored', place, sentences(shown(message)));
  }
  const advice = SECTIONS.some((section) => section === key)
    ? ' Put it inside a config named config.'
    : didYouMean(key, ['configSets', 'config']);
  return advice
    ? warning('init-key', place, `cfn-init ignores ${key}.${advice}`)
    : warning('unused-config', place, message);
}

function managersFor(message: string): string[] | undefined {
  if (message.startsWith('Unsupported package manager')) return [...PACKAGE_MANAGERS];
  return message.startsWith('Unsupported service manager') ? ['sysvinit', 'systemd'] : undefined;
}

/** `644` means what it says with or without quotes. `0644` does not. */
function unquotedMode(init: ResourceInit, { path }: Step, source: SourceMap): Fault | undefined {
  const mode = memberAt(init.metadata, [...path, 'mode']);
  if (typeof mode?.written !== 'number' || path[2] !== 'files') return undefined;
  const spelling = source.spellingOf(mode.path);
  if (spelling === undefined || spelling === String(mode.written)) return undefined;
  const message = `YAML reads ${spelling} as a number, so cfn-init is given the mode ${mode.written}. Write "${spelling}" in quotes.`;
  return warning('unquoted-mode', mode, message);
}

/** A service restarts only for a change in its own config. */
function idleTriggers(init: ResourceInit): Fault[] {
  const idle = (init.isForWindows ? [] : init.configs).flatMap((config) =>
    (config.sections.get('services') ?? []).flatMap(({ action, path }) =>
      [...(action.kind === 'service' ? action.triggers : [])].flatMap(([section, names]) => {
        const declared = memberAt(init.metadata, [INIT_KEY, config.name, ...section.split('.')])?.members;
        return [...names].flatMap((name, index) => {
          const at = [...path, ...section.split('.'), index];
          const message = `${name} is not among the ${section} of ${config.name}, so it never restarts ${String(path.at(-1))}.`;
          return declared?.has(name) || init.isUnknownAt(at) ? [] : { name, declared, at, message };
        });
      }),
    ),
  );
  return idle
    .slice(0, MAX_PROBLEMS)
    .map(({ name, declared, at, message }) =>
      warning('service-trigger', init.placeOf(at), message + didYouMean(name, declared?.keys() ?? [])),
    );
}

/** Finds the first configSet that expands too far; those that name it would only repeat the finding. */
function endlessSet(init: ResourceInit): Fault[] {
  const [name] = [...(init.init?.sizes ?? [])].find(([, size]) => size > MAX_CONFIG_RUNS) ?? [];
  if (name === undefined) return [];
  const message = `${name} runs more than ${MAX_CONFIG_RUNS} configs, which cfn-init refuses.`;
  return [warning('config-set', init.placeOf([INIT_KEY, 'configSets', name]), message)];
}
