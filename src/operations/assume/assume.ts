import type { Stack } from '../../engine/state/records.ts';
import type { DeployRequest, Diagnosis } from '../../protocol/control/control.ts';
import type { Planner } from '../dependencies.ts';
import { supplyGiven } from '../stacks/given.ts';
import { keptValues } from '../stacks/up-request.ts';
import { accountOf } from './account.ts';
import { type Assumptions, assumptionsFor } from './assumptions.ts';
import { describe } from './describe.ts';
import { uploadedAs } from './local-files.ts';

// `--assume`, on the server: what the account has is left alone, and only the rest is made up.

function assumptionsOf(planner: Planner, request: DeployRequest, stack: Stack | undefined): Assumptions {
  const { file, texts, name: stackName, region, source } = request;
  const parameters = { ...(stack && keptValues(planner.engine, stack)), ...request.parameters };
  const boot = planner.services.ec2.dependencies.compute !== undefined;
  const subject = { file, texts, uploadedAs: source && uploadedAs, stackName, region, parameters, boot };
  return assumptionsFor(subject, accountOf(planner, region, stackName));
}

/** A sentence for each thing that was made up, and for each that was not. */
export interface Assumed {
  assumptions: string[];
  withheld: string[];
}

/** Makes what the request's template lacks, and adds it to `report`. Gives the request with its parameters. */
export async function assume(
  planner: Planner,
  request: DeployRequest,
  stack: Stack | undefined,
  report: Assumed,
): Promise<DeployRequest> {
  const { name, region } = request;
  const assumed = assumptionsOf(planner, request, stack);
  const { given } = assumed;
  // A request for givens replaces all of a stack's answers.
  const earlier = planner.services.customAnswers.of(region, name);
  const customResources = [
    ...given.customResources,
    ...earlier.filter((each) => !given.customResources.some((other) => other.name === each.name)),
  ];
  await supplyGiven(planner, { region, stack: name, given: { ...given, customResources } });
  report.assumptions.push(...describe(assumed).map(({ text }) => text));
  report.withheld.push(...assumed.withheld);
  const parameters = Object.fromEntries(assumed.parameters.map((each) => [each.name, each.value]));
  return { ...request, parameters: { ...parameters, ...request.parameters } };
}

/** Suggests `--assume` if a cause speaks of something that it would have made up. */
export function suggestion(planner: Planner, request: DeployRequest, causes: Diagnosis[]): string | undefined {
  const assumed = assumptionsOf(planner, request, undefined);
  const words = new Set(
    causes.flatMap(({ resource, message, reason }) => `${resource} ${message} ${reason}`.split(/[\s"'[\](),]+/)),
  );
  const isNamed = (name: string): boolean =>
    [name, `${name}.`, `${name}:`, `ssm:${name}`, `ssm-secure:${name}`].some((each) => words.has(each));
  const lacksSecret = assumed.given.secrets.length > 0 && causes.some(({ cause }) => cause === 'dynamic-reference');
  if (!lacksSecret && !describe(assumed).some(({ name }) => isNamed(name))) return undefined;
  return 'The template expects things that this account lacks. `--assume` makes them up and lists them, and `stackyard init` writes them into a file to edit.';
}
