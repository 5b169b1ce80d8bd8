import { checkName } from '../../aws/cloudformation/api/find-stack.ts';
import { refuseOtherBootMode } from '../../aws/cloudformation/boot-mode.ts';
import { giveUpNeverCreated } from '../../aws/cloudformation/custom/never-created.ts';
import { awaitBalancers } from '../../diagnose/collect/balancers.ts';
import { examine, masked } from '../../diagnose/collect/examine.ts';
import { startTime } from '../../diagnose/collect/failures.ts';
import { diagnoseLostMachines } from '../../diagnose/collect/lost-machines.ts';
import type { Records, Sources } from '../../diagnose/collect/sources.ts';
import { instancesOf } from '../../diagnose/collect/stack-family.ts';
import { createStack } from '../../engine/actions/create-stack.ts';
import { deleteStack } from '../../engine/actions/delete-stack.ts';
import { NO_UPDATES, updateStack } from '../../engine/actions/update-stack.ts';
import type { Shortcuts } from '../../engine/contract.ts';
import { type DefinitionRequest, prepareDefinition } from '../../engine/definition/definition.ts';
import type { Stack } from '../../engine/state/records.ts';
import { ApiError } from '../../lib/api-error.ts';
import { isBusy } from '../../lib/statuses.ts';
import type { DeployRequest, Diagnosis, Ending } from '../../protocol/control/control.ts';
import type { Assumed } from '../assume/assume.ts';
import type { Deployer } from '../dependencies.ts';
import { awaitDocuments } from '../guests/await-documents.ts';
import { awaitGuests } from '../guests/await-guests.ts';
import { endHopelessHooks } from '../guests/hopeless-hooks.ts';
import { abandonHopelessWaits } from '../guests/hopeless-waits.ts';
import { MachineFallback } from '../guests/machine-fallback.ts';
import { endUnbootedWaits } from '../guests/unbooted-waits.ts';
import type { Feed } from './activity.ts';
import { trackChanges } from './changes.ts';
import { endingOf, refusedEnding } from './outcome.ts';
import { isKeptFailure, remakeFailedInstances } from './retry.ts';
import { checkDeployable, definitionOf, isEmpty } from './up-request.ts';

interface Settings {
  keep: boolean;
  strict: boolean;
  shortcuts: Shortcuts;
}

interface Attempt {
  assumed: Assumed;
  containerLimits: Record<string, string>;
  /** The attempt sets these if it has failed for want of virtual machines, and another may succeed. */
  furtherLimits?: Record<string, string>;
}

/** Brings a deployed stack's guests in line with it. Gives the failures that they did not report themselves. */
type Reload = (stack: Stack, startedAt: number, warnings: string[]) => Promise<Diagnosis[]>;

/**
 * `stackyard up`: creates a stack, updates it, or retries a failure that was kept. `dev` gives `reload`, which
 * follows a deployment that succeeds.
 */
export async function deploy(deployer: Deployer, request: DeployRequest, feed: Feed, reload?: Reload): Promise<Ending> {
  const assumed: Assumed = { assumptions: [], withheld: [] };
  let attempt: Attempt = { assumed, containerLimits: {} };
  let ending = await deployOnce(deployer, request, feed, attempt, reload);
  // Each round gives at least one more resource a virtual machine, so the rounds end.
  while (attempt.furtherLimits) {
    attempt = { assumed, containerLimits: { ...attempt.containerLimits, ...attempt.furtherLimits } };
    ending = await deployOnce(deployer, request, feed, attempt, reload);
  }
  const { outcome } = ending;
  if (request.assume) {
    outcome.assumptions = assumed.assumptions;
    outcome.warnings.push(...assumed.withheld);
  } else if (!ending.succeeded && request.source) {
    const suggested = (await import('../assume/assume.ts')).suggestion(deployer, request, outcome.diagnosis);
    if (suggested) outcome.advice = [suggested, outcome.advice].filter(Boolean).join(' ');
  }
  return ending;
}

