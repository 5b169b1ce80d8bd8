import { sortGraph } from '../lib/graph.ts';
import { Field } from './field.ts';
import {
  type Action,
  type Config,
  INIT_KEY,
  InitError,
  SECTIONS,
  type Section,
  type Step,
  type Warning,
} from './model.ts';
import { readGroup, readUser } from './sections/accounts.ts';
import { readCommandAction } from './sections/commands.ts';
import { readFile, readSource } from './sections/files.ts';
import { packageSteps } from './sections/packages.ts';
import { serviceSteps } from './sections/services.ts';
import type { Mapping, Value } from './value.ts';

/** Without this limit, a few configSets that each name the next twice would expand exponentially. */
export const MAX_CONFIG_RUNS = 10_000;

type Member = Config | { reference: string };

export interface Init {
  /** The configSets, each after those that it refers to. */
  configSets: Map<string, Member[]>;
  /** How many configs each set runs. */
  sizes: Map<string, number>;
  warnings: Warning[];
}

/** Reads a resource's Metadata, checking every configSet, used or not. */
export function readInit(metadata: Mapping): Init {
  const init = new Field(metadata.get(INIT_KEY), [INIT_KEY], []);
  const { warnings } = init;
  const sets = init.get('configSets');
  if (!sets.isPresent) {
    for (const other of init.members().filter(({ name }) => name !== 'config')) {
      other.ignore(`${other.name} never runs: without configSets only the config named "config" does, as on AWS.`);
    }
    return sized(new Map([['default', [readConfig('config', init.get('config').value)]]]), warnings);
  }
  const configs = new Map<string, Config>();
  const readMembers = (field: Field): Member[] => {
    if (Array.isArray(field.value)) return field.items().flatMap(readMembers);
    if (field.value instanceof Map) return [readReference(field, sets)];
    const name = field.text();
    if (!init.get(name).isPresent) throw field.error(`No configuration found with name: ${name}`);
    const config = configs.get(name) ?? readConfig(name, init.get(name).value);
    configs.set(name, config);
    return [config];
  };
  const configSets = new Map(sets.members().map((set) => [set.name, readMembers(set)]));
  return sized(inDependencyOrder(configSets, sets), warnings);
}

function sized(configSets: Init['configSets'], warnings: Warning[]): Init {
  const sizes = new Map<string, number>();
  for (const [name, members] of configSets) {
    const each = members.map((member) => ('reference' in member ? (sizes.get(member.reference) ?? 0) : 1));
    sizes.set(
      name,
      each.reduce((sum, size) => sum + size, 0),
    );
  }
  return { configSets, sizes, warnings };
}

/** Lists the configs that a set runs, in order. A config that is named twice runs twice. */
export function expandConfigSet({ configSets, sizes }: Init, name: string): Config[] {
  if (!configSets.has(name)) {
    const spaces = configSets.has(name.trim()) ? 'Remove the spaces around the commas in --configsets. ' : '';
    const hint = `${spaces}The configSets are: ${[...configSets.keys()].join(', ')}.`;
    throw new InitError(`Error: no ConfigSet named ${name} exists`, [INIT_KEY, 'configSets'], hint);
  }
  if ((sizes.get(name) ?? 0) > MAX_CONFIG_RUNS) {
    throw new InitError(`ConfigSet ${name} runs more than ${MAX_CONFIG_RUNS} configs`, [INIT_KEY, 'configSets', name]);
  }
  const configs: Config[] = [];
  const pending = configSets.get(name)?.toReversed() ?? [];
  for (let member = pending.pop(); member; member = pending.pop()) {
    if (!('reference' in member)) configs.push(member);
    else if (sizes.get(member.reference))
      for (const inner of configSets.get(member.reference)?.toReversed() ?? []) pending.push(inner);
  }
  return configs;
}

function readReference(field: Field, sets: Field): Member {
  const target = field.get('ConfigSet');
  if (!target.isPresent) throw field.error('A configSet holds config names and {"ConfigSet": name} only');
  const reference = target.text();
  if (!sets.get(reference).isPresent)
    throw target.error(`Configuration set ${reference} was referenced but not defined`);
  return { reference };
}

function inDependencyOrder(sets: Map<string, Member[]>, field: Field): Map<string, Member[]> {
  const referencesOf = (members: Member[]): string[] =>
    members.flatMap((member) => ('reference' in member ? member.reference : []));
  const { order, stuck: culprits } = sortGraph(
    new Map([...sets].map(([name, members]) => [name, referencesOf(members)])),
  );
  if (order.length === 0) {
    throw field.error('No configSets exist without references; this creates a circular dependency and is not allowed');
  }
  if (culprits.length > 0) {
    throw field.error(
      `At least one circular dependency detected; this is not allowed. Culprits: ${culprits.join(', ')}`,
    );
  }
  return new Map(order.map((name) => [name, sets.get(name) ?? []]));
}

type SectionReader = (section: Field) => Step[];

function eachByName(noun: string, read: (entry: Field) => Action): SectionReader {
  return (section) => section.sortedMembers().map((entry) => entry.step(`${noun} ${entry.name}`, read));
}

const READERS: Record<Section, SectionReader> = {
  packages: packageSteps,
  groups: eachByName('group', readGroup),
  users: eachByName('user', readUser),
  sources: eachByName('source', readSource),
  files: eachByName('file', readFile),
  commands: eachByName('command', readCommandAction),
  services: serviceSteps,
};

export function readConfig(name: string, value: Value | undefined): Config {
  const field = new Field(value, [INIT_KEY, name], []);
  field.ignoreOtherKeys(SECTIONS);
  const sections = new Map(SECTIONS.map((section) => [section, field.get(section).steps(READERS[section])]));
  return { name, sections, warnings: field.warnings };
}
