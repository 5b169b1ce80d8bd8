import { existsSync } from 'node:fs';
import { messageOf } from '../../lib/host-error.ts';
import { LENIENCIES } from '../../protocol/leniencies.ts';
import { own } from '../../template/values.ts';
import type { DeployFlags } from '../input/deploy-request.ts';
import { shortest } from '../render/outcome.ts';
import { UsageError } from '../usage-error.ts';
import type { Case } from './checks-file.ts';
import type { Commit } from './commit.ts';
import { findTemplates, isFolder } from './find-templates.ts';
import type { Project } from './needs.ts';
import { creationSteps, NO_CHECKS, needTitle, type PlannedStep, type Variant, withTodaysValues } from './steps.ts';
import { type Source, Sources } from './template-source.ts';

// This file plans `test --from`: a case's stacks are made as they were at a commit, and updated to the working copy.

export interface Plan {
  steps: PlannedStep[];
  /** What is known beforehand that a pass will not prove. */
  notProved: string[];
}

type Flags = Omit<DeployFlags, 'region'>;

/** Gives a function that turns the steps that create a case's stacks into steps that update the commit's. */
export async function updatesFrom(
  commit: Commit,
  folders: string[],
  project: Project,
  flags: Flags,
): Promise<(variant: Variant, today: PlannedStep[]) => Promise<Plan>> {
  const { ref } = commit;
  const past = await at(commit, () => projectAt(commit, folders, project));
  return async (variant, today) => {
    const file = commit.pathOf(variant.source.file);
    if (!existsSync(file))
      return { steps: today, notProved: [`No update was tried, because ${ref} does not have this template.`] };
    const was = asItWas(variant, await at(commit, () => past.sources.read(file)), commit);
    const earlier = await at(commit, () => creationSteps(was.variant, today.at(-1)!.request.name, past, flags));
    const steps = asUpdates(today, earlier, commit);
    const former = await formerNeeds(variant, earlier, steps, commit, project, flags);
    const before = earlier.map((step) => unchecked(step, [...steps, ...former.steps], commit));
    for (const step of was.isNew ? before : [])
      step.ifItFails = `No update was tried, because this case is new and does not deploy at ${ref}.`;
    const untried = untriedDefaults(variant, was.variant).map(
      (key) => `The parameter ${key} keeps its value from ${ref}, so its default was not tried.`,
    );
    const renamed = commit.renamed(file) ? [`Assumed: This template was ${shortest(commit.asWorkingCopy(file))}.`] : [];
    return { steps: [...before, ...steps, ...former.steps], notProved: [...renamed, ...untried, ...former.notProved] };
  };
}

/** The commit's templates are those in the same folders, and those that have since been moved into them. */
async function projectAt(commit: Commit, folders: string[], today: Project): Promise<Project> {
  const sources = new Sources();
  const siblings = new Set(await findTemplates(folders.map((each) => commit.pathOf(each)).filter(isFolder), sources));
  for (const file of today.siblings.map((each) => commit.pathOf(each.file))) {
    if (commit.renamed(file)) siblings.add(await sources.read(file));
  }
  return { sources, siblings: [...siblings] };
}

/** Says of a slip in the commit's files that it is there, and not in the working copy. */
async function at<T>(commit: Commit, read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    throw new UsageError(`At ${commit.ref}: ${commit.asWorkingCopy(messageOf(error))}`);
  }
}

/**
 * A case or a combination that the commit lacks is new, and is deployed with today's settings, as far as the commit's
 * template takes them.
 */
function asItWas(variant: Variant, source: Source, commit: Commit): { variant: Variant; isNew: boolean } {
  const { name, region } = variant;
  const same = source.hasChecks && source.cases.find((each) => each.name === name && !each.failure);
  const taken = (values: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(values).filter(([key]) => source.template?.parameters.has(key)));
  const needs = variant.needs
    ?.map((need) => ({ ...need, template: commit.pathOf(need.template) }))
    .filter(({ template }) => existsSync(template));
  if (!same) {
    const parameters = { ...source.shared.parameters, ...taken(variant.parameters) };
    return {
      variant: { ...variant, source, parameters, needs: source.shared.needs ?? needs },
      isNew: name !== undefined || Object.keys(variant.varied).length > 0 || variant.matrix.regions !== undefined,
    };
  }
  const listed = Object.entries(same.matrix.parameters).map(([key, values]) => {
    return [key, values.find((value) => value === own(variant.parameters, key)) ?? values[0] ?? ''] as const;
  });
  const varied = Object.entries(taken(variant.varied)).map(([key, value]) => {
    return { key, value, earlier: earlierValue(key, value, variant, same) };
  });
  const parameters = {
    ...Object.fromEntries(listed),
    ...same.parameters,
    ...Object.fromEntries(varied.map(({ key, value, earlier }) => [key, earlier ?? value])),
  };
  const isNewRegion = variant.matrix.regions !== undefined && !same.matrix.regions?.includes(region);
  return {
    variant: { ...variant, ...same, source, region, parameters, needs: same.needs ?? needs },
    isNew: isNewRegion || varied.some(({ earlier }) => earlier === undefined),
  };
}

