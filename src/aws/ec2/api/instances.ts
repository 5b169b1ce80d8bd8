import type * as Sdk from '@aws-sdk/client-ec2';
import {
  DescribeInstanceStatus$,
  DescribeInstances$,
  GetConsoleOutput$,
  RebootInstances$,
  StartInstances$,
  StopInstances$,
  TerminateInstances$,
} from '@aws-sdk/client-ec2';
import type { Call } from '../../../api/call.ts';
import { ApiError } from '../../../lib/api-error.ts';
import { required } from '../errors.ts';
import { CONSOLE_LOG } from '../instance-logs.ts';
import { applyCommand, checkCommand, type InstanceCommand, stateOf } from '../instance-states.ts';
import type { Instance } from '../model.ts';
import { isPast } from '../past-instances.ts';
import type { Region } from '../region.ts';
import { ec2Action } from './actions.ts';
import { describeReservations, instanceFields } from './describe-instance.ts';
import { byIds, select } from './filters.ts';

const CONSOLE_BYTES = 64 * 1024;

function listed(region: Region, ids: string[] = []): Instance[] {
  const malformed = ids.find((id) => !/^i-[0-9a-f]{8,17}$/.test(id));
  if (malformed !== undefined) throw new ApiError('InvalidInstanceID.Malformed', `Invalid id: "${malformed}"`);
  return byIds(region.instances, ids).filter((instance) => !isPast(instance));
}

function named(region: Region, { InstanceIds = [] }: { InstanceIds?: string[] }): Instance[] {
  required('InstanceId', InstanceIds[0]);
  return listed(region, InstanceIds);
}

/** Acts on all of the instances or on none, and answers without waiting for their guests. */
function command(name: InstanceCommand, instances: Instance[], region: Region, call: Call): Sdk.InstanceStateChange[] {
  for (const instance of instances) checkCommand(instance, name);
  if (name === 'start') region.account.checkCapacity(instances.filter(({ state }) => state === 'stopped').length);
  return instances.map((instance) => {
    const CurrentState = stateOf(applyCommand(region, instance.id, name));
    call.services.ec2.instances.settleSoon(instance.id);
    return { InstanceId: instance.id, PreviousState: stateOf(instance), CurrentState };
  });
}

function statusOf({ state }: Instance): Sdk.InstanceStatusSummary {
  if (state !== 'running') return { Status: 'not-applicable' };
  return { Status: 'ok', Details: [{ Name: 'reachability', Status: 'passed' }] };
}

export const instanceActions = [
  ec2Action<Sdk.DescribeInstancesRequest, Sdk.DescribeInstancesResult>(DescribeInstances$, (input, region) => {
    const { page, NextToken } = select(listed(region, input.InstanceIds), input, instanceFields(region));
    return { Reservations: describeReservations(region, page), NextToken };
  }),

  ec2Action<Sdk.DescribeInstanceStatusRequest, Sdk.DescribeInstanceStatusResult>(
    DescribeInstanceStatus$,
    (input, region) => {
      const wanted = listed(region, input.InstanceIds).filter(
        (each) => input.IncludeAllInstances || each.state === 'running',
      );
      const { page, NextToken } = select(wanted, input, {
        'availability-zone': (instance) => instance.zone,
        'instance-state-code': (instance) => stateOf(instance).Code,
        'instance-state-name': (instance) => instance.state,
        'instance-status.status': (instance) => statusOf(instance).Status,
        'system-status.status': (instance) => statusOf(instance).Status,
      });
      const InstanceStatuses = page.map((instance) => ({
        InstanceId: instance.id,
        AvailabilityZone: instance.zone,
        InstanceState: stateOf(instance),
        InstanceStatus: statusOf(instance),
        SystemStatus: statusOf(instance),
      }));
      return { InstanceStatuses, NextToken };
    },
  ),

  ec2Action<Sdk.GetConsoleOutputRequest, Sdk.GetConsoleOutputResult>(GetConsoleOutput$, async (input, region, call) => {
    const instance = region.instances.get(required('InstanceId', input.InstanceId));
    const logs = await call.services.ec2.instances.logs(instance.id);
    const text = logs.find(({ name }) => name === CONSOLE_LOG)?.text ?? '';
    const masked = call.services.redactor.redact(instance.stackId ?? '', text);
    const Output = Buffer.from(masked).subarray(-CONSOLE_BYTES).toString('base64');
    return { InstanceId: instance.id, Timestamp: new Date(), Output: Output || undefined };
  }),

  ec2Action<Sdk.StartInstancesRequest, Sdk.StartInstancesResult>(StartInstances$, (input, region, call) => ({
    StartingInstances: command('start', named(region, input), region, call),
  })),

  ec2Action<Sdk.StopInstancesRequest, Sdk.StopInstancesResult>(StopInstances$, (input, region, call) => ({
    StoppingInstances: command('stop', named(region, input), region, call),
  })),

  ec2Action<Sdk.TerminateInstancesRequest, Sdk.TerminateInstancesResult>(
    TerminateInstances$,
    (input, region, call) => ({
      TerminatingInstances: command('terminate', named(region, input), region, call),
    }),
  ),

  ec2Action<Sdk.RebootInstancesRequest>(RebootInstances$, (input, region, call) => {
    const instances = named(region, input);
    const stopped = instances.find(({ state }) => state === 'stopped' || state === 'stopping');
    if (stopped) {
      throw new ApiError(
        'IncorrectState',
        `Cannot reboot instance ${stopped.id} that is currently in ${stopped.state} state.`,
      );
    }
    for (const { id } of instances) call.services.ec2.instances.rebootSoon(id);
  }),
];
