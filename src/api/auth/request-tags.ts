import type { TagInput } from '../../aws/common/tags.ts';
import { arn } from '../../lib/regions.ts';
import type { Call } from '../call.ts';
import type { Permission } from './authorize.ts';

/** The members in which AWS's APIs take tags to set, or keys to remove. */
interface Tagging {
  Tags?: TagInput[] | Record<string, string>;
  tags?: Record<string, string>;
  TagSpecifications?: { ResourceType?: string; Tags?: TagInput[] }[];
  TagKeys?: string[];
}

/** A call that tags what it creates also needs the action that would tag it later. */
const TAGGING_ACTIONS = new Map([
  ['iam:CreateInstanceProfile', 'iam:TagInstanceProfile'],
  ['iam:CreatePolicy', 'iam:TagPolicy'],
  ['iam:CreateRole', 'iam:TagRole'],
  ['iam:CreateUser', 'iam:TagUser'],
  ['secretsmanager:CreateSecret', 'secretsmanager:TagResource'],
  ['sns:CreateTopic', 'sns:TagResource'],
  ['sqs:CreateQueue', 'sqs:TagQueue'],
  ['ssm:PutParameter', 'ssm:AddTagsToResource'],
]);

/** Lists the tags that a request sets and, without values, those that it removes. */
export function tagsIn(input: unknown): TagInput[] {
  const { tags, Tags = tags ?? [], TagSpecifications = [], TagKeys = [] } = input as Tagging;
  return [
    ...(Array.isArray(Tags) ? Tags : Object.entries(Tags).map(([Key, Value]) => ({ Key, Value }))),
    ...TagSpecifications.flatMap((specification) => specification.Tags ?? []),
    ...TagKeys.map((Key) => ({ Key })),
  ];
}

/** Returns the further permission that an action needs when it is given tags, if any. */
export function taggingOnCreate(
  action: string,
  input: unknown,
  [resource = '*']: string[],
  { region, services }: Call,
): Permission | undefined {
  const type = (input as Tagging).TagSpecifications?.[0]?.ResourceType;
  if (type !== undefined) {
    return {
      action: 'ec2:CreateTags',
      resource: arn({ service: 'ec2', region, account: services.context.accountId, resource: `${type}/*` }),
      context: { 'ec2:CreateAction': action.slice('ec2:'.length) },
    };
  }
  const tagging = TAGGING_ACTIONS.get(action);
  return tagging === undefined ? undefined : { action: tagging, resource };
}
