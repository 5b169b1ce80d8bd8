import type { Tag } from '../common/tags.ts';
import { checkTags, mergeTags } from '../ec2/tags.ts';
import type { GroupTag } from './model.ts';
import { withEc2Errors } from './settings.ts';

/** Checks tags that a user wrote, by the rules of the instances that they may go to. */
export function checkGroupTags(tags: Partial<GroupTag>[] = []): GroupTag[] {
  const checked = withEc2Errors(() => checkTags(tags));
  return checked.map((tag, index) => ({ ...tag, PropagateAtLaunch: tags[index]?.PropagateAtLaunch ?? false }));
}

export function mergeGroupTags(...lists: GroupTag[][]): GroupTag[] {
  return withEc2Errors(() => mergeTags(...lists));
}

export function propagated(tags: GroupTag[]): Tag[] {
  return tags.filter(({ PropagateAtLaunch }) => PropagateAtLaunch).map(({ Key, Value }) => ({ Key, Value }));
}
