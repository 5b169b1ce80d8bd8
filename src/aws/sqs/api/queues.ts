import type * as sqs from '@aws-sdk/client-sqs';
import {
  CreateQueue$,
  DeleteQueue$,
  GetQueueAttributes$,
  GetQueueUrl$,
  ListQueues$,
  ListQueueTags$,
  PurgeQueue$,
  SetQueueAttributes$,
  TagQueue$,
  UntagQueue$,
} from '@aws-sdk/client-sqs';
import type { Call } from '../../../api/call.ts';
import { type Action, type ActionOptions, action } from '../../../api/service-api.ts';
import { takePage } from '../../../api/wire/paging.ts';
import { SETTABLE_ATTRIBUTES, unknownAttribute } from '../attributes.ts';
import { checkRange } from '../errors.ts';
import type { Queue } from '../queues.ts';
import { queueAction } from './queue-action.ts';

const MAX_LISTED = 1000;

const byName: ActionOptions<{ QueueName: string | undefined }> = {
  resources: ({ QueueName = '' }, { services, region }) => [services.sqs.queues.arnOf(region, QueueName)],
};

function getAttributes(
  queue: Queue,
  { AttributeNames = [] }: sqs.GetQueueAttributesRequest,
  { services }: Call,
): sqs.GetQueueAttributesResult {
  const { visible, inFlight, delayed } = services.sqs.counts(queue);
  const attributes = {
    QueueArn: queue.arn,
    ApproximateNumberOfMessages: String(visible),
    ApproximateNumberOfMessagesNotVisible: String(inFlight),
    ApproximateNumberOfMessagesDelayed: String(delayed),
    CreatedTimestamp: String(Math.floor(queue.createdAt / 1000)),
    LastModifiedTimestamp: String(Math.floor(queue.modifiedAt / 1000)),
    ...queue.attributes,
  };
  const wanted: string[] = AttributeNames;
  const unknown = wanted.find((name) => !['All', ...SETTABLE_ATTRIBUTES, ...Object.keys(attributes)].includes(name));
  if (unknown !== undefined) throw unknownAttribute(unknown);
  const chosen = Object.entries(attributes).filter(([name]) => wanted.includes('All') || wanted.includes(name));
  return chosen.length > 0 ? { Attributes: Object.fromEntries(chosen) } : {};
}

function listQueues(input: sqs.ListQueuesRequest, { services, region }: Call): sqs.ListQueuesResult {
  const { QueueNamePrefix = '', MaxResults, NextToken = '' } = input;
  checkRange('MaxResults', MaxResults, 1, MAX_LISTED);
  const matching = services.sqs.queues
    .list(region)
    .filter(({ name }) => name.startsWith(QueueNamePrefix) && name > NextToken);
  const { items: page, last } = takePage(matching, MaxResults ?? MAX_LISTED);
  return {
    QueueUrls: page.length > 0 ? page.map((queue) => queue.url) : undefined,
    NextToken: MaxResults ? last?.name : undefined,
  };
}

export const queueActions: Action[] = [
  action<sqs.CreateQueueRequest, sqs.CreateQueueResult>(
    CreateQueue$,
    ({ QueueName = '', Attributes = {}, tags = {} }, { services, region }) => ({
      QueueUrl: services.sqs.queues.create(region, QueueName, Attributes, tags).url,
    }),
    byName,
  ),
  action<sqs.GetQueueUrlRequest, sqs.GetQueueUrlResult>(
    GetQueueUrl$,
    ({ QueueName, QueueOwnerAWSAccountId }, { services, region }) => {
      const path = `${QueueOwnerAWSAccountId ?? services.context.accountId}/${QueueName}`;
      return { QueueUrl: services.sqs.queues.getByUrl(region, path).url };
    },
    byName,
  ),
  action(ListQueues$, listQueues, {
    resources: (_input, { services, region }) => [services.sqs.queues.arnOf(region, '')],
  }),
  queueAction(GetQueueAttributes$, getAttributes),
  queueAction(SetQueueAttributes$, (queue, { Attributes = {} }: sqs.SetQueueAttributesRequest, { services }) => {
    services.sqs.queues.setAttributes(queue, Attributes);
  }),
  queueAction(DeleteQueue$, (queue, _input, { services }) => services.sqs.deleteQueue(queue)),
  queueAction(PurgeQueue$, (queue, _input, { services }) => services.sqs.purge(queue)),
  queueAction(
    ListQueueTags$,
    ({ tags }): sqs.ListQueueTagsResult => (Object.keys(tags).length > 0 ? { Tags: tags } : {}),
  ),
  queueAction(TagQueue$, (queue, { Tags = {} }: sqs.TagQueueRequest, { services }) => {
    services.sqs.queues.retag(queue, Tags);
  }),
  queueAction(UntagQueue$, (queue, { TagKeys }: sqs.UntagQueueRequest, { services }) => {
    services.sqs.queues.retag(queue, {}, TagKeys);
  }),
];
