import { Field } from './field.ts';
import { type Action, type Config, INIT_KEY, SECTIONS, type Section, type Step } from './model.ts';
import { readGroup, readUser } from './sections/accounts.ts';
import { readCommandAction } from './sections/commands.ts';
import { readFile, readSource } from './sections/files.ts';
import { packageSteps } from './sections/packages.ts';
import { serviceSteps } from './sections/services.ts';
import type { Value } from './value.ts';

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
