import type * as classic from '@aws-sdk/client-elastic-load-balancing';
import {
  AddTags$ as AddClassicTags$,
  DescribeTags$ as DescribeClassicTags$,
  RemoveTags$ as RemoveClassicTags$,
} from '@aws-sdk/client-elastic-load-balancing';
import type * as elb from '@aws-sdk/client-elastic-load-balancing-v2';
import { AddTags$, DescribeTags$, RemoveTags$ } from '@aws-sdk/client-elastic-load-balancing-v2';
import type { Call } from '../../../api/call.ts';
import { type Action, type ActionOptions, action } from '../../../api/service-api.ts';
import { ApiError, validationError } from '../../../lib/api-error.ts';
import { type Tag, type TagInput, withoutTags, withTags } from '../../common/tags.ts';
import type { Entity } from '../../ec2/model.ts';
import type { Table } from '../../ec2/table.ts';
import { TAG_ERRORS } from '../checks.ts';
import { type BalancingRegion, resourceOf } from '../region.ts';
import { regionOf } from './common.ts';

function tableOf({ balancers, targetGroups, listeners, rules }: BalancingRegion, id: string): Table<Entity> {
  const table = [targetGroups, listeners, rules].find(({ kind }) => resourceOf(id).startsWith(`${kind.prefix}/`));
  return table ?? balancers;
}

function tagsOf(call: Call, id: string): Tag[] {
  return tableOf(regionOf(call), id).get(id).tags;
}

/** Changes the tags of all these resources or, if one is refused, of none. */
function retag(call: Call, ids: string[], keys: (string | undefined)[], change: (tags: Tag[]) => Tag[]): void {
  if (keys.some((key) => key?.startsWith('aws:')))
    throw validationError("Tag keys cannot start with the reserved prefix 'aws:'");
  const changed = ids.map((id) => ({ id, tags: change(tagsOf(call, id)) }));
  for (const { id, tags } of changed) tableOf(regionOf(call), id).update(id, { tags });
}

function add(call: Call, ids: string[], added: TagInput[] = []): void {
  const keys = added.map(({ Key }) => Key);
  if (new Set(keys).size < keys.length)
    throw new ApiError('DuplicateTagKeys', 'A tag key was specified more than once');
  retag(call, ids, keys, (tags) => withTags(tags, added, TAG_ERRORS));
}

function remove(call: Call, ids: string[], keys: string[] = []): void {
  retag(call, ids, keys, (tags) => withoutTags(tags, keys));
}

function classicIds(call: Call, names: string[] = []): string[] {
  return names.map((name) => regionOf(call).classic(name).id);
}

const onArns: ActionOptions<{ ResourceArns: string[] | undefined }> = {
  resources: ({ ResourceArns = [] }) => ResourceArns,
};
const onNames: ActionOptions<{ LoadBalancerNames: string[] | undefined }> = {
  resources: ({ LoadBalancerNames = [] }, call) => LoadBalancerNames.map((name) => regionOf(call).classicArn(name)),
};

export const tagActions: Action[] = [
  action(AddTags$, ({ ResourceArns = [], Tags }: elb.AddTagsInput, call) => add(call, ResourceArns, Tags), onArns),
  action(
    RemoveTags$,
    ({ ResourceArns = [], TagKeys }: elb.RemoveTagsInput, call) => remove(call, ResourceArns, TagKeys),
    onArns,
  ),
  action(DescribeTags$, ({ ResourceArns = [] }: elb.DescribeTagsInput, call) => ({
    TagDescriptions: ResourceArns.map((ResourceArn) => ({ ResourceArn, Tags: tagsOf(call, ResourceArn) })),
  })),
];

export const classicTagActions: Action[] = [
  action(
    AddClassicTags$,
    ({ LoadBalancerNames, Tags }: classic.AddTagsInput, call) => add(call, classicIds(call, LoadBalancerNames), Tags),
    onNames,
  ),
  action(
    RemoveClassicTags$,
    ({ LoadBalancerNames, Tags = [] }: classic.RemoveTagsInput, call) =>
      remove(
        call,
        classicIds(call, LoadBalancerNames),
        Tags.map(({ Key = '' }) => Key),
      ),
    onNames,
  ),
  action(DescribeClassicTags$, ({ LoadBalancerNames = [] }: classic.DescribeTagsInput, call) => ({
    TagDescriptions: LoadBalancerNames.map((name) => ({
      LoadBalancerName: name,
      Tags: regionOf(call).classic(name).tags,
    })),
  })),
];
