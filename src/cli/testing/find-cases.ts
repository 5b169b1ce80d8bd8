import { DEFAULT_REGION } from '../../lib/regions.ts';
import { stackNameOf } from '../../lib/stack-name.ts';
import { assumedRegion } from '../../operations/assume/region.ts';
import type { DeployFlags } from '../input/deploy-request.ts';
import { shortest } from '../render/outcome.ts';
import { UsageError } from '../usage-error.ts';
import { checkOut } from './commit.ts';
import { findTemplates, isFolder } from './find-templates.ts';
import { updatesFrom } from './from-commit.ts';
import { combinationsOf } from './matrix.ts';
import { creationSteps, type PlannedStep, updateSteps, type Variant, withoutRepeatedGivens } from './steps.ts';
import { type Source, Sources } from './template-source.ts';
import { throwawayName } from './throwaway-name.ts';

// This file turns the arguments of `stackyard test` into cases.

/** All that is needed to run a case. It is plain data, so that it can be sent elsewhere to run. */
export interface PlannedCase {
  /** The template's path, and the case's name if it has one. */
  title: string;
  template: string;
  /** What the folder of its logs is called. */
  logName: string;
  steps: PlannedStep[];
  /** What is known beforehand that a pass will not prove. */
  notProved: string[];
}

export interface CaseFlags extends Omit<DeployFlags, 'region'> {
  regions?: string[];
  from?: string;
}

/** Reads everything first, so that a slip in the last file does not wait for the first to deploy. */
export async function findCases(paths: string[], flags: CaseFlags): Promise<PlannedCase[]> {
  const folders = paths.filter(isFolder);
  const sources = new Sources();
  const project = { sources, siblings: await findTemplates(folders, sources) };
  // A shell's `*.yaml` names both files of a pair.
  const templates = new Set<Source>();
  for (const path of paths) {
    const found = isFolder(path) ? await findTemplates([path], project.sources) : [await project.sources.read(path)];
    if (found.length === 0) throw new UsageError(`There is no template in ${path}.`);
    for (const source of found) templates.add(source);
  }
  const commit = flags.from === undefined ? undefined : await checkOut(flags.from, paths[0] ?? '');
  const asUpdate = commit && (await updatesFrom(commit, folders, project, flags));

  const planned: PlannedCase[] = [];
  for (const source of templates) {
    const assumed =
      flags.assume && !flags.regions
        ? assumedRegion(source.texts[source.file] ?? '', source.shared.parameters)
        : undefined;
    for (const variant of variantsOf(source, flags.regions ?? [assumed?.region ?? DEFAULT_REGION])) {
      const stackName = throwawayName(stackNameOf(source.file));
      const created = await creationSteps(variant, stackName, project, flags);
      const notProved = assumed && !variant.matrix.regions ? [`Assumed: ${assumed.assumption}`] : [];
      // A case that must fail describes no stack that could be in production.
      const plan = asUpdate && !variant.failure ? await asUpdate(variant, created) : { steps: created, notProved: [] };
      const steps = [
        ...plan.steps,
        ...(await updateSteps(variant, plan.steps.findLast(({ need }) => !need)!, project)),
      ];
      const template = shortest(source.file);
      const { label } = variant;
      const parts = [planned.length + 1, stackNameOf(template), label && stackNameOf(`${label.replaceAll('/', '-')}.`)];
      const logName = parts.filter(Boolean).join('-').slice(0, 100);
      planned.push({
        title: label ? `${template} (${label})` : template,
        template,
        logName,
        steps: withoutRepeatedGivens(steps),
        notProved: [...notProved, ...plan.notProved],
      });
    }
  }
  return planned;
}

function variantsOf(source: Source, usualRegions: string[]): Variant[] {
  return source.cases.flatMap((each) => {
    const regions = each.matrix.regions ?? usualRegions;
    const describe = ([name, value]: [string, string]): string =>
      source.template?.parameters.get(name)?.noEcho === false
        ? `${name}=${value}`
        : `${name} #${(each.matrix.parameters[name] ?? []).indexOf(value) + 1}`;
    return regions.flatMap((region) =>
      combinationsOf(each.matrix).map((values) => {
        const place = each.matrix.regions || regions.length > 1 ? region : undefined;
        const label = [each.name, place, ...Object.entries(values).map(describe)].filter(Boolean).join(', ');
        return { ...each, source, region, label, varied: values, parameters: { ...each.parameters, ...values } };
      }),
    );
  });
}
