import { ApiError, invalidValue } from '../../lib/api-error.ts';
import type { Halt } from '../../protocol/guest/reported-events.ts';
import { awsCommand } from '../common/aws-command.ts';
import type { HomeCopy } from '../common/context.ts';
import { disassociateAddress, elasticAddressOf, withPublicAddress } from './elastic-addresses.ts';
import type { Instance, InstanceState } from './model.ts';
import type { Region } from './region.ts';
import { releaseVolumes } from './volume-attachments.ts';
import { rootVolumeOf } from './volume-contents.ts';

// This file has an instance's state machine: what starting, stopping and terminating do in each state.

export type InstanceCommand = 'start' | 'stop' | 'terminate';

export const FAILED_TO_START = 'Server.InternalError';
const USER_SHUTDOWN = { code: 'Client.UserInitiatedShutdown', message: 'User initiated shutdown' };

export const HALT_REASONS: Record<Exclude<Halt, 'removed'>, Instance['stateReason']> = {
  'powered-off': { code: 'Client.InstanceInitiatedShutdown', message: 'Instance initiated shutdown' },
  crashed: { code: FAILED_TO_START, message: 'Its container died, and could not be kept running' },
  'outgrew-disk': { code: FAILED_TO_START, message: 'Stackyard stopped it, because its files outgrew its volumes' },
  'filled-host': { code: FAILED_TO_START, message: "Stackyard stopped it, because it was filling this host's disk" },
};

/** The changes that record that an instance's guest is not there. */
export function diskLoss({ launchedAt }: Instance, copy: HomeCopy | undefined): Partial<Instance> {
  const message =
    copy && launchedAt < copy.noticedAt
      ? `Its disk is not in this home, which is a copy of ${copy.original}`
      : 'Its disk is gone, because its container was removed';
  return { disk: 'lost', stateReason: { code: FAILED_TO_START, message } };
}

/** Says why an instance without a disk cannot run, and what to do. */
export function explainDiskLoss({ stateReason, stackId }: Instance): string {
  const cure = stackId
    ? 'For a new instance, give the resource another logical ID, or take the stack down and deploy it again.'
    : 'Terminate it, and launch another.';
  return `${stateReason?.message}. It cannot be started again. ${cure}`;
}

/** For each command: the intent that it stores, the states that it acts on, and those that it leaves as they are. */
const COMMANDS: Record<InstanceCommand, { intent: InstanceState; from: InstanceState[]; done: InstanceState[] }> = {
  start: { intent: 'pending', from: ['stopped'], done: ['pending', 'running'] },
  stop: { intent: 'stopping', from: ['running'], done: ['stopping', 'stopped'] },
  terminate: {
    intent: 'shutting-down',
    from: ['pending', 'running', 'stopping', 'stopped'],
    done: ['shutting-down', 'terminated'],
  },
};

export function checkCommand(instance: Instance, command: InstanceCommand): void {
  const { id, state, disk, protectedFromTermination } = instance;
  const { from, done } = COMMANDS[command];
  if (done.includes(state)) return;
  if (command === 'start' && disk === 'lost' && from.includes(state)) {
    throw new ApiError('IncorrectInstanceState', `Stackyard cannot start ${id}. ${explainDiskLoss(instance)}`);
  }
  if (!from.includes(state)) {
    const outcome = command === 'start' ? 'started' : 'stopped';
    throw new ApiError(
      'IncorrectInstanceState',
      `The instance '${id}' is not in a state from which it can be ${outcome}.`,
    );
  }
  if (command === 'terminate' && protectedFromTermination) {
    const cure = awsCommand(
      instance.region,
      'ec2 modify-instance-attribute --no-disable-api-termination --instance-id',
      id,
    );
    throw new ApiError(
      'OperationNotPermitted',
      `The instance '${id}' may not be terminated. Modify its 'disableApiTermination' instance attribute and try again.`,
      { explanation: `Run \`${cure}\` first.` },
    );
  }
}

/** Stores the intent. `Instances.settle` carries it out. */
export function applyCommand(region: Region, id: string, command: InstanceCommand): Instance {
  const instance = region.instances.get(id);
  checkCommand(instance, command);
  const { intent, from } = COMMANDS[command];
  if (!from.includes(instance.state)) return instance;
  if (command === 'start' && instance.rootDevice && !rootVolumeOf(region, instance)) {
    const lack = `Instance does not have a volume attached at root (${instance.rootDevice})`;
    throw invalidValue(`Invalid value '${id}' for instanceId. ${lack}`);
  }
  if (command === 'start') region.account.checkCapacity(1);
  const changes =
    command === 'start' ? { stateReason: undefined, launchedAt: Date.now() } : { stateReason: USER_SHUTDOWN };
  return enterState(region, id, intent, changes);
}

/** Sets the state, and gives or takes the addresses and volumes that go with it. */
export function enterState(
  region: Region,
  id: string,
  state: InstanceState,
  changes: Partial<Instance> = {},
): Instance {
  const instance = region.instances.put(withPublicAddress(region, { ...region.instances.get(id), ...changes, state }));
  if (state === 'terminated') releaseVolumes(region, id);
  const elastic = elasticAddressOf(region, instance.interfaceId);
  // An interface made on its own outlives the instance, and keeps its address.
  if (state === 'terminated' && elastic && !region.interfaces.find(instance.interfaceId)) {
    disassociateAddress(region, elastic);
  }
  return instance;
}

const STATE_CODES = { pending: 0, running: 16, 'shutting-down': 32, terminated: 48, stopping: 64, stopped: 80 };

export function stateOf({ state }: Instance): { Code: number; Name: InstanceState } {
  return { Code: STATE_CODES[state], Name: state };
}
