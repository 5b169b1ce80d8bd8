import type { Group } from '../../aws/autoscaling/group.ts';
import { whyNotCompleted } from '../../aws/autoscaling/hook-completers.ts';
import { functionsOf } from '../../aws/autoscaling/hook-targets.ts';
import { LAUNCHING, openActions } from '../../aws/autoscaling/hooks.ts';
import type { LifecycleHook } from '../../aws/autoscaling/model.ts';
import type { Stack } from '../../engine/state/records.ts';
import { isBusy } from '../../lib/statuses.ts';
import type { Diagnosis } from '../../protocol/control/control.ts';
import { place } from '../causes/place.ts';
import { currentSource } from './failures.ts';
import type { Records } from './sources.ts';
import { resourcePath } from './stack-family.ts';

// This file says which lifecycle hooks hold a stack's instances, or have abandoned them since it was deployed.

export function diagnoseHooks(records: Records, root: Stack): Diagnosis[] {
  const { engine, services } = records;
  return engine.stacks.family(root).flatMap((stack) =>
    services.autoScaling.groups
      .list(stack.region)
      .filter(({ record }) => record.owner.stackId === stack.id && !record.deleting)
      .flatMap((group): Diagnosis[] => {
        const [hook, message] = troubleOf(records, stack, group) ?? [];
        if (!hook || !message) return [];
        const { logicalId } = group.record.owner;
        const path = hook.declared?.stackId === stack.id ? hook.declared.path : ['Resources', logicalId];
        const resource = resourcePath(engine, stack, logicalId);
        return [
          { resource, ...place(currentSource(engine, stack), path), ...hookCause(records, stack, hook, message) },
        ];
      }),
  );
}

function troubleOf({ services }: Records, stack: Stack, group: Group): [LifecycleHook, string] | undefined {
  const lastLaunch = services.autoScaling.activities
    .list(group)
    .find(({ kind, status }) => kind === 'launch' && status !== 'InProgress');
  // An operation that failed over the hook has said so already.
  const isTold = isBusy(stack.status) || /FAILED|ROLLBACK/.test(stack.status);
  if (lastLaunch?.abandonment && !isTold) return [lastLaunch.abandonment.hook, lastLaunch.abandonment.explanation];
  for (const member of group.members) {
    const [action] = member.waitingSince === undefined ? [] : openActions(member);
    if (!action) continue;
    const { LifecycleHookName, HeartbeatTimeout, DefaultResult } = action.hook;
    return [
      action.hook,
      `The lifecycle hook ${LifecycleHookName} holds ${member.id} in ${member.state}:Wait, and ends in ${DefaultResult} after ${HeartbeatTimeout} s without a heartbeat. ${whyNotCompleted(services, group, member, action)}`,
    ];
  }
  return undefined;
}

function hookCause(
  records: Records,
  stack: Stack,
  hook: LifecycleHook,
  message: string,
): { cause: string; message: string } {
  const limit = recordedListenerOf(records, stack, hook);
  return limit ? { cause: 'unsupported', message: `${message} ${limit}` } : { cause: 'lifecycle-hook', message };
}

/** Names a resource that would pass the hook's events to their handler on AWS, and is only recorded here. */
export function recordedListenerOf(
  { engine, services }: Records,
  stack: Stack,
  hook?: LifecycleHook,
): string | undefined {
  const unrun = hook && functionsOf(services, hook).find(({ isInvoked, limit }) => isInvoked && limit);
  if (unrun) return `On AWS the function ${unrun.name} would get the hook's event. ${unrun.limit}`;
  let root = stack;
  while (root.parent) root = engine.stacks.get(root.parent.id);
  const listener = engine.stacks
    .family(root)
    .flatMap(({ id }) => engine.resources.list(id))
    .find(({ type, recorded, resolved }) => {
      const text = recorded ? JSON.stringify(resolved.properties) : '';
      if (type === 'AWS::Events::Rule') return isRuleFor(text, hook);
      const target = hook?.NotificationTargetARN;
      return type === 'AWS::Lambda::EventSourceMapping' && target !== undefined && text.includes(target);
    });
  return listener && `On AWS ${listener.logicalId} would pass the hook's event on. Here it is only recorded.`;
}

/** Judges an EventBridge rule by the JSON of its properties. One that names other events of Auto Scaling's is not for hooks. */
function isRuleFor(text: string, hook?: LifecycleHook): boolean {
  if (text.includes('"State":"DISABLED"')) return false;
  const kind = hook ? `EC2 Instance-${hook.LifecycleTransition === LAUNCHING ? 'launch' : 'terminate'} ` : '';
  if (text.includes(`${kind}Lifecycle Action`)) return true;
  return (
    text.includes('aws.autoscaling') && (!text.includes('detail-type') || /prefix|wildcard|anything-but/.test(text))
  );
}
