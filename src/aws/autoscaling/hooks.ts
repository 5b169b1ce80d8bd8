import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { ApiError, validationError } from '../../lib/api-error.ts';
import { HOOK_RULES, type HookRequest } from '../../schemas/requests/groups.ts';
import { enforce } from '../../schemas/requests/rules.ts';
import { scaledMs } from '../common/context.ts';
import type { Services } from '../services.ts';
import type { Group } from './group.ts';
import { isAssumedComplete, isUnattended, whyNotCompleted } from './hook-completers.ts';
import { notifyTarget } from './hook-targets.ts';
import type { LifecycleAction, LifecycleHook, Member } from './model.ts';

export type HookServices = Pick<Services, 'context' | 'ec2' | 'guestReports' | 'iam' | 'sns' | 'sqs' | 'lambda'>;

export const LAUNCHING = 'autoscaling:EC2_INSTANCE_LAUNCHING';
const TERMINATING = 'autoscaling:EC2_INSTANCE_TERMINATING';
const MAX_HOOKS = 50;
/** The shortest heartbeat time-out that AWS allows. No time scale leaves a guest less. */
const SHORTEST_TIMEOUT_MS = 30_000;

export const openActions = ({ actions = [] }: Member): LifecycleAction[] => actions.filter(({ result }) => !result);

export function lifecycleStateOf(
  member: Member,
): Member['state'] | `${'Pending' | 'Terminating'}:${'Wait' | 'Proceed'}` {
  const { state, actions } = member;
  if (state === 'InService' || !actions?.length) return state;
  return `${state}:${openActions(member).length > 0 ? 'Wait' : 'Proceed'}`;
}

/** Returns the seconds for which heartbeats can hold an instance in all. */
export function globalTimeoutOf({ HeartbeatTimeout }: LifecycleHook): number {
  return Math.min(100 * HeartbeatTimeout, 48 * 3600);
}

/** Groups' lifecycle hooks, and the actions by which they hold instances on the way into service and out of it. */
export class Hooks {
  constructor(private readonly services: HookServices) {}

  /** Adds a hook or replaces the one of that name. A new notification target gets a test message. */
  put(group: Group, request: HookRequest, declared?: LifecycleHook['declared']): void {
    enforce(HOOK_RULES, request);
    const { DefaultResult, HeartbeatTimeout = 3600, NotificationTargetARN, RoleARN } = request;
    const hook: LifecycleHook = {
      ...request,
      DefaultResult: DefaultResult === 'CONTINUE' ? 'CONTINUE' : 'ABANDON',
      HeartbeatTimeout,
      declared,
    };
    const old = group.hook(hook.LifecycleHookName);
    const others = group.hooks.filter((each) => each !== old);
    if (others.length >= MAX_HOOKS)
      throw new ApiError('LimitExceeded', `You cannot have more than ${MAX_HOOKS} lifecycle hooks per group.`);
    if (!isDeepStrictEqual([old?.NotificationTargetARN, old?.RoleARN], [NotificationTargetARN, RoleARN])) {
      const explanation = notifyTarget(this.services, group.record, hook, {
        Event: 'autoscaling:TEST_NOTIFICATION',
        AutoScalingGroupARN: group.record.arn,
      });
      if (explanation) {
        const message = `Unable to publish test message to notification target ${NotificationTargetARN} using IAM role ${RoleARN}. Please check your target and role configuration and try to put lifecycle hook again.`;
        throw new ApiError('ValidationError', message, { explanation, member: ['NotificationTargetARN'] });
      }
    }
    group.update({ hooks: [...others, hook] });
  }

  /** As on AWS, the hook's open actions end with it: a launch is abandoned, and a termination continues. */
  delete(group: Group, name: string): void {
    for (const member of group.members) {
      const result = member.state === 'Pending' ? 'ABANDON' : 'CONTINUE';
      for (const action of openActions(member).filter(({ hook }) => hook.LifecycleHookName === name))
        this.complete(group, member, action, result, 'The hook was deleted meanwhile.');
    }
    group.update({ hooks: group.hooks.filter(({ LifecycleHookName }) => LifecycleHookName !== name) });
  }

  /** Opens an action for each hook on the member's transition. Their time does not run until they are announced. */
  begin(group: Group, member: Member): void {
    if (member.actions) return;
    const transition = member.state === 'Pending' ? LAUNCHING : TERMINATING;
    const hooks = group.hooks.filter(({ LifecycleTransition }) => LifecycleTransition === transition);
    group.updateMember(member, { actions: hooks.map((hook) => ({ hook, token: randomUUID() })) });
  }

