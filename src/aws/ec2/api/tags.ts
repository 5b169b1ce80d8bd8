import type * as Sdk from '@aws-sdk/client-ec2';
import { CreateTags$, DeleteTags$, DescribeTags$ } from '@aws-sdk/client-ec2';
import { ApiError } from '../../../lib/api-error.ts';
import type { Tag } from '../../common/tags.ts';
import type { Region } from '../region.ts';
import { checkTags, mergeTags, withoutTags } from '../tags.ts';
import { ec2Action } from './actions.ts';
import { select } from './filters.ts';

/** Changes the tags of all of these resources, or of none. */
function retag(region: Region, ids: string[], change: (tags: Tag[]) => Tag[]): void {
  const changes = ids.map((id) => {
    const table = region.tableOf(id);
    if (!table) throw new ApiError('InvalidID', `The ID '${id}' is not valid`);
    return { table, id, tags: change(table.get(id).tags) };
  });
  for (const { table, id, tags } of changes) table.update(id, { tags });
}

export const tagActions = [
  ec2Action<Sdk.CreateTagsRequest>(CreateTags$, ({ Resources = [], Tags }, region) =>
    retag(region, Resources, (tags) => mergeTags(tags, checkTags(Tags))),
  ),

  ec2Action<Sdk.DeleteTagsRequest>(DeleteTags$, ({ Resources = [], Tags }, region) =>
    retag(region, Resources, (tags) => withoutTags(tags, Tags)),
  ),

  ec2Action<Sdk.DescribeTagsRequest, Sdk.DescribeTagsResult>(DescribeTags$, (input, region) => {
    const entries = region.tables.flatMap((table) =>
      table.list().flatMap(({ id, tags }) => tags.map((tag) => ({ id, type: table.kind.type, tag, tags: [tag] }))),
    );
    const { page, NextToken } = select(entries, input, {
      key: ({ tag }) => tag.Key,
      value: ({ tag }) => tag.Value,
      'resource-id': ({ id }) => id,
      'resource-type': ({ type }) => type,
    });
    const Tags = page.map(({ id, type, tag }) => ({ ...tag, ResourceId: id, ResourceType: type as Sdk.ResourceType }));
    return { Tags, NextToken };
  }),
];
