import type { Instance } from '../../aws/ec2/ec2.ts';
import { isInGroup } from '../../aws/ec2/tags.ts';
import { place } from '../../diagnose/causes/place.ts';
import { currentSource } from '../../diagnose/collect/failures.ts';
import type { Records } from '../../diagnose/collect/sources.ts';
import { dependsOn, instancesOf, type PlacedInstance } from '../../diagnose/collect/stack-family.ts';
import { Walk } from '../../engine/execution/walk.ts';
import type { Stack } from '../../engine/state/records.ts';
import { ApiError } from '../../lib/api-error.ts';
import type { GuestMode } from '../../lib/guest-kinds.ts';
import { messageOf } from '../../lib/host-error.ts';
import type { Diagnosis } from '../../protocol/control/control.ts';
import type { GuestControl } from '../dependencies.ts';
import { awaitGuests } from '../guests/await-guests.ts';
import type { Feed } from '../stacks/activity.ts';
import { bootstrapFailed, nextGuestOf, renewGuest } from './fresh-guest.ts';
import { outdatedCalls, rerunInit } from './rerun-init.ts';

// After each deployment of `dev`, this file decides which guests run cfn-init again and which are replaced.

export interface Round {
  startedAt: number;
  feed: Feed;
  fresh: boolean;
  warm: boolean;
  guests?: GuestMode;
  /** The deployment's warnings, which reloads add to. */
  warnings: string[];
}

interface Reload {
  guest: PlacedInstance;
  /** Says whether it went well. What went wrong is among the guest's reports, unless this throws. */
  run(): Promise<boolean>;
}

/**
 * Brings the guests of a deployed stack in line with it, in the order of their dependencies. Each is compared with what
 * it really ran, so it makes no difference which resource launched it, or which client changed the stack.
 * Gives the failures that are not among the guests' reports.
 */
export async function reloadGuests(control: GuestControl, root: Stack, round: Round): Promise<Diagnosis[]> {
  const unreported: Diagnosis[] = [];
  const guests = instancesOf(control, root)
    .filter(({ instance }) => hasGuest(instance))
    .map((guest) => ({ ...guest, instance: withGroupUserData(control, guest.instance) }));
  const planned = await Promise.all(guests.map((guest) => planReload(control, guest, round)));
  const reloads = planned.filter((reload) => reload !== undefined);
  const placeOf = ({ stack, instance }: PlacedInstance) => ({ stack, logicalId: instance.logicalId });
  const needs = ({ guest }: Reload): Reload[] =>
    reloads.filter((other) => dependsOn(control.engine, placeOf(guest), placeOf(other.guest)));
  await new Walk(needs, (reload) =>
    reload.run().catch((error: unknown) => {
      round.feed.closed.throwIfAborted();
      unreported.push(failureOf(control, reload.guest, error));
      return false;
    }),
  ).run(reloads);
  return unreported;
}

/** A pending instance is in the hands of its launcher, unless an earlier renewal was cut short. */
function hasGuest({ image, state, renewed }: Instance): boolean {
  return (
    image !== undefined && (state === 'running' || state === 'stopped' || (state === 'pending' && renewed === true))
  );
}

async function planReload(control: GuestControl, guest: PlacedInstance, round: Round): Promise<Reload | undefined> {
  const { instance, stack, resource } = guest;
  const { startedAt, feed, warnings } = round;
  const awaitGuest = async (): Promise<PlacedInstance> => {
    const now = { ...guest, instance: control.services.ec2.instances.find(instance.id) ?? instance };
    warnings.push(...(await awaitGuests(control, [now], startedAt, feed.closed)));
    return now;
  };
  const renewal = (reason: string): Reload => ({
    guest,
    async run() {
      feed.note(`${resource} gets a fresh guest: ${reason}.`);
      await renewGuest(control, guest, round);
      return !bootstrapFailed(control, await awaitGuest());
    },
  });
  if (instance.held) return renewal('its last one never started');
  if (instance.bootedUserData !== instance.userData) {
    const onAws = isInGroup(instance) ? 'would leave the instance as it is' : 'would only restart the instance';
    return renewal(`its user data changed. AWS ${onAws}, and not run the new user data`);
  }
  const isNew = instance.launchedAt >= startedAt;
  if (!isNew && round.fresh) return renewal('you asked for one');
  if (!isNew && bootstrapFailed(control, guest)) return renewal('its bootstrap had failed');

  const calls = await outdatedCalls(control, guest);
  const { kind, kernelNeed } = nextGuestOf(control, instance, round.guests);
  if (calls.length > 0 && kernelNeed && kind !== (instance.kind ?? 'container'))
    return renewal(`it needs a virtual machine, because ${kernelNeed.reason}`);
  if (instance.state !== 'running')
    return calls.length > 0 ? renewal('its Init changed while it was stopped') : undefined;
  if (calls.length > 0) return { guest, run: () => rerunInit(control, guest, calls, round) };
  if (isNew) return undefined;
  return {
    guest,
    async run() {
      void control.prompts.prompt(stack, instance);
      await awaitGuest();
      return true;
    },
  };
}

function failureOf({ engine }: Records, { instance, stack, resource }: PlacedInstance, error: unknown): Diagnosis {
  const source = currentSource(engine, stack);
  const message = engine.redactor.redact(stack.id, messageOf(error));
  return {
    resource,
    ...place(source, ['Resources', instance.logicalId ?? '']),
    cause: 'reload-failed',
    message,
    instanceId: instance.id,
  };
}

/**
 * Gives a member of an Auto Scaling group the user data that the group would launch with now. AWS leaves its members
 * as they are, unless an UpdatePolicy has replaced them.
 */
function withGroupUserData({ services }: Records, instance: Instance): Instance {
  const { autoScaling, ec2 } = services;
  if (!isInGroup(instance)) return instance;
  try {
    const { userData } = autoScaling.dryRun(autoScaling.groups.holding(instance.region, instance.id).record);
    return userData === instance.userData
      ? instance
      : ec2.region(instance.region).instances.update(instance.id, { userData });
  } catch (error) {
    // It has left its group, or the group cannot launch.
    if (error instanceof ApiError) return instance;
    throw error;
  }
}
