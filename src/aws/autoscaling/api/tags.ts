import type * as Sdk from '@aws-sdk/client-auto-scaling';
import { CreateOrUpdateTags$, DeleteTags$, DescribeTags$ } from '@aws-sdk/client-auto-scaling';
import type { Call } from '../../../api/call.ts';
import { type Action, action } from '../../../api/service-api.ts';
import { validationError } from '../../../lib/api-error.ts';
import type { Group } from '../group.ts';
import type { GroupTag } from '../model.ts';
import { checkGroupTags, mergeGroupTags } from '../tags.ts';
import { groupNamed, isAmong, onGroups, page } from './common.ts';
import { tagShapes } from './shapes.ts';

const FILTERS = new Map<string, keyof Sdk.TagDescription>([
  ['auto-scaling-group', 'ResourceId'],
  ['key', 'Key'],
  ['value', 'Value'],
  ['propagate-at-launch', 'PropagateAtLaunch'],
]);

function groupsOf({ Tags = [] }: Sdk.DeleteTagsType, call: Call): Group[] {
  return [...new Set(Tags.map(({ ResourceId }) => groupNamed({ AutoScalingGroupName: ResourceId }, call)))];
}

/** Changes the tags of all the groups that a request names, or of none. Their instances keep the tags they have. */
function tagAction(
  schema: Action['schema'],
  change: (held: GroupTag[], given: GroupTag[]) => GroupTag[],
): Action<Sdk.DeleteTagsType> {
  const handle = (input: Sdk.DeleteTagsType, call: Call): void => {
    const changes = groupsOf(input, call).map((group) => {
      const given = checkGroupTags(input.Tags?.filter(({ ResourceId }) => ResourceId === group.record.name));
      return { group, tags: change(group.record.tags, given) };
    });
    for (const { group, tags } of changes) group.update({ tags });
  };
  return action(schema, handle, onGroups(groupsOf));
}

export const tagActions = [
  tagAction(CreateOrUpdateTags$, mergeGroupTags),
  tagAction(DeleteTags$, (held, given) => held.filter((tag) => !given.some(({ Key }) => Key === tag.Key))),

  action<Sdk.DescribeTagsType, Sdk.TagsType>(DescribeTags$, (input, { services, region }) => {
    let found = services.autoScaling.groups.list(region).flatMap(tagShapes);
    for (const { Name = '', Values } of input.Filters ?? []) {
      const member = FILTERS.get(Name.toLowerCase());
      if (!member)
        throw validationError(
          `Filter type ${Name} is not correct. Allowed Filter types are: ${[...FILTERS.keys()].join(' ')}`,
        );
      found = found.filter((tag) => isAmong(Values, String(tag[member])));
    }
    const { items, NextToken } = page(found, ({ ResourceId, Key }) => `${ResourceId} ${Key}`, input);
    return { Tags: items, NextToken };
  }),
];
