import { ApiError } from '../../lib/api-error.ts';
import { grouped } from '../../lib/grouped.ts';
import { arn } from '../../lib/regions.ts';
import type { Collection } from '../../store/collection.ts';
import type { Masker } from '../../store/redactor.ts';
import { checkLimits } from '../common/constraints.ts';
import type { ServiceContext } from '../common/context.ts';
import type { TagMap } from '../common/tags.ts';
import { type LogEvent, LogEvents } from './log-events.ts';

export const INVALID = 'InvalidParameterException';
const RETENTION_DAYS = [
  1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653,
];
/** These are our limits. Past the second, the oldest stream makes room. */
const MOST = { groups: 10_000, streams: 10_000 };

export interface LogGroup {
  region: string;
  name: string;
  /** Without the `:*` that CloudFormation and DescribeLogGroups add. */
  arn: string;
  createdAt: number;
  retentionDays?: number;
  tags: TagMap;
}

export interface LogStream {
  region: string;
  group: string;
  name: string;
  createdAt: number;
  firstEventAt?: number;
  lastEventAt?: number;
  lastIngestedAt?: number;
  /** For a function's stream, the stacks whose secrets are masked in it. */
  stackIds?: string[];
}

const scopeOf = ({ region, name }: Pick<LogGroup, 'region' | 'name'>): string => `${region} ${name}`;

/** CloudWatch Logs: groups, their streams, and the events in them. */
export class Logs {
  readonly events: LogEvents;
  private readonly groups: Collection<LogGroup>;
  private readonly streams: Collection<LogStream>;
  private readonly streamCount: Collection<number>;

  constructor(private readonly context: ServiceContext) {
    this.events = new LogEvents(context.store);
    this.groups = context.store.collection('logs.groups');
    this.streams = context.store.collection('logs.streams');
    this.streamCount = context.store.collection('logs.stream-count');
  }

  groupArn(region: string, name: string): string {
    return arn({ service: 'logs', region, account: this.context.accountId, resource: `log-group:${name}` });
  }

  findGroup(region: string, name: string): LogGroup | undefined {
    return this.groups.get(region, name);
  }

  getGroup(region: string, name: string): LogGroup {
    const group = this.findGroup(region, name);
    if (!group) throw new ApiError('ResourceNotFoundException', 'The specified log group does not exist.');
    return group;
  }

  listGroups(region: string): LogGroup[] {
    return this.groups.list(region);
  }

  createGroup(
    region: string,
    name: string,
    settings: Partial<Pick<LogGroup, 'retentionDays' | 'tags'>> = {},
  ): LogGroup {
    checkLimits(INVALID, 'logGroupName', name, { min: 1, max: 512, pattern: String.raw`[\.\-_/#A-Za-z0-9]+` });
    if (this.findGroup(region, name)) throw alreadyExists('group');
    if (this.groups.count(region) >= MOST.groups) {
      throw new ApiError('LimitExceededException', `Stackyard keeps at most ${MOST.groups} log groups in a region.`);
    }
    const group = { region, name, arn: this.groupArn(region, name), createdAt: Date.now(), tags: {} };
    return this.saveGroup({ ...group, ...settings });
  }

  saveGroup(group: LogGroup): LogGroup {
    if (group.retentionDays !== undefined && !RETENTION_DAYS.includes(group.retentionDays)) {
      throw new ApiError(INVALID, `Invalid retention value. Valid values are: [${RETENTION_DAYS.join(', ')}]`);
    }
    this.groups.put(group.region, group.name, group);
    return group;
  }

  deleteGroup(group: LogGroup): void {
    this.events.delete(group);
    this.countStreams(-this.streams.count(scopeOf(group)));
    this.streams.clear(scopeOf(group));
    this.groups.delete(group.region, group.name);
  }

  findStream(group: LogGroup, name: string): LogStream | undefined {
    return this.streams.get(scopeOf(group), name);
  }

  getStream(group: LogGroup, name: string): LogStream {
    const stream = this.findStream(group, name);
    if (!stream) throw new ApiError('ResourceNotFoundException', 'The specified log stream does not exist.');
    return stream;
  }

  listStreams(group: LogGroup): LogStream[] {
    return this.streams.list(scopeOf(group));
  }

  createStream(group: LogGroup, name: string): void {
    checkLimits(INVALID, 'logStreamName', name, { min: 1, max: 512, pattern: '[^:*]*' });
    if (this.findStream(group, name)) throw alreadyExists('stream');
    this.streams.put(scopeOf(group), name, { region: group.region, group: group.name, name, createdAt: Date.now() });
    if (this.countStreams(1) <= MOST.streams) return;
    const [placed] = this.streams.oldestFirst();
    const oldest = placed![1];
    this.deleteStream(this.getGroup(oldest.region, oldest.group), oldest.name);
  }

  deleteStream(group: LogGroup, name: string): void {
    this.getStream(group, name);
    this.events.delete(group, name);
    this.streams.delete(scopeOf(group), name);
    this.countStreams(-1);
  }

  /** `events` are in the order of their times. */
  put(group: LogGroup, streamName: string, events: LogEvent[], stackIds: string[] = []): void {
    const stream = this.getStream(group, streamName);
    const [first, last] = [events[0], events.at(-1)];
    if (!first || !last) return;
    this.events.add(group, streamName, events);
    this.streams.put(scopeOf(group), streamName, {
      ...stream,
      firstEventAt: Math.min(stream.firstEventAt ?? Infinity, first.timestamp),
      lastEventAt: Math.max(stream.lastEventAt ?? 0, last.timestamp),
      lastIngestedAt: Date.now(),
      stackIds: [...new Set([...(stream.stackIds ?? []), ...stackIds])],
    });
  }

  eraseSecrets(stackId: string, mask: Masker): void {
    const streams = this.streams.all().filter(({ stackIds }) => stackIds?.includes(stackId));
    for (const [, own] of grouped(streams, ({ region, group }) => scopeOf({ region, name: group }))) {
      const names = new Set(own.map(({ name }) => name));
      const group = { region: own[0]!.region, name: own[0]!.group };
      this.events.rewrite(group, ({ stream, message }) => (names.has(stream) ? mask(message) : message));
    }
  }

  private countStreams(change: number): number {
    const count = (this.streamCount.get('', '') ?? 0) + change;
    if (count > 0) this.streamCount.put('', '', count);
    else this.streamCount.delete('', '');
    return count;
  }
}

function alreadyExists(kind: 'group' | 'stream'): ApiError {
  return new ApiError('ResourceAlreadyExistsException', `The specified log ${kind} already exists`);
}
