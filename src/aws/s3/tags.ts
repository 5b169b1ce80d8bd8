import { ApiError } from '../../lib/api-error.ts';
import { exceedsTagLimit, MAX_TAGS, type Tag } from '../common/tags.ts';

const TAG_TEXT = /^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$/u;

export function checkTags(tags: Tag[], owner: 'Bucket' | 'Object'): void {
  const limit = owner === 'Bucket' ? MAX_TAGS : 10;
  if (exceedsTagLimit(tags, limit)) {
    const subject = owner === 'Bucket' ? 'Bucket tag count' : 'Object tags';
    throw new ApiError('BadRequest', `${subject} cannot be greater than ${limit}`);
  }
  if (new Set(tags.map((tag) => tag.Key)).size < tags.length) {
    throw new ApiError('InvalidTag', 'Cannot provide multiple Tags with the same key');
  }
  for (const { Key, Value } of tags) {
    if (Key === '' || Key.length > 128 || !TAG_TEXT.test(Key)) {
      throw new ApiError('InvalidTag', 'The TagKey you have provided is invalid');
    }
    if (Value.length > 256 || !TAG_TEXT.test(Value)) {
      throw new ApiError('InvalidTag', 'The TagValue you have provided is invalid');
    }
  }
}
