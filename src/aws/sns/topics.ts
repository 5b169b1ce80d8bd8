import { ApiError } from '../../lib/api-error.ts';
import { isJsonObject } from '../../lib/json.ts';
import { parseJsonObject } from '../../lib/json-text.ts';
import { arn, regionOfArn } from '../../lib/regions.ts';
import type { Collection } from '../../store/collection.ts';
import type { ServiceContext } from '../common/context.ts';
import { exceedsTagLimit, type TagMap, toTagList } from '../common/tags.ts';
import { invalidParameter, notFound } from './errors.ts';

const FIFO_ATTRIBUTE = /^(ContentBasedDeduplication|FifoThroughputScope|ArchivePolicy)$/;
const COMMON_ATTRIBUTE =
  /^(DisplayName|(Delivery|DataProtection)?Policy|KmsMasterKeyId|SignatureVersion|TracingConfig|MaximumMessageSize|\w+Feedback(RoleArn|SampleRate))$/;
const OWNER_ACTIONS = [
  'GetTopicAttributes',
  'SetTopicAttributes',
  'AddPermission',
  'RemovePermission',
  'DeleteTopic',
  'Subscribe',
  'ListSubscriptionsByTopic',
  'Publish',
];

export interface Topic {
  arn: string;
  name: string;
  region: string;
  /** Only the attributes that were set are stored. */
  attributes: Record<string, string>;
  tags: TagMap;
}

export function isFifoTopic(topic: Topic): boolean {
  return topic.attributes.FifoTopic === 'true';
}

/** Topics and their settings. */
export class Topics {
  private readonly topics: Collection<Topic>;

  constructor(private readonly context: ServiceContext) {
    this.topics = context.store.collection('sns.topics');
  }

  arnOf(region: string, name: string): string {
    return arn({ service: 'sns', region, account: this.context.accountId, resource: name });
  }

  find(topicArn: string): Topic | undefined {
    return this.topics.get(regionOfArn(topicArn), topicArn);
  }

  /** Returns a topic. If `region` is given, a topic of any other region is refused. */
  get(topicArn: string, region = regionOfArn(topicArn)): Topic {
    const { length } = topicArn.split(':');
    if (length < 6) throw invalidParameter(`TopicArn Reason: An ARN must have at least 6 elements, not ${length}`);
    if (region !== regionOfArn(topicArn)) throw invalidParameter('TopicArn');
    const topic = this.find(topicArn);
    if (!topic) throw notFound('Topic');
    return topic;
  }

  list(region: string, afterArn: string, limit: number): Topic[] {
    return this.topics.after(region, afterArn, limit);
  }

  /** Creates a topic, or returns the existing topic of that name if what is given matches it. */
  create(region: string, name: string, given: Record<string, string>, tags: TagMap): Topic {
    const { FifoTopic, ...settings } = given;
    const fifo = FifoTopic?.toLowerCase() === 'true';
    checkName(name, fifo);
    const existing = this.find(this.arnOf(region, name));
    if (existing) {
      const differs = (wanted: Record<string, string>, actual: Record<string, string>): boolean =>
        Object.entries(wanted).some(([key, value]) => (actual[key] ?? '') !== value);
      if (differs(settings, existing.attributes)) {
        throw invalidParameter('Attributes Reason: Topic already exists with different attributes');
      }
      if (differs(tags, existing.tags)) throw invalidParameter('Tags Reason: Topic already exists with different tags');
      return existing;
    }
    const attributes: Topic['attributes'] = fifo ? { FifoTopic: 'true', ContentBasedDeduplication: 'false' } : {};
    return this.setAttributes({ arn: this.arnOf(region, name), name, region, attributes, tags }, settings);
  }

  /** The empty string removes an attribute. */
  setAttributes(topic: Topic, changes: Record<string, string>): Topic {
    const attributes = { ...topic.attributes };
    for (const [name, value] of Object.entries(changes)) {
      checkAttribute(topic, name, value);
      if (value === '') delete attributes[name];
      else attributes[name] = value;
    }
    return this.save({ ...topic, attributes });
  }

  setTags(topic: Topic, tags: TagMap): Topic {
    return this.save({ ...topic, tags });
  }

  policyOf(topic: Topic): string {
    const statement = {
      Sid: '__default_statement_ID',
      Effect: 'Allow',
      Principal: { AWS: '*' },
      Action: OWNER_ACTIONS.map((action) => `SNS:${action}`),
      Resource: topic.arn,
      Condition: { StringEquals: { 'AWS:SourceOwner': this.context.accountId } },
    };
    return (
      topic.attributes.Policy ??
      JSON.stringify({ Version: '2008-10-17', Id: '__default_policy_ID', Statement: [statement] })
    );
  }

  /** Deletes only the topic's record. Use `Sns.deleteTopic`, which also deletes its subscriptions. */
  forget(topicArn: string): void {
    this.topics.delete(regionOfArn(topicArn), topicArn);
  }

  private save(topic: Topic): Topic {
    if (exceedsTagLimit(toTagList(topic.tags))) {
      throw new ApiError('TagLimitExceeded', 'Could not complete request: tag quota of per resource exceeded');
    }
    this.topics.put(topic.region, topic.arn, topic);
    return topic;
  }
}

function checkName(name: string, fifo: boolean): void {
  if (fifo && !/^[\w-]{1,251}\.fifo$/.test(name)) {
    throw invalidParameter(
      'Fifo Topic names must end with .fifo and must be made up of only uppercase and lowercase ASCII letters, numbers, underscores, and hyphens, and must be between 1 and 256 characters long.',
    );
  }
  if (!fifo && !/^[\w-]{1,256}$/.test(name)) throw invalidParameter('Topic Name');
}

function checkAttribute(topic: Topic, name: string, value: string): void {
  if (!COMMON_ATTRIBUTE.test(name) && !(isFifoTopic(topic) && FIFO_ATTRIBUTE.test(name))) {
    throw invalidParameter('AttributeName');
  }
  if (value === '') return;
  if (name.endsWith('Policy') && !parseJsonObject(value)) {
    throw invalidParameter(name === 'Policy' ? 'Policy Error: null' : `${name}: failed to parse JSON.`);
  }
  if (name === 'DisplayName' && value.length > 100) throw invalidParameter('DisplayName');
  if (name === 'Policy') checkPolicyActions(value);
}

/** Unlike a queue's or a bucket's, a topic's policy may not use `sns:*`. */
function checkPolicyActions(policy: string): void {
  const statements = [parseJsonObject(policy)?.Statement].flat();
  if (!statements.every(isJsonObject)) throw invalidParameter('Policy Error: null');
  const actions = statements.flatMap((statement) => statement.Action ?? []);
  if (actions.every((action) => typeof action === 'string' && /^(\*|sns:\w[\w*]*)$/i.test(action))) return;
  throw invalidParameter('Policy statement action out of service scope!');
}
