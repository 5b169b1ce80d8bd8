import type { Instance } from '../../aws/ec2/ec2.ts';
import { isCurrent } from '../../aws/ssm/commands/associations.ts';
import type { Command, Invocation, Owner } from '../../aws/ssm/commands/model.ts';
import { isWildcard } from '../../aws/ssm/commands/targets.ts';
import type { Stack } from '../../engine/state/records.ts';
import type { Records } from './sources.ts';

export interface CommandRun {
  command: Command;
  invocation: Invocation;
  instance: Instance;
  /** Its failure is the template's: an association ran it, or its document is the template's own. */
  isDeclared: boolean;
}

/**
 * Lists what Systems Manager has run for a stack and its nested stacks since a time, with the runs of associations that
 * still hold. Of a document that was sent to an instance again, only the last run counts.
 */
export function commandRunsOf(
  { engine, services }: Records,
  root: Stack,
  startedAt: number,
  until = Infinity,
): CommandRun[] {
  const { runCommand, ec2 } = services;
  const stackIds = new Set(engine.stacks.family(root).map(({ id }) => id));
  const isOwn = (owner: Partial<Owner> | undefined): boolean => stackIds.has(owner?.stackId ?? '');
  const runs = new Map<string, CommandRun>();
  for (const command of runCommand.commands.list(root.region)) {
    const { association, documentOwner, sender, requestedAt, documentName } = command;
    const isRecent = requestedAt >= startedAt;
    if (requestedAt > until || !(isRecent || (association && isCurrent(services, command)))) continue;
    for (const invocation of runCommand.invocationsOf(command.id)) {
      const instance = ec2.instances.find(invocation.instanceId) ?? ec2.instances.past.find(invocation.instanceId);
      if (!instance || (!isRecent && instance.state !== 'running')) continue;
      // What ran in a guest that has been swapped since has run again in the new one.
      if (association && instance.renewed && requestedAt < instance.launchedAt) continue;
      const isDeclared =
        isOwn(association?.owner) || isOwn(documentOwner) || (association !== undefined && isOwn(instance));
      // An association that takes whichever instances are managed asks nothing of the others.
      const isPassedOver =
        association &&
        invocation.steps.length === 0 &&
        (isWildcard(command.targets) || (!isOwn(instance) && !JSON.stringify(command.targets).includes(instance.id)));
      if ((isDeclared || isOwn(sender)) && !isPassedOver) {
        runs.set([instance.id, association?.id ?? documentName].join(), { command, invocation, instance, isDeclared });
      }
    }
  }
  return [...runs.values()];
}
