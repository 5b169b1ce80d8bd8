import type { Resource } from '../../../engine/contract.ts';
import { checkTags, mergeTags } from '../../ec2/tags.ts';
import type { Tag, TagMap } from '../tags.ts';
import { refuseSystemTags, toTagMap } from '../tags.ts';

export interface Tagged {
  Tags?: Tag[];
}

/** Returns the stack's tags, overridden by the resource's own, which are checked by EC2's rules. */
export function tagsOf(resource: Resource<unknown>, own: Tag[] | undefined): Tag[] {
  return mergeTags(resource.stackTags, checkTags(own));
}

/** Returns the same tags as `tagsOf`, by key, for a service that checks tags itself. */
export function tagMapOf({ stackTags, properties }: Pick<Resource<Tagged>, 'stackTags' | 'properties'>): TagMap {
  refuseSystemTags(properties.Tags, 'InvalidTag');
  return toTagMap([...stackTags, ...(properties.Tags ?? [])]);
}
