import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { validationError } from '../../lib/api-error.ts';
import type { Sns } from '../sns/sns.ts';
import type { Group } from './group.ts';
import type { GroupRecord, Notification } from './model.ts';

const TEST = 'TEST_NOTIFICATION';
const SUBJECTS = new Map([
  ['EC2_INSTANCE_LAUNCH', 'launch'],
  ['EC2_INSTANCE_LAUNCH_ERROR', 'failed launch'],
  ['EC2_INSTANCE_TERMINATE', 'termination'],
  ['EC2_INSTANCE_TERMINATE_ERROR', 'failed termination'],
  [TEST, 'test notification'],
]);
const MAX_SUBJECT_LENGTH = 100;

/** Checks and sets a group's notifications. A topic that is new to the group gets a test message. */
export function setNotifications(sns: Sns, accountId: string, group: Group, notifications: Notification[]): void {
  for (const { TopicARN, NotificationTypes = [] } of notifications) {
    if (!sns.hasTopic(TopicARN)) throw validationError(`The SNS topic ${TopicARN} does not exist.`);
    const types = [...SUBJECTS.keys()].map((event) => `autoscaling:${event}`);
    const unknown = NotificationTypes.find((type) => !types.includes(type));
    if (unknown)
      throw validationError(`Unsupported notification type: ${unknown}`, `The types are ${types.join(', ')}.`);
  }
  const added = notifications.filter((each) => !group.record.notifications.some((old) => isDeepStrictEqual(old, each)));
  group.update({ notifications });
  notify(sns, accountId, { ...group.record, notifications: added }, TEST, {});
}

export function notify(sns: Sns, accountId: string, group: GroupRecord, event: string, details: object): void {
  const type = `autoscaling:${event}`;
  for (const { TopicARN, NotificationTypes } of group.notifications) {
    if (!sns.hasTopic(TopicARN) || !(event === TEST || NotificationTypes?.includes(type))) continue;
    const message = JSON.stringify({
      Service: 'AWS Auto Scaling',
      Event: type,
      Time: new Date(),
      AccountId: accountId,
      RequestId: randomUUID(),
      AutoScalingGroupName: group.name,
      AutoScalingGroupARN: group.arn,
      ...details,
    });
    const subject = `Auto Scaling: ${SUBJECTS.get(event)} for group "${group.name}"`.slice(0, MAX_SUBJECT_LENGTH);
    sns.publish(TopicARN, { subject, message });
  }
}
