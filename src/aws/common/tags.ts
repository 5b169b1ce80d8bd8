import { ApiError } from '../../lib/api-error.ts';
import { checkLimits } from './constraints.ts';

export const MAX_TAGS = 50;
const TAG_CHARACTER = String.raw`[\p{L}\p{Z}\p{N}_.:/=+\-@]`;

export interface Tag {
  Key: string;
  Value: string;
}

export type TagMap = Record<string, string>;

/** A tag as the SDK types it, with both members optional. */
export type TagInput = { Key?: string | undefined; Value?: string | undefined };

/** A service's error codes for a malformed tag and for too many. */
export interface TagErrors {
  invalid: string;
  tooMany: string;
}

export function isSystemTag({ Key }: TagInput): boolean {
  return Key?.startsWith('aws:') ?? false;
}

/** Refuses keys that start with `aws:` among tags that a user wrote. */
export function refuseSystemTags(tags: TagInput[] | undefined, code: string): void {
  if (tags?.some(isSystemTag))
    throw new ApiError(code, 'aws: prefixed tag key names are not allowed for external use.');
}

/** Says whether there are more tags than the limit. AWS's own tags do not count. */
export function exceedsTagLimit(tags: Tag[], limit = MAX_TAGS): boolean {
  return tags.filter((tag) => !isSystemTag(tag)).length > limit;
}

export function toTagMap(tags: TagInput[] = []): TagMap {
  return Object.fromEntries(tags.map(({ Key = '', Value = '' }) => [Key, Value]));
}

export function toTagList(tags: TagMap = {}): Tag[] {
  return Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
}

/** Checks `added`, and returns `tags` with those added or overwritten. */
export function withTags(tags: Tag[], added: TagInput[] | undefined, errors: TagErrors): Tag[] {
  const merged = new Map(tags.map((tag) => [tag.Key, tag]));
  for (const [index, { Key = '', Value = '' }] of (added ?? []).entries()) {
    const member = `tags.${index + 1}.member`;
    // CloudFormation's own tags are taken as they are: a stack of 500 parameters has 1,500 of them.
    if (!Key.startsWith('aws:cloudformation:')) {
      refuseSystemTags([{ Key }], errors.invalid);
      checkLimits(errors.invalid, `${member}.key`, Key, { min: 1, max: 128, pattern: `${TAG_CHARACTER}+` });
      checkLimits(errors.invalid, `${member}.value`, Value, { max: 256, pattern: `${TAG_CHARACTER}*` });
    }
    merged.set(Key, { Key, Value });
  }
  const result = [...merged.values()];
  if (exceedsTagLimit(result)) {
    throw new ApiError(errors.tooMany, 'The number of tags has reached the maximum limit.');
  }
  return result;
}

export function withoutTags(tags: Tag[], keys: string[] | undefined): Tag[] {
  return tags.filter((tag) => !keys?.includes(tag.Key));
}

/** Returns the condition keys of a request that sets these tags. A tag without a value is one that it removes. */
export function requestTagKeys(tags: TagInput[]): Record<string, string | string[] | undefined> {
  return {
    ...Object.fromEntries(tags.map(({ Key, Value }) => [`aws:RequestTag/${Key}`, Value])),
    'aws:TagKeys': tags.flatMap((tag) => (isSystemTag(tag) ? [] : (tag.Key ?? []))),
  };
}

/** Converts tags to the condition keys of policies, under each prefix: `aws:ResourceTag/<key>`. */
export function tagConditionKeys(tags: Tag[] | undefined, ...prefixes: string[]): Record<string, string> {
  return Object.fromEntries(
    prefixes.flatMap((prefix) => (tags ?? []).map((tag) => [`${prefix}/${tag.Key}`, tag.Value])),
  );
}
