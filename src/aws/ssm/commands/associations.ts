import { createHash } from 'node:crypto';
import { ApiError } from '../../../lib/api-error.ts';
import type { Instance } from '../../ec2/ec2.ts';
import type { Services } from '../../services.ts';
import { getRunnable } from './documents.ts';
import { type Association, type Command, hasFailed, type Invocation } from './model.ts';
import { targetedInstances } from './targets.ts';

// This file works out which commands State Manager owes: one for each version of an association on each of its targets.

/** The id is derived, so a command that has been sent is found again. `dev` gives an instance a fresh disk to set up. */
function commandIdOf({ id, version, reruns }: Association, instance: Instance): string {
  const parts = [id, version, reruns, instance.id, instance.renewed ? instance.launchedAt : ''];
  const digits = createHash('sha256').update(parts.join()).digest('hex');
  return digits.replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
}

function targetsOf(services: Services, association: Association): Instance[] {
  return association.isIdle ? [] : targetedInstances(services, association.region, association.targets);
}

export function dueCommands(services: Services): Command[] {
  const { runCommand } = services;
  return runCommand.associations.all().flatMap((association) =>
    targetsOf(services, association)
      .filter((instance) => !runCommand.findInvocation(commandIdOf(association, instance), instance.id))
      .flatMap((instance) => commandFor(services, association, instance) ?? []),
  );
}

function commandFor(services: Services, association: Association, instance: Instance): Command | undefined {
  const { id, region, version, reruns, owner, parameters, output, targets } = association;
  try {
    const document = getRunnable(services, region, association.documentName, association.documentVersion);
    return {
      id: commandIdOf(association, instance),
      region,
      documentName: document.name,
      documentVersion: document.version,
      documentOwner: document.owner,
      content: document.content,
      parameters,
      instanceIds: [instance.id],
      targets,
      comment: id,
      output,
      requestedAt: Date.now(),
      timeoutSeconds: 3600,
      maxConcurrency: '50',
      maxErrors: '0',
      association: { id, version, reruns, owner },
    };
  } catch (error) {
    // Its document has been deleted.
    if (error instanceof ApiError) return undefined;
    throw error;
  }
}

/** Whether a command is still wanted: it is no association's, or its association has not changed or gone. */
export function isCurrent({ runCommand }: Pick<Services, 'runCommand'>, { region, association }: Command): boolean {
  const stored = association && runCommand.associations.get(region, association.id);
  return stored?.version === association?.version && stored?.reruns === association?.reruns;
}

/** The runs of an association's present version on its present targets. */
export function runsOf(services: Services, association: Association): Invocation[] {
  return targetsOf(services, association).flatMap(
    (instance) => services.runCommand.findInvocation(commandIdOf(association, instance), instance.id) ?? [],
  );
}

/** Whether a run waits for an instance that was found, at `since` or later, to have no prospect of being managed. */
export function isStuck({ status, unmanaged }: Invocation, since = 0): boolean {
  return status === 'Pending' && unmanaged !== undefined && unmanaged.isSettled && unmanaged.at >= since;
}

/** An association's status counts only its managed targets. */
export function statusOfRuns(runs: Invocation[]): 'Pending' | 'Success' | 'Failed' {
  if (runs.some(hasFailed)) return 'Failed';
  return runs.some((run) => run.status === 'InProgress' || (run.status === 'Pending' && !isStuck(run)))
    ? 'Pending'
    : 'Success';
}
