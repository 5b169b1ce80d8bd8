import { dirname, resolve } from 'node:path';
import { stackNameOf } from '../../lib/stack-name.ts';
import { own } from '../../template/values.ts';
import { shortest } from '../render/outcome.ts';
import { UsageError } from '../usage-error.ts';
import type { Case, Need } from './checks-file.ts';
import { exporterParameters, findExporter, type Importer, mayImport } from './exporters.ts';
import { findTemplates } from './find-templates.ts';
import { type Source, Sources } from './template-source.ts';

// This file works out which stacks must be deployed before a template, and in what order.

/** The templates among which exporters are looked for. */
export interface Project {
  sources: Sources;
  siblings: Source[];
}

export interface NeededStack extends Importer {
  /** `parameters` has those that were chosen for this use of it, on top of its checks file's. */
  need: { isInferred: boolean; parameters: Record<string, string> };
  /** The parameters that were set to make imports and exports match. */
  guessed: string[];
}

export interface Needs {
  /** Each stack comes after those that it needs itself. */
  stacks: NeededStack[];
  /** The template's parameters, with those that were set to name an exporter. */
  parameters: Record<string, string>;
}

/** Follows `needs`, and where a template has none, its imports. A needed template brings the top of its checks file. */
export async function resolveNeeds(
  subject: Importer,
  settings: Pick<Case, 'needs' | 'given'>,
  { sources, siblings }: Project,
): Promise<Needs> {
  const { region } = subject;
  const stacks: NeededStack[] = [];
  const exported = new Set<string>();

  /** `waiting` has the importer, behind the stacks that wait for it. */
  async function supply(importer: Importer, { needs, given }: typeof settings, waiting: Importer[]): Promise<Importer> {
    for (const { name } of given.exports) exported.add(name);
    for (const need of needs ?? []) await addWritten(need, waiting);
    if (needs || siblings.length === 0 || !mayImport(importer.source)) return importer;
    const candidates = siblings.filter(({ file }) => !waiting.some(({ source }) => source.file === file));
    const parameters = { ...importer.parameters, ...exporterParameters(importer, candidates) };
    const { imports } = importer.source.links({ name: importer.name, region, parameters });
    for (;;) {
      const missing = imports.filter((name) => !exported.has(name));
      const taken = [...stacks, ...waiting].map(({ name }) => name);
      // A second stack of one template would meet a misspelt import, so it has to be asked for in `needs`.
      const used = stacks.filter((stack) => exportsOf(stack).some((name) => imports.includes(name)));
      const unused = candidates.filter((source) => !used.some((stack) => stack.source === source));
      const exporter = findExporter(missing, { ...importer, parameters }, unused, taken);
      if (!exporter) return { ...importer, parameters };
      await add(exporter.source, exporter.name, { isInferred: true, parameters: exporter.parameters }, waiting);
      for (const name of exporter.exports) exported.add(name);
    }
  }

  async function add(source: Source, name: string, need: NeededStack['need'], waiting: Importer[]): Promise<void> {
    const asked = { source, name, region, parameters: { ...source.shared.parameters, ...need.parameters } };
    const stack = await supply(asked, source.shared, [...waiting, asked]);
    const written = need.isInferred ? source.shared.parameters : asked.parameters;
    const guessed = Object.entries(stack.parameters)
      .filter(([key, value]) => value !== (own(written, key) ?? source.template?.parameters.get(key)?.default))
      .map(([key]) => key);
    stacks.push({ ...stack, need, guessed });
    for (const each of exportsOf(stack)) exported.add(each);
  }

  async function addWritten(
    { template, name = stackNameOf(template), parameters, at }: Need,
    waiting: Importer[],
  ): Promise<void> {
    const source = await sources.read(template);
    const first = waiting.findIndex((each) => each.source === source && each.name === name);
    if (first >= 0) {
      const files = [...waiting.slice(first).map((each) => each.source.file), template].map(shortest);
      throw new UsageError(`${at}: These templates need each other: ${files.join(', then ')}.`);
    }
    const other = [...stacks, ...waiting].find((each) => each.name === name);
    if (!other) return add(source, name, { isInferred: false, parameters }, waiting);
    const isSame = Object.entries(parameters).every(([key, value]) => own(other.parameters, key) === value);
    if (other.source === source && isSame) return;
    const difference = other.source === source ? 'other parameters' : `the template ${shortest(other.source.file)}`;
    throw new UsageError(
      `${at}: A stack named ${name} is already needed, with ${difference}. Give this one another name.`,
    );
  }

  const { parameters } = await supply(subject, settings, [subject]);
  return { stacks, parameters };
}

export function exportsOf({ source, name, region, parameters }: Importer): string[] {
  return source.links({ name, region, parameters }).exports;
}

/** Finds the templates in a template's folder, and below it, that export what it imports. */
export async function neededTemplates(
  file: string,
  region: string,
  parameters: Record<string, string> = {},
): Promise<Needs> {
  const sources = new Sources();
  const source = await sources.read(file);
  const subject = { source, name: stackNameOf(file), region, parameters };
  const siblings = mayImport(source) ? await findTemplates([dirname(resolve(file))], sources) : [];
  return resolveNeeds(subject, source.shared, { sources, siblings });
}
