import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { ApiError, validationError } from '../../lib/api-error.ts';
import { arn } from '../../lib/regions.ts';
import type { ServiceContext } from '../common/context.ts';
import { Group, type GroupStorage } from './group.ts';
import type { GroupRecord } from './model.ts';

export type NewGroup = Pick<GroupRecord, 'name' | 'region' | 'owner' | 'settings'>;

/** The groups of every region. */
export class Groups extends EventEmitter<{ change: [group: Group] }> {
  private readonly storage: GroupStorage;
  private readonly groups: Set<Group>;

  constructor(private readonly context: ServiceContext) {
    super();
    this.storage = {
      records: context.store.collection('autoscaling.group'),
      members: context.store.collection('autoscaling.member'),
      onChange: (group) => this.emit('change', group),
    };
    this.groups = new Set(this.storage.records.all().map((record) => new Group(record, this.storage)));
  }

  list(region?: string): Group[] {
    return [...this.groups].filter(({ record }) => record.region === (region ?? record.region));
  }

  find(region: string, name: string): Group | undefined {
    return this.list(region).find(({ record }) => record.name === name);
  }

  get(region: string, name = ''): Group {
    const group = this.find(region, name);
    if (group) return group;
    throw validationError(`AutoScalingGroup name not found - AutoScalingGroup '${name}' not found`);
  }

  holding(region: string, instanceId = ''): Group {
    const group = this.list(region).find((each) => each.member(instanceId));
    if (group) return group;
    throw validationError(`Instance Id not found - No managed instance found for instance ID: ${instanceId}`);
  }

  create(details: NewGroup): Group {
    const { name, region } = details;
    if (this.find(region, name)) {
      const message = `AutoScalingGroup by this name already exists - A group with the name ${name} already exists`;
      throw new ApiError('AlreadyExists', message);
    }
    const record = {
      ...details,
      arn: autoScalingArn(this.context, region, 'autoScalingGroup', `autoScalingGroupName/${name}`),
      createdAt: Date.now(),
      tags: [],
      declaredTagKeys: [],
      notifications: [],
      suspended: {},
    };
    const group = new Group(record, this.storage);
    this.groups.add(group);
    group.update({});
    return group;
  }

  forget(group: Group): void {
    // Its name may be another group's by now.
    if (!this.groups.delete(group)) return;
    this.storage.records.delete(group.record.region, group.record.name);
  }
}

export function autoScalingArn(
  { accountId: account }: ServiceContext,
  region: string,
  kind: string,
  path: string,
  id: string = randomUUID(),
): string {
  return arn({ service: 'autoscaling', region, account, resource: `${kind}:${id}:${path}` });
}
