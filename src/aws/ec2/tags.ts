import { ApiError, invalidValue } from '../../lib/api-error.ts';
import { isSystemTag, MAX_TAGS, type Tag } from '../common/tags.ts';
import { invalidParameter } from './errors.ts';
import type { Entity } from './model.ts';
import type { Region } from './region.ts';
import type { Table } from './table.ts';

export const GROUP_TAG = 'aws:autoscaling:groupName';

/** Says whether an Auto Scaling group launched this instance. */
export function isInGroup({ tags }: Entity): boolean {
  return tags.some(({ Key }) => Key === GROUP_TAG);
}

/** Checks tags that a user wrote. */
export function checkTags(tags: readonly Partial<Tag>[] = []): Tag[] {
  checkCount(tags);
  return tags.map(({ Key = '', Value = '' }) => {
    if (Key === '') throw invalidValue('Tag key cannot be null or empty');
    if (isSystemTag({ Key }))
      throw invalidParameter('key', Key, "Tag keys starting with 'aws:' are reserved for internal use");
    if (Key.length > 128) throw invalidValue('Tag key exceeds the maximum length of 128 characters');
    if (Value.length > 256) throw invalidValue('Tag value exceeds the maximum length of 256 characters');
    return { Key, Value };
  });
}

/** Merges lists of tags. If two tags have one key, the later wins. */
export function mergeTags<T extends Tag>(...lists: T[][]): T[] {
  const merged = [...new Map(lists.flat().map((tag) => [tag.Key, tag])).values()];
  checkCount(merged.filter((tag) => !isSystemTag(tag)));
  return merged;
}

/** Sets a template's tags in place of those it set before, and leaves the ones added through the API. */
export function declareTags<T extends Entity>(table: Table<T>, id: string, tags: Tag[]): T {
  const entity = table.get(id);
  const others = entity.tags.filter((tag) => !entity.declaredTagKeys?.includes(tag.Key));
  return table.put({ ...entity, tags: mergeTags(others, tags), declaredTagKeys: tags.map((tag) => tag.Key) });
}

/** Removes tags. A tag given without a value matches any value. Giving none removes all but AWS's own. */
export function withoutTags(tags: Tag[], unwanted: Partial<Tag>[] | undefined): Tag[] {
  const isUnwanted = (tag: Tag): boolean =>
    unwanted?.some(({ Key, Value = tag.Value }) => Key === tag.Key && Value === tag.Value) ?? true;
  return tags.filter((tag) => isSystemTag(tag) || !isUnwanted(tag));
}

/** Returns a resource's logical id if a template made it, and otherwise its name or id. */
export function logicalName(entity: Entity & { name?: string }): string {
  return entity.tags.find(({ Key }) => Key === 'aws:cloudformation:logical-id')?.Value ?? entity.name ?? entity.id;
}

export function logicalNameOf(region: Region, id: string): string {
  const entity = region.tableOf(id)?.find(id);
  return entity ? logicalName(entity) : id;
}

function checkCount(tags: readonly unknown[]): void {
  if (tags.length <= MAX_TAGS) return;
  throw new ApiError('TagLimitExceeded', 'The maximum number of Tags for a resource has been reached.');
}
