import { once } from 'node:events';
import { slownessOf } from '../../aws/ec2/guest-kind.ts';
import { isInGroup } from '../../aws/ec2/tags.ts';
import { isStuck } from '../../aws/ssm/commands/associations.ts';
import { type Command, hasEnded, hasFailed, type Invocation } from '../../aws/ssm/commands/model.ts';
import { bindDocument } from '../../aws/ssm/commands/parameters.ts';
import { isWildcard } from '../../aws/ssm/commands/targets.ts';
import { DeployedBootstrap } from '../../bootstrap/deployed.ts';
import { type DocumentStep, RUN_SHELL_SCRIPT, scriptOf, stepsIn } from '../../bootstrap/documents.ts';
import { type CommandRun, commandRunsOf } from '../../diagnose/collect/command-runs.ts';
import type { Records } from '../../diagnose/collect/sources.ts';
import type { Stack } from '../../engine/state/records.ts';
import { waitUntil } from '../../engine/wait-until.ts';
import { ApiError } from '../../lib/api-error.ts';
import { isBusy } from '../../lib/statuses.ts';

// This file has `up` wait for the documents that a stack runs, and know when it is of no use to wait for one.

const LONGEST_WAIT_MINUTES = 10;

/**
 * A stack may complete before its associations have run. The user wants what they install, and to hear if they fail,
 * so this waits. Gives a warning for each that it gave up on.
 */
export async function awaitDocuments(
  records: Records,
  stack: Stack,
  startedAt: number,
  abort: AbortSignal,
): Promise<string[]> {
  const { runCommand } = records.services;
  if (runCommand.commands.count(stack.region) + runCommand.associations.count(stack.region) === 0) return [];
  const since = Date.now();
  (await runCommand.dispatcher()).wake();
  const runs = commandRunsOf(records, stack, startedAt);
  await Promise.all(runs.map((run) => noteIfNoLongerManaged(records, run, startedAt)));
  const isOver = ({ command, instance }: CommandRun): boolean => {
    const invocation = runCommand.findInvocation(command.id, instance.id);
    const isRunning = records.services.ec2.instances.find(instance.id)?.state === 'running';
    return !invocation || !isRunning || hasEnded(invocation) || isStuck(invocation, since);
  };
  const minutes = LONGEST_WAIT_MINUTES * Math.max(1, ...runs.map(({ instance }) => slownessOf(instance)));
  await waitUntil({
    settled: () => runs.every(isOver),
    changed: (signal) => once(runCommand, 'changed', { signal }),
    deadline: since + minutes * 60_000,
    abort,
  });
  return runs
    .filter((run) => !isOver(run))
    .map(
      ({ command, instance }) => `${command.documentName} is still running on ${instance.id} after ${minutes} minutes.`,
    );
}

/** An update may take away what an association needed. In a group, that leaves the next instance without its set-up. */
async function noteIfNoLongerManaged(
  { services }: Records,
  { command, invocation, instance }: CommandRun,
  startedAt: number,
): Promise<void> {
  if (!command.association || command.requestedAt >= startedAt || !hasEnded(invocation) || isWildcard(command.targets))
    return;
  const { standingOf } = await import('../../aws/ssm/commands/managed.ts');
  const standing = await standingOf(services, instance);
  services.runCommand.refusals.clear(instance.id);
  if (standing.state !== 'unmanaged') return;
  // A document may well end by stopping the agent.
  const endangersGroup = isInGroup(instance) && standing.lacks !== 'agent';
  services.runCommand.refusals.put(instance.id, '', { ...standing, endangersGroup });
}

/**
 * Gives the scripts of an association that has failed on an instance, or can never reach it, read as a bootstrap. What
 * they would have signalled or completed will not be.
 */
export function lostScriptsOf({ engine, services }: Records, invocation: Invocation): DeployedBootstrap | undefined {
  const command = services.runCommand.commands.get(invocation.region, invocation.commandId);
  const instance = services.ec2.instances.find(invocation.instanceId);
  if (!command?.association || !instance?.stackId || !(hasFailed(invocation) || isStuck(invocation))) return undefined;
  let root = engine.stacks.get(instance.stackId);
  const stack = { id: root.id, name: root.name };
  while (root.parent) root = engine.stacks.get(root.parent.id);
  const mayMend = engine.stacks
    .family(root)
    .flatMap(({ id }) => engine.resources.list(id))
    .filter(({ type }) => /^AWS::(IAM|EC2)::(?!Instance$)/.test(type))
    .some(({ status, updatedAt }) => isBusy(status) || updatedAt > (invocation.unmanaged?.at ?? 0));
  if (isStuck(invocation) && mayMend) return undefined;
  const scripts = stepsOf(services, command)
    .filter(({ action }) => action === RUN_SHELL_SCRIPT)
    .map(({ inputs }) => scriptOf(inputs.runCommand));
  const userData = Buffer.from(['#!/bin/bash', ...scripts.map((script) => `(\n${script})`)].join('\n')).toString(
    'base64',
  );
  return new DeployedBootstrap({ userData, stack, ownMetadata: [], metadataOf: () => undefined });
}

function stepsOf(services: Records['services'], { region, content, parameters }: Command): DocumentStep[] {
  try {
    return bindDocument(services, region, content, parameters).steps;
  } catch (error) {
    // A parameter that the document reads has gone, which may be why it failed.
    if (error instanceof ApiError) return stepsIn(content);
    throw error;
  }
}
