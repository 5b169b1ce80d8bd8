import * as sdk from '@aws-sdk/client-cloudwatch-logs';
import type { Call } from '../../../api/call.ts';
import { action, defineApi } from '../../../api/service-api.ts';
import { pageByKey } from '../../../api/wire/paging.ts';
import { ApiError } from '../../../lib/api-error.ts';
import { checkLimits } from '../../common/constraints.ts';
import type { TagMap } from '../../common/tags.ts';
import { INVALID, type LogGroup, type LogStream } from '../logs.ts';
import { groupAction, groupOf, type Named } from './common.ts';
import { eventActions } from './events.ts';

function page<T>(items: T[], keyOf: (item: T) => string, input: { limit?: number; nextToken?: string }) {
  checkLimits(INVALID, 'limit', input.limit, { min: 1, max: 50 });
  return pageByKey(items, keyOf, { token: input.nextToken, size: input.limit ?? 50, invalidToken: INVALID });
}

function describeLogGroups(input: sdk.DescribeLogGroupsRequest, call: Call): sdk.DescribeLogGroupsResponse {
  const { logGroupNamePrefix = '', logGroupNamePattern = '' } = input;
  const groups = call.services.logs
    .listGroups(call.region)
    .filter(({ name }) => name.startsWith(logGroupNamePrefix) && name.includes(logGroupNamePattern));
  const { items, token } = page(groups, ({ name }) => name, input);
  return {
    nextToken: token,
    logGroups: items.map(({ name, arn, createdAt, retentionDays }) => ({
      logGroupName: name,
      arn: `${arn}:*`,
      logGroupArn: arn,
      creationTime: createdAt,
      retentionInDays: retentionDays,
      metricFilterCount: 0,
      logGroupClass: 'STANDARD',
    })),
  };
}

function describeLogStreams(input: sdk.DescribeLogStreamsRequest, call: Call): sdk.DescribeLogStreamsResponse {
  const { logStreamNamePrefix = '', orderBy, descending } = input;
  if (orderBy === 'LastEventTime' && logStreamNamePrefix) {
    throw new ApiError(INVALID, 'Cannot order by LastEventTime with a logStreamNamePrefix.');
  }
  const group = groupOf(input, call);
  const timeOf = ({ lastEventAt = 0 }: LogStream): number => (orderBy === 'LastEventTime' ? lastEventAt : 0);
  const streams = call.services.logs
    .listStreams(group)
    .filter(({ name }) => name.startsWith(logStreamNamePrefix))
    .sort((a, b) => timeOf(a) - timeOf(b) || (a.name < b.name ? -1 : 1));
  const ordered = [...(descending ? streams.reverse() : streams).entries()];
  const { items, token } = page(ordered, ([index]) => String(index).padStart(6, '0'), input);
  return {
    nextToken: token,
    logStreams: items.map(([, stream]) => ({
      logStreamName: stream.name,
      arn: `${group.arn}:log-stream:${stream.name}`,
      creationTime: stream.createdAt,
      firstEventTimestamp: stream.firstEventAt,
      lastEventTimestamp: stream.lastEventAt,
      lastIngestionTime: stream.lastIngestedAt,
      storedBytes: 0,
    })),
  };
}

/** Makes the handler of an action that changes a group's settings. */
function changing<Input extends Named>(change: (input: Input, group: LogGroup) => Partial<LogGroup>) {
  return (input: Input, call: Call): void => {
    const group = groupOf(input, call);
    call.services.logs.saveGroup({ ...group, ...change(input, group) });
  };
}

const tag = changing(({ tags }: Named & { tags?: TagMap }, group) => ({ tags: { ...group.tags, ...tags } }));
const untag = changing(({ tags, tagKeys = tags }: Named & { tags?: string[]; tagKeys?: string[] }, group) => ({
  tags: Object.fromEntries(Object.entries(group.tags).filter(([key]) => !tagKeys?.includes(key))),
}));
const listTags = (input: Named, call: Call): { tags: TagMap } => ({ tags: groupOf(input, call).tags });

export const logsApi = defineApi({
  name: 'logs',
  protocol: 'json-1.1',
  version: '2014-03-28',
  actions: [
    groupAction(sdk.CreateLogGroup$, ({ logGroupName, tags = {} }: sdk.CreateLogGroupRequest, { region, services }) => {
      services.logs.createGroup(region, logGroupName!, { tags });
    }),
    groupAction(sdk.DeleteLogGroup$, (input, call) => call.services.logs.deleteGroup(groupOf(input, call))),
    action(sdk.DescribeLogGroups$, describeLogGroups, {
      resources: (_, { region, services }) => [`${services.logs.groupArn(region, '')}:log-stream:`],
    }),
    groupAction(
      sdk.PutRetentionPolicy$,
      changing(({ retentionInDays }: sdk.PutRetentionPolicyRequest) => ({ retentionDays: retentionInDays })),
    ),
    groupAction(
      sdk.DeleteRetentionPolicy$,
      changing(() => ({ retentionDays: undefined })),
    ),
    groupAction(sdk.TagResource$, tag),
    groupAction(sdk.TagLogGroup$, tag),
    groupAction(sdk.UntagResource$, untag),
    groupAction(sdk.UntagLogGroup$, untag),
    groupAction(sdk.ListTagsForResource$, listTags),
    groupAction(sdk.ListTagsLogGroup$, listTags),
    groupAction(sdk.CreateLogStream$, (input, call) =>
      call.services.logs.createStream(groupOf(input, call), input.logStreamName!),
    ),
    groupAction(sdk.DeleteLogStream$, (input, call) =>
      call.services.logs.deleteStream(groupOf(input, call), input.logStreamName!),
    ),
    groupAction(sdk.DescribeLogStreams$, describeLogStreams),
    ...eventActions,
  ],
});
