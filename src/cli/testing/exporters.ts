import { sep } from 'node:path';
import { stackNameOf } from '../../lib/stack-name.ts';
import { objectOf, own } from '../../template/values.ts';
import type { StackInputs } from './stack-links.ts';
import type { Source } from './template-source.ts';

// This file finds the template that exports what another imports. Names are often built from a stack's name or from a
// parameter, so a template is read with placeholders for those, and its names are then matched as patterns.

const STACK_NAME = 'AWS::StackName';
const VALID_STACK_NAME = /^[a-z][a-z\d-]*$/i;
const PLACEHOLDER = /placeholder(\d+)x/;

/** Values by the name of a parameter, or by `STACK_NAME`. */
type Values = Record<string, string>;

export interface Importer extends StackInputs {
  source: Source;
}

export interface Exporter {
  source: Source;
  name: string;
  /** The values that make its exports' names the wanted ones. */
  parameters: Values;
  /** Those of the wanted names that it then exports. */
  exports: string[];
}

/** Finds the template that exports the most of these names. `taken` has the names of the stacks that exist. */
export function findExporter(
  wanted: string[],
  importer: Importer,
  candidates: Source[],
  taken: string[],
): Exporter | undefined {
  const { region } = importer;
  const choices = (wanted.length === 0 ? [] : candidates).filter(mayExport).flatMap((source) => {
    const usual = { [STACK_NAME]: freeName(stackNameOf(source.file), taken) };
    const exportsWith = (values: Values): string[] => exportsOf(source, region, { ...usual, ...values });
    const naming = parametersInExports(source);
    const shared = naming.flatMap((name) => {
      const value = own(importer.parameters, name) ?? importer.source.template?.parameters.get(name)?.default;
      return value === undefined ? [] : [[name, value] as const];
    });
    const matched = [[STACK_NAME], naming, [STACK_NAME, ...naming]].flatMap((variables) =>
      solutions(variables, exportsWith(placeholders(variables)), wanted),
    );
    // The less that has to be set, the likelier it is that this template was meant.
    return [{}, Object.fromEntries(shared), ...matched].map((values: Values, index) => {
      const { [STACK_NAME]: name = usual[STACK_NAME], ...parameters } = values;
      const fits = VALID_STACK_NAME.test(name) && !taken.includes(name);
      const exports = fits ? exportsWith(values).filter((each) => wanted.includes(each)) : [];
      return {
        source,
        name,
        parameters,
        exports,
        score: [exports.length, -Math.min(index, 2), nearness(source, importer)],
      };
    });
  });
  return best(choices);
}

/** Finds values for the parameters that have none and that imports are named after, such as the name of a network's stack. */
export function exporterParameters(importer: Importer, candidates: Source[]): Values {
  const { source, name, region } = importer;
  const unset = [...(source.template?.parameters ?? [])]
    .filter(
      ([key, declared]) =>
        declared.type === 'String' && (own(importer.parameters, key) ?? declared.default) === undefined,
    )
    .map(([key]) => key);
  if (unset.length === 0 || candidates.length === 0 || !mayImport(source)) return {};
  const importsWith = (values: Values): string[] =>
    source.links({ name, region, parameters: { ...importer.parameters, ...values } }).imports;
  // Each parameter is also tried alone, because a placeholder that is used as a mapping's key spoils the whole reading.
  const readings = [unset, ...unset.map((key) => [key])].map((keys) => importsWith(placeholders(unset, keys)));
  const patterns = [...new Set(readings.flat())].filter((each) => PLACEHOLDER.test(each));
  const choices = (patterns.length === 0 ? [] : candidates).filter(mayExport).flatMap((other) => {
    const exports = exportsOf(other, region, { [STACK_NAME]: stackNameOf(other.file) });
    return solutions(unset, patterns, exports).map((values) => {
      const found = importsWith(values).filter((each) => exports.includes(each));
      return { values, score: [found.length, nearness(other, importer)] };
    });
  });
  const values = best(choices)?.values;
  if (!values) return {};
  return {
    ...values,
    ...exporterParameters({ ...importer, parameters: { ...importer.parameters, ...values } }, candidates),
  };
}

export function mayImport({ texts }: Source): boolean {
  return Object.values(texts).some((text) => text.includes('ImportValue'));
}

function mayExport({ texts }: Source): boolean {
  return Object.values(texts).some((text) => text.includes('Export'));
}

function exportsOf(source: Source, region: string, { [STACK_NAME]: name = '', ...parameters }: Values): string[] {
  return source.links({ name, region, parameters: { ...source.shared.parameters, ...parameters } }).exports;
}

/** The parameters that may be part of an export's name, which includes those passed on to a nested stack. */
function parametersInExports({ template }: Source): string[] {
  const { Outputs, Resources } = template?.document ?? {};
  const parts = [
    ...Object.values(objectOf(Outputs)).map((output) => objectOf(output).Export),
    ...Object.values(objectOf(Resources)).map((resource) => objectOf(objectOf(resource).Properties).Parameters),
  ];
  const words = new Set(JSON.stringify(parts).split(/\W+/));
  return [...(template?.parameters.keys() ?? [])].filter((name) => words.has(name));
}

function freeName(name: string, taken: string[]): string {
  return taken.includes(name) ? freeName(`${name}-${taken.length}`, taken) : name;
}

function placeholders(variables: string[], chosen = variables): Values {
  return Object.fromEntries(chosen.map((variable) => [variable, `placeholder${variables.indexOf(variable)}x`]));
}

/** Lists each set of values that turns one of the patterns into one of the names. */
function solutions(variables: string[], patterns: string[], names: string[]): Values[] {
  const found = patterns.flatMap((pattern) => {
    const parts = pattern.split(PLACEHOLDER);
    const literals = parts.filter((_, index) => index % 2 === 0);
    const used = parts.filter((_, index) => index % 2 === 1).map((index) => variables[Number(index)] ?? '');
    // A pattern without a word of its own would match any name, and one of many variables would take long to.
    if (used.length === 0 || used.length > 4 || !/[a-z]/i.test(literals.join(''))) return [];
    const expression = new RegExp(`^${literals.map((text) => text.replace(/\W/g, '\\$&')).join('(.+)')}$`);
    return names.flatMap((name) => {
      const match = expression.exec(name);
      return match ? [Object.fromEntries(used.map((variable, index) => [variable, match[index + 1] ?? '']))] : [];
    });
  });
  return [...new Map(found.map((values) => [JSON.stringify(values), values])).values()];
}

/** How many folders two templates' paths have in common. */
function nearness({ file }: Source, importer: Importer): number {
  const other = importer.source.file.split(sep);
  return file.split(sep).findIndex((part, index) => part !== other[index]);
}

/** Scores are compared member by member. The first must be above zero. */
function best<T extends { score: number[] }>(choices: T[]): T | undefined {
  const order = (one: T, other: T): number =>
    other.score.map((each, index) => each - (one.score[index] ?? 0)).find((difference) => difference !== 0) ?? 0;
  return choices.filter(({ score }) => score[0] !== 0).sort(order)[0];
}