/** The parameters whose default differs from the value that the stack has, and will keep. */
function untriedDefaults(today: Variant, then: Variant): string[] {
  return [...(today.source.template?.parameters ?? [])].flatMap(([key, declared]) => {
    const before = then.source.template?.parameters.get(key);
    const isKept = before && declared.default !== undefined && !Object.hasOwn(today.parameters, key);
    return isKept && declared.default !== (own(then.parameters, key) ?? before.default) ? key : [];
  });
}

/** A value that has joined a matrix takes the place of one that has left it, if there is one. */
function earlierValue(key: string, value: string, today: Case, then: Case): string | undefined {
  const valuesIn = ({ matrix, parameters }: Case): string[] =>
    [own(matrix.parameters, key) ?? own(parameters, key) ?? []].flat();
  const [before, now] = [valuesIn(then), valuesIn(today)];
  if (before.includes(value)) return value;
  return before.filter((each) => !now.includes(each))[now.filter((each) => !before.includes(each)).indexOf(value)];
}

/**
 * What was guessed to make imports and exports match is settled by the commit, since its stacks exist. Otherwise a
 * misspelt import would be met by a second stack, which production lacks.
 */
function asUpdates(today: PlannedStep[], earlier: PlannedStep[], commit: Commit): PlannedStep[] {
  const names = new Set(today.map(({ request }) => request.name));
  const existing = new Map(earlier.map((step) => [step.request.name, step]));
  return today.map((step) => {
    const { request, need, guessed = [] } = step;
    const isForerunner = ({ need, request: { file, name } }: PlannedStep): boolean =>
      need !== undefined && file === commit.pathOf(request.file) && !names.has(name);
    const was = existing.get(request.name) ?? (need?.isInferred ? earlier.find(isForerunner) : undefined);
    if (!was) return step;
    const { name } = was.request;
    names.add(name);
    const isKept = (key: string): boolean => guessed.includes(key) && Object.hasOwn(was.request.parameters, key);
    const kept = Object.entries(was.request.parameters).filter(([key]) => isKept(key));
    return {
      ...step,
      request: { ...request, name, parameters: { ...request.parameters, ...Object.fromEntries(kept) } },
      title: need ? needTitle(request.file, name) : `updates from ${commit.ref}`,
      guessed: guessed.filter((key) => !isKept(key)),
    };
  });
}

/**
 * The merge also updates the stacks that only the commit needs. One may have lost an export that is still imported,
 * which is why it no longer seems to be needed. Importers go first, so that they can give an import up.
 */
async function formerNeeds(
  variant: Variant,
  earlier: PlannedStep[],
  today: PlannedStep[],
  commit: Commit,
  project: Project,
  flags: Flags,
): Promise<Plan> {
  const plan: Plan = { steps: [], notProved: [] };
  const isPlanned = (name: string): boolean => [...today, ...plan.steps].some(({ request }) => request.name === name);
  for (const { need, request } of earlier.toReversed()) {
    if (!need || isPlanned(request.name)) continue;
    const template = commit.renamed(request.file) ?? commit.asWorkingCopy(request.file);
    if (!existsSync(template)) {
      plan.notProved.push(`${shortest(template)} is gone, but its stack ${request.name} was left, with its exports.`);
      continue;
    }
    const declared = (await project.sources.read(template)).template?.parameters;
    const parameters = Object.fromEntries(Object.entries(need.parameters).filter(([key]) => declared?.has(key)));
    const needs = [{ at: `At ${commit.ref}`, template, name: request.name, parameters }];
    const steps = await creationSteps({ ...variant, needs }, today.at(-1)!.request.name, project, flags);
    const title = `updates ${shortest(template)}, which ${commit.ref} needs`;
    for (const step of asUpdates(steps, earlier, commit).filter((each) => !isPlanned(each.request.name)))
      plan.steps.push(step.request.name === request.name ? { ...step, title } : step);
  }
  return plan;
}

/** The commit only has to deploy. Its files get the working copy's paths, which the user knows. */
function unchecked(step: PlannedStep, today: PlannedStep[], commit: Commit): PlannedStep {
  const { request, need } = step;
  const file = commit.asWorkingCopy(request.file);
  const texts = Object.entries(request.texts).map(([path, text]) => [commit.asWorkingCopy(path), text] as const);
  // The case's own step has all the givens of the account, and each stack has its own answers.
  const successors = [
    ...today.filter((each) => !each.need),
    ...today.filter((each) => each.request.name === request.name),
  ];
  return {
    ...step,
    ...NO_CHECKS,
    request: { ...request, file, texts: Object.fromEntries(texts), keep: false },
    title: need ? needTitle(file, request.name) : step.title,
    prefix: `at ${commit.ref}: `,
    advice: `That is the template as it was at ${commit.ref}, so no update could be tried. Test without --from.`,
    given: successors.reduce((given, each) => withTodaysValues(given, each.given), step.given),
    allow: Object.keys(LENIENCIES),
  };
}