async function deployOnce(
  deployer: Deployer,
  request: DeployRequest,
  feed: Feed,
  attempt: Attempt,
  reload?: Reload,
): Promise<Ending> {
  const { engine } = deployer;
  const { name, region, strict, warm } = request;
  const { assumed, containerLimits } = attempt;
  const shortcuts = { warm, dev: reload !== undefined, guests: request.guests, containerLimits };
  const settings = { strict, shortcuts, keep: request.keep || shortcuts.dev };
  const warnings: string[] = [];
  const boots = deployer.services.ec2.dependencies.compute !== undefined;
  const endWaits = (): (() => void) =>
    boots ? abandonHopelessWaits(deployer, feed) : endUnbootedWaits(deployer, request, feed, assumed);
  const stops = request.waitFull ? [] : [endWaits(), endHopelessHooks(deployer, feed)];
  feed.watch(request);
  if (!request.waitFull) feed.hurryProviders();
  try {
    checkName('stackName', name, { arnAllowed: false });
    let stack = await awaitEarlierOperation(deployer, request, feed);
    // The console knows no paths, so a stack that it creates anew keeps the file of the one that it replaces.
    const file = request.source?.realPath ?? stack?.file;
    if (!stack || isEmpty(stack)) deployer.services.customAnswers.forgetAssumed(region, name);
    if (request.assume) request = await (await import('../assume/assume.ts')).assume(deployer, request, stack, assumed);
    const definition = await definitionOf(deployer, request, stack, warnings);
    if (stack && isKeptFailure(stack)) settings.keep = true;
    if (stack) stack = await prepareForAnotherTry(deployer, stack, definition, strict, feed);

    const startedAt = startTime();
    const fallback = new MachineFallback(deployer, request, feed, stack, shortcuts.dev);
    const changes = trackChanges(deployer, stack);
    const unchanged = stack !== undefined && !(await updateIfChanged(deployer, stack, definition, settings));
    if (unchanged) feed.note(NO_UPDATES);
    stack ??= await createStack(engine, {
      region,
      name,
      definition,
      strict,
      shortcuts,
      onFailure: settings.keep ? 'DO_NOTHING' : 'ROLLBACK',
    });
    if (file !== stack.file) engine.stacks.update(stack.id, { file });
    await announceCause(deployer, stack, startedAt, feed);
    stack = await feed.settled(stack.id);
    const deployed = unchanged || stack.status === 'CREATE_COMPLETE' || stack.status === 'UPDATE_COMPLETE';
    if (deployed) warnings.push(...(await awaitGuests(deployer, instancesOf(deployer, stack), startedAt, feed.closed)));
    const known = (deployed && (await reload?.(stack, startedAt, warnings))) || [];
    if (deployed) warnings.push(...(await awaitDocuments(deployer, stack, startedAt, feed.closed)));
    if (deployed) warnings.push(...(await fallback.replaceContainers(stack)));
    else attempt.furtherLimits = await fallback.limitsForAnotherTry(stack, containerLimits);
    if (deployed) known.push(...masked(diagnoseLostMachines(deployer, stack), engine.redactor.maskerFor(stack.id)));
    if (deployed) warnings.push(...(await awaitBalancers(deployer, stack, feed.closed)));
    return {
      ...(await endingOf(deployer, stack, { startedAt, succeeded: deployed, warnings, known })),
      changes: changes(),
    };
  } catch (error) {
    if (error instanceof ApiError) return refusedEnding(deployer, request, error);
    throw error;
  } finally {
    for (const stop of stops) stop();
  }
}

/** If the stack fails, the user need not sit through the rollback to learn why. */
async function announceCause(sources: Sources, { id }: Stack, startedAt: number, feed: Feed): Promise<void> {
  const stack = await feed.until(id, (status) => status !== 'CREATE_IN_PROGRESS' && status !== 'UPDATE_IN_PROGRESS');
  if (!isBusy(stack.status) || !stack.status.includes('ROLLBACK')) return;
  const [first] = (await examine(sources, stack, startedAt)).causes;
  if (first) feed.note(`Rolling back. ${first.resource ?? stack.name}, line ${first.line}: ${first.message}`);
}

async function awaitEarlierOperation(records: Records, request: DeployRequest, feed: Feed): Promise<Stack | undefined> {
  const stack = records.engine.stacks.find(request.region, request.name);
  if (!stack) return undefined;
  checkDeployable(records.engine, stack, request);
  refuseOtherBootMode(records.engine, records.services, stack);
  if (!isBusy(stack.status)) return stack;
  feed.note(`Waiting for ${stack.name} to leave ${stack.status}.`);
  await feed.settled(stack.id);
  return awaitEarlierOperation(records, request, feed);
}

/** Gives the stack if it is now one to update, and nothing if it was deleted to be created anew. */
async function prepareForAnotherTry(
  records: Records,
  stack: Stack,
  definition: DefinitionRequest,
  strict: boolean,
  feed: Feed,
): Promise<Stack | undefined> {
  const { engine } = records;
  if (!isEmpty(stack) && !isKeptFailure(stack)) return stack;
  // A request that would be refused must leave the stack as it is, for the user to look at.
  await prepareDefinition(engine, { ...stack, strict }, definition);
  if (isKeptFailure(stack)) {
    feed.note(`${stack.name} is in ${stack.status}, so it is retried with rollback off, and keeps what it has made.`);
    for (const resource of remakeFailedInstances(records, stack)) {
      feed.note(`${resource} is made again, because its bootstrap failed.`);
    }
    return stack;
  }
  feed.note(`${stack.name} is in ${stack.status}, so it is deleted first.`);
  for (const note of giveUpNeverCreated(engine, records.services.customRequests, stack)) feed.note(note);
  deleteStack(engine, stack, {});
  await feed.settled(stack.id);
  return engine.stacks.find(stack.region, stack.name);
}

async function updateIfChanged(
  { engine }: Records,
  stack: Stack,
  definition: DefinitionRequest,
  { keep, strict, shortcuts }: Settings,
): Promise<boolean> {
  try {
    await updateStack(engine, stack, { definition, strict, shortcuts, disableRollback: keep });
    return true;
  } catch (error) {
    if (error instanceof ApiError && error.message === NO_UPDATES) return false;
    throw error;
  }
}
