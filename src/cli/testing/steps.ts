import { stackNameOf } from '../../lib/stack-name.ts';
import type { DeployRequest } from '../../protocol/control/control.ts';
import type { Given, GivenItem } from '../../protocol/control/given.ts';
import { type DeployFlags, deployRequestOf } from '../input/deploy-request.ts';
import { shortest } from '../render/outcome.ts';
import type { Case, Step } from './checks-file.ts';
import { type NeededStack, type Project, resolveNeeds } from './needs.ts';
import { mergeGiven } from './read-given.ts';
import type { Source } from './template-source.ts';

// This file lays a case out as a list of deployments: its needs, its template, and its updates.

/** A case of a checks file, with one combination of its matrix. */
export interface Variant extends Case {
  source: Source;
  region: string;
  /** Tells it from the template's other variants. It is empty if there are none. */
  label: string;
  /** The parameters that the matrix has set. */
  varied: Record<string, string>;
}

export interface PlannedStep extends Omit<Step, 'parameters'> {
  request: DeployRequest;
  /** The name of the check that it deploys. */
  title: string;
  /** This goes before the names of its checks. */
  prefix: string;
  /** This is added to the message if it does not deploy. */
  advice?: string;
  /** If this is set, a failure to deploy does not fail the case, and this is listed as not proved. */
  ifItFails?: string;
  /** This is set for a stack that the case needs, and not for its own. */
  need?: NeededStack['need'];
  /** The parameters that were set to make imports and exports match. */
  guessed?: string[];
}

export const NO_CHECKS = { failure: undefined, outputs: [], commands: [], http: [] };

/** The steps that create the needed stacks, and then the case's own, which is named `name`. */
export async function creationSteps(
  variant: Variant,
  name: string,
  project: Project,
  flags: Omit<DeployFlags, 'region'>,
): Promise<PlannedStep[]> {
  const { source, region, allow, seconds, failure, outputs, commands, http } = variant;
  const { stacks, parameters } = await resolveNeeds(
    { source, name, region, parameters: variant.parameters },
    variant,
    project,
  );
  const requestOf = ({ file, texts }: Source, name: string, parameters: Record<string, string>): DeployRequest =>
    deployRequestOf({ file, texts, parameters, realPath: file }, { ...flags, name, region });

  // The stacks share an account, so all their givens come first. Only objects wait, for the stack that makes their bucket.
  const links = stacks.map(({ source, name, parameters }) => source.links({ name, region, parameters }));
  const account = [...stacks.map(({ source }) => source.shared.given), variant.given].reduce(mergeAccounts);
  const givenBefore = (index: number, { customResources }: Given): Given => ({
    ...account,
    customResources,
    buckets: account.buckets.filter(({ name }) => !links.slice(index).some(({ buckets }) => buckets.includes(name))),
  });

  const needed = stacks.map(({ source, name, parameters, need, guessed }, index) => ({
    ...NO_CHECKS,
    request: requestOf(source, name, parameters),
    title: needTitle(source.file, name),
    need,
    guessed,
    prefix: '',
    given: givenBefore(index, source.shared.given),
    allow: [...source.shared.allow, ...allow],
    seconds: source.shared.seconds,
  }));
  // Commands can examine a failed guest only if it is not rolled back.
  const request = { ...requestOf(source, name, parameters), keep: failure !== undefined && commands.length > 0 };
  const given = givenBefore(stacks.length, variant.given);
  const guessed = Object.keys(parameters).filter((key) => !Object.hasOwn(variant.parameters, key));
  return [
    ...needed,
    { request, guessed, title: 'deploys', prefix: '', given, allow, seconds, failure, outputs, commands, http },
  ];
}

export function needTitle(file: string, name: string): string {
  return `needs ${shortest(file)} as ${name}`;
}

/** Says what was guessed to make imports and exports match. A slip in an import's name shows here. */
export function guessesOf({ request: { file, name, parameters }, need, guessed = [] }: PlannedStep): string[] {
  const guesses = [
    ...(need?.isInferred && name !== stackNameOf(file) ? [`${shortest(file)} is the stack ${name}`] : []),
    ...guessed.map((key) => `The parameter ${key}${need ? ` of ${name}` : ''} is ${parameters[key]}`),
  ];
  return guesses.map((guess) => `${guess}, so that imports and exports match.`);
}

export async function updateSteps(
  { updates }: Variant,
  created: PlannedStep,
  { sources }: Project,
): Promise<PlannedStep[]> {
  const steps: PlannedStep[] = [];
  for (const [index, { template, parameters, given, ...checks }] of updates.entries()) {
    const before = steps.at(-1) ?? created;
    const { file, texts } = template === undefined ? before.request : await sources.read(template);
    const request = { ...before.request, file, texts, parameters, keep: false };
    steps.push({
      ...checks,
      request,
      given: mergeGiven(before.given, given),
      title: 'deploys',
      prefix: `update ${index + 1}: `,
    });
  }
  return steps;
}

/** A given cannot change once it is made, so one that both versions have is made as it is today. */
export function withTodaysValues(earlier: Given, today: Given): Given {
  const merged = mergeAccounts(earlier, today);
  return filtered(merged, (item, section) => earlier[section].some(({ name }) => name === item.name));
}

/** Unlike a case and its file, two checks files do not know of each other, so a bucket gets the objects of both. */
function mergeAccounts(one: Given, other: Given): Given {
  const merged = mergeGiven(one, other);
  const buckets = merged.buckets.map((bucket) => {
    const objects = [...(one.buckets.find(({ name }) => name === bucket.name)?.objects ?? []), ...bucket.objects];
    return { ...bucket, objects: [...new Map(objects.map((object) => [object.name, object])).values()] };
  });
  return { ...merged, buckets };
}

/** A stack may change what it was given, so nothing is given twice. Answers are, as each deployment replaces its stack's. */
export function withoutRepeatedGivens(steps: PlannedStep[]): PlannedStep[] {
  const made = new Set<string>();
  const isNew = (item: GivenItem, section: keyof Given): boolean => {
    const key = JSON.stringify([section, item]);
    return section === 'customResources' || (!made.has(key) && made.add(key).has(key));
  };
  return steps.map((step) => ({ ...step, given: filtered(step.given, isNew) }));
}

function filtered(given: Given, keep: (item: GivenItem, section: keyof Given) => boolean): Given {
  const sections = Object.entries(given) as [keyof Given, GivenItem[]][];
  return Object.fromEntries(
    sections.map(([section, items]) => [section, items.filter((item) => keep(item, section))]),
  ) as unknown as Given;
}
