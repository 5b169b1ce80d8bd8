import { tagConditionKeys } from '../common/tags.ts';
import { decide } from '../iam/access.ts';
import { sessionOf } from '../iam/identity.ts';
import type { Group } from './group.ts';
import { functionsOf } from './hook-targets.ts';
import type { HookServices } from './hooks.ts';
import type { LifecycleAction, Member } from './model.ts';

// This file works out who could complete a lifecycle action, and why nobody has.

const COMPLETE = 'autoscaling:CompleteLifecycleAction';

type Question<Answer> = (services: HookServices, group: Group, member: Member, action: LifecycleAction) => Answer;

/** Says whether nobody is told of the action, and the instance may not complete it itself. */
export const isUnattended: Question<boolean> = (services, group, member, { hook, undelivered }) =>
  (!hook.NotificationTargetARN || undelivered !== undefined) &&
  whyInstanceCannot(services, group, member) !== undefined;

/** When nothing boots, an instance or a function that could complete the action is taken to have done so. */
export const isAssumedComplete: Question<boolean> = (services, group, member, { hook }) => {
  if (services.ec2.dependencies.compute) return false;
  return functionsOf(services, hook).some(({ isInvoked }) => isInvoked) || !whyInstanceCannot(services, group, member);
};

export const whyNotCompleted: Question<string> = (services, group, member, { hook, undelivered }) => {
  if (undelivered) return `Its notification was not delivered. ${undelivered}`;
  const events = services.guestReports.events(member.id);
  const refused = events.findLast((event) => event.kind === 'refused' && /Lifecycle ?Action/.test(event.message));
  if (refused?.kind === 'refused')
    return `The instance's call was refused: ${refused.message.replace(/\.?$/, '.')} ${refused.explanation ?? ''}`.trim();
  const cannot = whyInstanceCannot(services, group, member);
  const shutOut = functionsOf(services, hook).find(({ isInvoked }) => !isInvoked);
  if (shutOut) return `No AWS::Lambda::Permission lets its topic invoke the function ${shutOut.name}.`;
  if (hook.NotificationTargetARN)
    return `Its notification went to ${hook.NotificationTargetARN}, and no CompleteLifecycleAction followed.`;
  if (cannot) return `It has no notification target, and ${cannot}.`;
  if (member.state === 'Terminating') return 'Nothing on the instance called complete-lifecycle-action.';
  const end = events.findLast((event) => event.kind === 'cloud-init' && event.state === 'finished');
  if (end?.kind !== 'cloud-init') return "The instance's user data had not ended.";
  return end.errors?.length
    ? "The instance's user data failed."
    : "The instance's user data ended, and no call of complete-lifecycle-action got through.";
};

function whyInstanceCannot({ ec2, iam, context }: HookServices, { record }: Group, { id }: Member): string | undefined {
  const profile = iam.findInstanceProfile(ec2.instances.find(id)?.instanceProfileArn ?? '');
  const role = iam.roles.find(profile?.roleName ?? '');
  if (!role) return 'the instance has no role with which to call complete-lifecycle-action';
  const keys = {
    'aws:RequestedRegion': record.region,
    ...tagConditionKeys(record.tags, 'autoscaling:ResourceTag', 'aws:ResourceTag'),
  };
  const root = `arn:${role.arn.split(':')[1]}:iam::${context.accountId}:root`;
  const { allowed } = decide(iam, sessionOf(role, id), { action: COMPLETE, resource: record.arn, context: keys }, root);
  return allowed ? undefined : `the instance's role ${role.name} does not allow ${COMPLETE} on the group`;
}