  /** Starts the time-outs of the member's actions, and sends their notifications. */
  announce(group: Group, member: Member): void {
    const [Origin, Destination] =
      member.state === 'Pending' ? ['EC2', 'AutoScalingGroup'] : ['AutoScalingGroup', 'EC2'];
    group.updateMember(member, { waitingSince: Date.now() });
    for (const action of openActions(member)) {
      const { LifecycleHookName, LifecycleTransition, NotificationMetadata } = action.hook;
      const undelivered = notifyTarget(this.services, group.record, action.hook, {
        Origin,
        Destination,
        LifecycleHookName,
        LifecycleTransition,
        LifecycleActionToken: action.token,
        EC2InstanceId: member.id,
        NotificationMetadata,
      });
      this.change(group, member, action, { undelivered });
      if (isAssumedComplete(this.services, group, member, action)) this.complete(group, member, action, 'CONTINUE');
    }
  }

  /** Returns the open action that a request names by its token or its instance. */
  find(group: Group, hookName = '', by: { token?: string; instanceId?: string }): [Member, LifecycleAction] {
    const { token, instanceId } = by;
    if (!token && !instanceId) throw validationError('Either LifecycleActionToken or InstanceId must be specified');
    for (const member of group.members.filter(({ id }) => id === (instanceId || id))) {
      const action = openActions(member).find(
        (each) => each.hook.LifecycleHookName === hookName && each.token === (token || each.token),
      );
      if (action) return [member, action];
    }
    const names = group.hooks.map(({ LifecycleHookName }) => LifecycleHookName);
    throw validationError(
      `No active Lifecycle Action found with ${token ? `token ${token}` : `instance ID ${instanceId}`}`,
      names.includes(hookName)
        ? `The hook ${hookName} does not hold that instance now. A hook that is a resource of its own comes too late for a group's first instances: put it in LifecycleHookSpecificationList.`
        : `The group has no hook named ${hookName}. It has ${names.join(', ') || 'none'}.`,
    );
  }

  heartbeat(group: Group, member: Member, action: LifecycleAction): void {
    this.change(group, member, action, { heartbeatAt: Date.now() });
  }

  /** Ends an action. ABANDON ends the member's other actions too. */
  complete(
    group: Group,
    member: Member,
    action: LifecycleAction,
    result: LifecycleHook['DefaultResult'],
    reason?: string,
  ): void {
    this.change(group, member, action, { result, reason });
    if (result === 'ABANDON') for (const other of openActions(member)) other.result = 'CONTINUE';
    group.updateMember(member, {});
  }

  /** Ends an action with its hook's default result. */
  timeOut(group: Group, member: Member, action: LifecycleAction): void {
    const { DefaultResult, LifecycleHookName } = action.hook;
    const reason = whyNotCompleted(this.services, group, member, action);
    const instance = this.services.ec2.instances.find(member.id);
    if (instance && (DefaultResult === 'CONTINUE' || member.state === 'Terminating')) {
      const message = `Nobody completed the lifecycle hook ${LifecycleHookName}, so on AWS it holds each instance for ${action.hook.HeartbeatTimeout} s. ${reason}`;
      this.services.guestReports.add(instance, { kind: 'warning', lenient: false, message });
    }
    action.timedOut = true;
    this.complete(group, member, action, DefaultResult, reason);
  }

  timeOutOverdue(group: Group): void {
    for (const member of group.members) {
      for (const action of openActions(member))
        if (!action.result && Date.now() >= this.deadlineOf(group, member, action)) this.timeOut(group, member, action);
    }
  }

  private deadlineOf(group: Group, member: Member, action: LifecycleAction): number {
    const { waitingSince } = member;
    if (waitingSince === undefined) return Infinity;
    const { context, ec2 } = this.services;
    const { hook, heartbeatAt = waitingSince } = action;
    const lengthOf = (seconds: number): number => {
      if (!ec2.dependencies.compute) return scaledMs(context, seconds);
      // A launch's time-out decides the verdict, and guests get no faster with a time scale.
      return member.state === 'Pending' ? seconds * 1000 : Math.max(scaledMs(context, seconds), SHORTEST_TIMEOUT_MS);
    };
    const deadline = Math.min(
      Math.max(heartbeatAt, waitingSince) + lengthOf(hook.HeartbeatTimeout),
      waitingSince + lengthOf(globalTimeoutOf(hook)),
    );
    if (!group.record.deleting) return deadline;
    // A deletion ends the same way whatever the hook's result, so it waits only for signs of life.
    return isUnattended(this.services, group, member, action)
      ? 0
      : Math.min(deadline, heartbeatAt + SHORTEST_TIMEOUT_MS);
  }

  private change(group: Group, member: Member, action: LifecycleAction, changes: Partial<LifecycleAction>): void {
    Object.assign(action, changes);
    group.updateMember(member, {});
  }
}
