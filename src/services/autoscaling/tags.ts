import { checkTags, mergeTags } from '../ec2/tags.ts';
import type { Tag } from '../tags.ts';
import { askingEc2 } from './errors.ts';
import type { GroupTag } from './model.ts';

/** Checks tags that a user wrote, by the rules of the instances that they may go to. */
export function checkGroupTags(tags: Partial<GroupTag>[] = []): GroupTag[] {
  const checked = askingEc2(() => checkTags(tags));
  return checked.map((tag, index) => ({ ...tag, PropagateAtLaunch: tags[index]?.PropagateAtLaunch ?? false }));
}

export function mergeGroupTags(...lists: GroupTag[][]): GroupTag[] {
  return askingEc2(() => mergeTags(...lists));
}

export function propagated(tags: GroupTag[]): Tag[] {
  return tags.filter(({ PropagateAtLaunch }) => PropagateAtLaunch).map(({ Key, Value }) => ({ Key, Value }));
}
