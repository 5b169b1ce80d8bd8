import { ApiError } from '../../../lib/api-error.ts';
import type { Instance } from '../../ec2/ec2.ts';
import type { Services } from '../../services.ts';
import type { Target } from './model.ts';

const BY_ID = /^instanceids$/i;

export function checkTargets(targets: Target[]): void {
  for (const { Key } of targets) {
    if (Key.startsWith('resource-groups:')) {
      throw new ApiError('InvalidTarget', 'Stackyard has no resource groups to target.', { member: ['Targets'] });
    }
    if (BY_ID.test(Key) || Key === 'tag-key' || Key.startsWith('tag:')) continue;
    throw new ApiError('InvalidTarget', `Unsupported target key ${Key}.`, {
      explanation: 'A key is InstanceIds, tag-key or tag:NAME.',
      member: ['Targets'],
    });
  }
}

export function matches({ id, tags }: Instance, { Key, Values }: Target): boolean {
  if (BY_ID.test(Key)) return Values.includes(id) || Values.includes('*');
  return tags.some((tag) =>
    Key === 'tag-key' ? Values.includes(tag.Key) : Key === `tag:${tag.Key}` && Values.includes(tag.Value),
  );
}

/** The instances that are up or on their way, and that match every target. */
export function targetedInstances({ ec2 }: Services, region: string, targets: Target[]): Instance[] {
  return ec2
    .region(region)
    .instances.list()
    .filter(({ state }) => state === 'running' || state === 'pending')
    .filter((instance) => targets.every((target) => matches(instance, target)));
}

/** The ids that targets name one by one. */
export function namedIds(targets: Target[]): string[] {
  return targets.flatMap(({ Key, Values }) => (BY_ID.test(Key) ? Values.filter((id) => id !== '*') : []));
}

/** Whether targets stand for whichever instances happen to be managed. */
export function isWildcard(targets: Target[]): boolean {
  return targets.every(({ Key, Values }) => BY_ID.test(Key) && Values.includes('*'));
}
