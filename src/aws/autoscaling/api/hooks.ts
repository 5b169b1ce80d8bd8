import type * as Sdk from '@aws-sdk/client-auto-scaling';
import {
  CompleteLifecycleAction$,
  DeleteLifecycleHook$,
  DescribeLifecycleHooks$,
  DescribeLifecycleHookTypes$,
  PutLifecycleHook$,
  RecordLifecycleActionHeartbeat$,
} from '@aws-sdk/client-auto-scaling';
import { authorize } from '../../../api/auth/authorize.ts';
import type { Call } from '../../../api/call.ts';
import { action } from '../../../api/service-api.ts';
import { validationError } from '../../../lib/api-error.ts';
import { TRANSITIONS } from '../../../schemas/requests/groups.ts';
import type { Group } from '../group.ts';
import { globalTimeoutOf } from '../hooks.ts';
import type { LifecycleAction, Member } from '../model.ts';
import { groupAction, groupNamed, isAmong, onGroups } from './common.ts';

/** The calls about an action work in a group that is being deleted too, whose termination hooks still run. */
const onNamedGroup = onGroups((input: Sdk.RecordLifecycleActionHeartbeatType, call) => [groupNamed(input, call)]);

function actionNamed(input: Sdk.RecordLifecycleActionHeartbeatType, call: Call): [Group, Member, LifecycleAction] {
  const { LifecycleHookName, LifecycleActionToken: token, InstanceId: instanceId } = input;
  const group = groupNamed(input, call);
  return [group, ...call.services.autoScaling.hooks.find(group, LifecycleHookName, { token, instanceId })];
}

export const hookActions = [
  groupAction<Sdk.PutLifecycleHookType, object>(PutLifecycleHook$, groupNamed, (input, group, call) => {
    const { AutoScalingGroupName: _, LifecycleHookName = '', ...changes } = input;
    const { declared, ...old } = group.hook(LifecycleHookName) ?? { declared: undefined };
    const context = { 'iam:PassedToService': 'autoscaling.amazonaws.com' };
    if (changes.RoleARN) authorize(call, { action: 'iam:PassRole', resource: changes.RoleARN, context });
    const cleared = changes.NotificationTargetARN === '' && { NotificationTargetARN: undefined, RoleARN: undefined };
    const request = { ...old, ...changes, ...cleared, LifecycleHookName };
    call.services.autoScaling.hooks.put(
      group,
      { ...request, LifecycleTransition: request.LifecycleTransition ?? '' },
      declared,
    );
    return {};
  }),

  groupAction<Sdk.DeleteLifecycleHookType, object>(DeleteLifecycleHook$, groupNamed, (input, group, call) => {
    const { LifecycleHookName: name = '' } = input;
    if (!group.hook(name))
      throw validationError(`No Lifecycle Hook found with name '${name}' for group '${group.record.name}'`);
    call.services.autoScaling.hooks.delete(group, name);
    return {};
  }),

  action<Sdk.DescribeLifecycleHooksType, Sdk.DescribeLifecycleHooksAnswer>(DescribeLifecycleHooks$, (input, call) => ({
    LifecycleHooks: groupNamed(input, call)
      .hooks.filter(({ LifecycleHookName }) => isAmong(input.LifecycleHookNames, LifecycleHookName))
      .map((hook) => ({
        ...hook,
        AutoScalingGroupName: input.AutoScalingGroupName,
        GlobalTimeout: globalTimeoutOf(hook),
      })),
  })),

  action<object, Sdk.DescribeLifecycleHookTypesAnswer>(DescribeLifecycleHookTypes$, () => ({
    LifecycleHookTypes: TRANSITIONS,
  })),

  action<Sdk.CompleteLifecycleActionType, object>(
    CompleteLifecycleAction$,
    (input, call) => {
      const result = input.LifecycleActionResult;
      if (result !== 'CONTINUE' && result !== 'ABANDON')
        throw validationError("'LifecycleActionResult' must be one of: CONTINUE, ABANDON");
      call.services.autoScaling.hooks.complete(...actionNamed(input, call), result);
      return {};
    },
    onNamedGroup,
  ),

  action<Sdk.RecordLifecycleActionHeartbeatType, object>(
    RecordLifecycleActionHeartbeat$,
    (input, call) => {
      call.services.autoScaling.hooks.heartbeat(...actionNamed(input, call));
      return {};
    },
    onNamedGroup,
  ),
];
