import { randomUUID } from 'node:crypto';
import { ApiError } from '../../lib/api-error.ts';
import { regionOfArn } from '../../lib/regions.ts';
import { sessionOf } from '../iam/identity.ts';
import { trustsService } from '../iam/policy/evaluate.ts';
import { roleAllows } from '../lambda/execution-role.ts';
import { whyOnlyRecorded } from '../lambda/lambda.ts';
import type { HookServices } from './hooks.ts';
import type { GroupRecord, LifecycleHook } from './model.ts';

// This file sends a lifecycle hook's notifications to its queue, topic or function.

const MAX_SUBJECT_LENGTH = 100;

interface Listener {
  name: string;
  /** False if the function's policy keeps the topic out. */
  isInvoked: boolean;
  /** Why Stackyard cannot run it. */
  limit?: string;
}

/** Sends a message to the hook's target, if it has one. Returns why that failed, if it did. */
export function notifyTarget(
  services: HookServices,
  group: GroupRecord,
  hook: LifecycleHook,
  details: { Event?: string; LifecycleTransition?: string } & Record<string, string | undefined>,
): string | undefined {
  const { context, lambda, sns, sqs } = services;
  const { NotificationTargetARN: target } = hook;
  if (!target) return undefined;
  const message = JSON.stringify({
    Service: 'AWS Auto Scaling',
    Time: new Date(),
    AccountId: context.accountId,
    RequestId: randomUUID(),
    AutoScalingGroupName: group.name,
    ...details,
  });
  const service = target.split(':')[2];
  try {
    if (service === 'lambda') {
      const region = regionOfArn(target);
      const found = lambda.functions.find(region, target);
      if (!found) return `There is no function ${target}.`;
      if (!details.Event && !lambda.whyNotRun(found))
        lambda.enqueue({ region, functionName: target, payload: message });
      return undefined;
    }
    if (service !== 'sns' && service !== 'sqs') return `${target} is not the ARN of a queue, a topic or a function.`;
    const queue = sqs.queues.findByArn(target);
    if (!queue && !sns.hasTopic(target)) return `${target} does not exist.`;
    if (target.endsWith('.fifo')) return 'A lifecycle hook cannot notify a FIFO queue or topic.';
    const refusal = whyRoleCannot(services, group.region, hook, queue ? 'sqs:SendMessage' : 'sns:Publish');
    if (refusal) return refusal;
    if (queue) sqs.send(queue, { body: message, attributes: [], senderId: context.accountId });
    else {
      const what = details.Event
        ? `test notification for group "${group.name}"`
        : ` Lifecycle action '${details.LifecycleTransition?.split('_').at(-1)}' for instance ${details.EC2InstanceId} in progress.`;
      sns.publish(target, { subject: `Auto Scaling: ${what}`.slice(0, MAX_SUBJECT_LENGTH), message });
    }
    return undefined;
  } catch (error) {
    if (error instanceof ApiError) return error.message;
    throw error;
  }
}

/** Lists the functions that a hook notifies, itself or through its topic. */
export function functionsOf(
  { lambda, sns }: HookServices,
  { NotificationTargetARN: target = '' }: LifecycleHook,
): Listener[] {
  const subscribed = [...sns.subscriptions.ofTopic(target)].filter(({ protocol }) => protocol === 'lambda');
  const arns = target.includes(':lambda:') ? [target] : subscribed.map(({ endpoint }) => endpoint);
  return arns.flatMap((arn) => {
    const found = lambda.functions.find(regionOfArn(arn), arn);
    if (!found) return [];
    const isInvoked = arn === target || lambda.functions.allowsService(found, 'sns.amazonaws.com', target);
    return { name: found.fn.name, isInvoked, limit: whyOnlyRecorded(found.version) };
  });
}

function whyRoleCannot(
  { iam, context }: HookServices,
  region: string,
  { RoleARN = '', NotificationTargetARN = '' }: LifecycleHook,
  action: string,
): string | undefined {
  const role = iam.roles.findByArn(RoleARN);
  if (!role) return `The hook's role ${RoleARN} does not exist.`;
  if (RoleARN.includes(':role/aws-service-role/')) return undefined;
  if (!trustsService(role.trustPolicy, 'autoscaling', context.accountId))
    return `The hook's role ${role.name} does not trust autoscaling.amazonaws.com.`;
  if (roleAllows(iam, sessionOf(role, 'AutoScaling'), region, action, NotificationTargetARN)) return undefined;
  return `The hook's role ${role.name} does not allow ${action} on ${NotificationTargetARN}.`;
}
