import { ApiError, invalidValue } from '../../lib/api-error.ts';
import { arn, urlSuffixOf } from '../../lib/regions.ts';
import type { Collection } from '../../store/collection.ts';
import type { ServiceContext } from '../common/context.ts';
import { exceedsTagLimit, type TagMap, toTagList } from '../common/tags.ts';
import { changeAttributes, defaultAttributes, type QueueAttributes, redriveOf } from './attributes.ts';
import { invalidParameter, queueDoesNotExist } from './errors.ts';

export interface Queue {
  arn: string;
  url: string;
  name: string;
  region: string;
  attributes: QueueAttributes;
  tags: TagMap;
  createdAt: number;
  modifiedAt: number;
}

export function queueUrl(region: string, accountId: string, name: string): string {
  return `https://sqs.${region}.${urlSuffixOf(region)}/${accountId}/${name}`;
}

export function isFifo(queue: Queue): boolean {
  return queue.attributes.FifoQueue === 'true';
}

/** Queues and their settings. */
export class Queues {
  private readonly queues: Collection<Queue>;

  constructor(private readonly context: ServiceContext) {
    this.queues = context.store.collection('sqs.queues');
  }

  find(region: string, name: string): Queue | undefined {
    return this.queues.get(region, name);
  }

  findByArn(queueArn: string): Queue | undefined {
    const [, , , region = '', , name = ''] = queueArn.split(':');
    const queue = this.find(region, name);
    return queue?.arn === queueArn ? queue : undefined;
  }

  /** As on AWS, the URL's host is not looked at, and a bare name will do. */
  findByUrl(region: string, url: string): Queue | undefined {
    const [name = '', account = this.context.accountId] = url.replace(/\/$/, '').split('/').reverse();
    return account === this.context.accountId ? this.find(region, name) : undefined;
  }

  getByUrl(region: string, url: string): Queue {
    const queue = this.findByUrl(region, url);
    if (!queue) throw queueDoesNotExist();
    return queue;
  }

  list(region: string): Queue[] {
    return this.queues.list(region).sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  arnOf(region: string, name: string): string {
    return arn({ service: 'sqs', region, account: this.context.accountId, resource: name });
  }

  /** Creates a queue, or returns the existing queue of that name if the given attributes match it. */
  create(region: string, name: string, given: QueueAttributes, tags: TagMap): Queue {
    const { FifoQueue, ...settings } = given;
    const fifo = FifoQueue?.toLowerCase() === 'true';
    checkName(name, fifo);
    const attributes = changeAttributes(defaultAttributes(fifo), settings);
    const existing = this.find(region, name);
    if (existing) {
      const differing = Object.keys(settings).find((key) => existing.attributes[key] !== attributes[key]);
      if (!differing) return existing;
      const message = `A queue already exists with the same name and a different value for attribute ${differing}`;
      throw new ApiError('QueueNameExists', message);
    }
    const url = queueUrl(region, this.context.accountId, name);
    const now = Date.now();
    const queue = {
      arn: this.arnOf(region, name),
      url,
      name,
      region,
      attributes,
      tags,
      createdAt: now,
      modifiedAt: now,
    };
    this.checkRedrive(queue);
    return this.save(queue);
  }

  setAttributes(queue: Queue, changes: QueueAttributes): Queue {
    const changed = { ...queue, attributes: changeAttributes(queue.attributes, changes), modifiedAt: Date.now() };
    if (changes.RedrivePolicy) this.checkRedrive(changed);
    return this.save(changed);
  }

  retag(queue: Queue, added: TagMap, removed: string[] = []): Queue {
    const kept = Object.entries(queue.tags).filter(([key]) => !removed.includes(key));
    return this.save({ ...queue, tags: { ...Object.fromEntries(kept), ...added } });
  }

  /** Deletes only the queue's record. Use `Sqs.deleteQueue`, which also deletes its messages. */
  forget(queue: Queue): void {
    this.queues.delete(queue.region, queue.name);
  }

  private checkRedrive(queue: Queue): void {
    const redrive = redriveOf(queue.attributes);
    if (!redrive) return;
    const target = this.findByArn(redrive.targetArn);
    if (target?.region === queue.region && isFifo(target) === isFifo(queue)) return;
    const reason =
      target?.region === queue.region
        ? 'Dead-letter queue must be same type of queue as the source.'
        : 'Dead letter target does not exist.';
    throw invalidParameter('RedrivePolicy', queue.attributes.RedrivePolicy ?? '', reason);
  }

  private save(queue: Queue): Queue {
    if (exceedsTagLimit(toTagList(queue.tags))) {
      throw invalidValue(`Too many tags added for queue ${queue.name}.`);
    }
    this.queues.put(queue.region, queue.name, queue);
    return queue;
  }
}

function checkName(name: string, fifo: boolean): void {
  if (fifo && !/^[\w-]{1,75}\.fifo$/.test(name)) {
    throw invalidValue(
      'The name of a FIFO queue can only include alphanumeric characters, hyphens, or underscores, must end with .fifo suffix and be 1 to 80 in length.',
    );
  }
  if (!fifo && !/^[\w-]{1,80}$/.test(name)) {
    throw invalidValue('Can only include alphanumeric characters, hyphens, or underscores. 1 to 80 in length');
  }
}
