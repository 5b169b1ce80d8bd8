import { ApiError } from '../../lib/api-error.ts';
import { type ServiceContext, scaledMs } from '../common/context.ts';
import type { Ec2, Instance } from '../ec2/ec2.ts';
import { defaultVpc } from '../ec2/vpcs.ts';
import type { LoadBalancing } from '../load-balancing/load-balancing.ts';
import { Activities, atNow } from './activities.ts';
import { Balancers } from './balancers.ts';
import type { Group } from './group.ts';
import { Groups, type NewGroup } from './groups.ts';
import { type HookServices, Hooks } from './hooks.ts';
import { LaunchConfigurations } from './launch-configurations.ts';
import { LaunchSources } from './launch-sources.ts';
import { Members } from './members.ts';
import type { GroupSettings } from './model.ts';
import { Policies } from './policies.ts';
import { Reconciler } from './reconciler.ts';
import { Refreshes } from './refreshes.ts';
import { checkSettings, placesOf, withEc2Errors } from './settings.ts';

interface Dependencies extends HookServices {
  loadBalancing: LoadBalancing;
}

/** The Auto Scaling service: its stores, its reconciler, and the changes that involve several of them. */
export class AutoScaling {
  readonly activities: Activities;
  readonly configurations: LaunchConfigurations;
  readonly groups: Groups;
  readonly hooks: Hooks;
  readonly members: Members;
  readonly policies: Policies;
  readonly reconciler: Reconciler;
  readonly refreshes: Refreshes;
  readonly sources: LaunchSources;
  private readonly balancers: Balancers;
  private readonly ec2: Ec2;

  constructor(
    private readonly context: ServiceContext,
    services: Dependencies,
  ) {
    const { ec2, guestReports, loadBalancing, sns } = services;
    this.hooks = new Hooks(services);
    this.ec2 = ec2;
    this.activities = new Activities(context, sns);
    this.balancers = new Balancers(loadBalancing);
    this.groups = new Groups(context);
    this.policies = new Policies(context);
    this.configurations = new LaunchConfigurations(context, ec2, this.groups);
    this.sources = new LaunchSources(ec2, this.configurations);
    const { activities, balancers, groups, hooks, sources } = this;
    const parts = { context, ec2, guestReports, activities, balancers, groups, hooks, sources };
    this.members = new Members(parts);
    this.refreshes = new Refreshes({ ...parts, members: this.members });
    this.reconciler = new Reconciler({
      ...parts,
      members: this.members,
      refreshes: this.refreshes,
      forget: (group) => this.forget(group),
    });
  }

  /** Stops background work. Guests keep running, and unfinished work resumes at the next start. */
  close(): void {
    this.reconciler.close();
    this.members.close();
  }

  /** Checks a group's settings, and returns them as the group would store them. */
  check(group: NewGroup): GroupSettings {
    const region = this.ec2.region(group.region);
    const settings = checkSettings(region, group.settings);
    const subnetId = placesOf(region, settings)[0]?.subnetId;
    this.balancers.check(
      group,
      subnetId ? region.subnets.get(subnetId).vpcId : withEc2Errors(() => defaultVpc(region)).id,
    );
    if (settings.LaunchConfigurationName) this.configurations.get(group.region, settings.LaunchConfigurationName);
    else {
      withEc2Errors(() => this.dryRun({ ...group, settings }), 'You must use a valid fully-formed launch template. ');
      this.sources.checkCompatible(group);
    }
    return settings;
  }

  /** Returns an instance such as the group would launch, and stores nothing. */
  dryRun(group: NewGroup): Instance {
    const [place = { zone: '' }] = placesOf(this.ec2.region(group.region), group.settings);
    return this.ec2.dryRun(group.region, this.sources.request(group, place));
  }

  /** Stores settings that have been checked. `requester` is who wants them, in the words of an activity's cause. */
  configure(
    group: Group,
    changes: Partial<GroupSettings>,
    requester = 'a user request update of AutoScalingGroup',
  ): void {
    const settings = { ...group.record.settings, ...changes };
    const [from, to] = [group.record.settings.DesiredCapacity, settings.DesiredCapacity];
    const resizing = `${atNow()} ${requester} changed the desired capacity from ${from} to ${to}.`;
    group.failure = undefined;
    group.update({ settings, ...(from !== to && { resizing }) });
  }

  /** Changes the capacity for a policy or a user's request, and starts a cooldown. */
  scale(
    group: Group,
    DesiredCapacity: number,
    request: { requester: string; honorCooldown?: boolean; cooldown?: number },
  ): void {
    const { coolsDownAt = 0, settings } = group.record;
    const { requester, honorCooldown, cooldown = settings.DefaultCooldown } = request;
    if (honorCooldown && Date.now() < coolsDownAt) {
      throw new ApiError('ScalingActivityInProgress', 'Scaling activity is in progress or the group is in cooldown.');
    }
    if (DesiredCapacity === settings.DesiredCapacity) return;
    this.configure(group, { DesiredCapacity }, requester);
    group.update({ coolsDownAt: Date.now() + scaledMs(this.context, cooldown) });
  }

  /** Deletes the records of a group that has no instances left. */
  forget(group: Group): void {
    this.activities.clear(group);
    this.policies.clear(group);
    this.groups.forget(group);
  }
}
