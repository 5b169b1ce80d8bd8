import { ApiError } from '../../protocol/api-error.ts';
import { type ServiceContext, scaledMs } from '../context.ts';
import type { Ec2, Instance } from '../ec2/ec2.ts';
import { defaultVpc } from '../ec2/vpcs.ts';
import type { GuestReports } from '../guest-reports.ts';
import type { LoadBalancing } from '../load-balancing/load-balancing.ts';
import type { Sns } from '../sns/sns.ts';
import { Activities, atNow } from './activities.ts';
import { Balancers } from './balancers.ts';
import { askingEc2 } from './errors.ts';
import type { Group } from './group.ts';
import { Groups, type NewGroup } from './groups.ts';
import { LaunchConfigurations } from './launch-configurations.ts';
import { LaunchSources } from './launch-sources.ts';
import { Members } from './members.ts';
import type { GroupSettings } from './model.ts';
import { Policies } from './policies.ts';
import { Reconciler } from './reconciler.ts';
import { checkSettings, placesOf } from './settings.ts';

interface Dependencies {
  ec2: Ec2;
  guestReports: GuestReports;
  loadBalancing: LoadBalancing;
  sns: Sns;
}

export class AutoScaling {
  readonly activities: Activities;
  readonly configurations: LaunchConfigurations;
  readonly groups: Groups;
  readonly members: Members;
  readonly policies: Policies;
  readonly reconciler: Reconciler;
  readonly sources: LaunchSources;
  private readonly balancers: Balancers;
  private readonly ec2: Ec2;

  constructor(
    private readonly context: ServiceContext,
    { ec2, guestReports, loadBalancing, sns }: Dependencies,
  ) {
    this.ec2 = ec2;
    this.activities = new Activities(context, sns);
    this.balancers = new Balancers(loadBalancing);
    this.groups = new Groups(context);
    this.policies = new Policies(context);
    this.configurations = new LaunchConfigurations(context, ec2, this.groups);
    this.sources = new LaunchSources(ec2, this.configurations);
    const { activities, balancers, groups, sources } = this;
    const parts = { context, ec2, guestReports, activities, balancers, groups, sources };
    this.members = new Members(parts);
    this.reconciler = new Reconciler({ ...parts, members: this.members });
  }

  /** Guests keep running, and what was under way goes on at the next start. */
  close(): void {
    this.reconciler.close();
    this.members.close();
  }

  /** Gives the settings as a group would hold them. */
  check(group: NewGroup): GroupSettings {
    const region = this.ec2.region(group.region);
    const settings = checkSettings(region, group.settings);
    const subnetId = placesOf(region, settings)[0]?.subnetId;
    this.balancers.check(group, subnetId ? region.subnets.get(subnetId).vpcId : askingEc2(() => defaultVpc(region)).id);
    if (settings.LaunchConfigurationName) this.configurations.get(group.region, settings.LaunchConfigurationName);
    else askingEc2(() => this.dryRun({ ...group, settings }), 'You must use a valid fully-formed launch template. ');
    return settings;
  }

  /** An instance such as the group would launch. */
  dryRun(group: NewGroup): Instance {
    const [place = { zone: '' }] = placesOf(this.ec2.region(group.region), group.settings);
    return this.ec2.dryRun(group.region, this.sources.request(group, place));
  }

  /** Stores settings that have been checked. `asker` is who wants them, in the words of an activity's cause. */
  configure(group: Group, changes: Partial<GroupSettings>, asker = 'a user request update of AutoScalingGroup'): void {
    const settings = { ...group.record.settings, ...changes };
    const [from, to] = [group.record.settings.DesiredCapacity, settings.DesiredCapacity];
    const resizing = `${atNow()} ${asker} changed the desired capacity from ${from} to ${to}.`;
    group.setback = undefined;
    group.update({ settings, ...(from !== to && { resizing }) });
  }

  /** A change of capacity by a policy or by hand, which starts a cooldown. */
  scale(
    group: Group,
    DesiredCapacity: number,
    request: { asker: string; honorCooldown?: boolean; cooldown?: number },
  ): void {
    const { coolsDownAt = 0, settings } = group.record;
    const { asker, honorCooldown, cooldown = settings.DefaultCooldown } = request;
    if (honorCooldown && Date.now() < coolsDownAt) {
      throw new ApiError('ScalingActivityInProgress', 'Scaling activity is in progress or the group is in cooldown.');
    }
    if (DesiredCapacity === settings.DesiredCapacity) return;
    this.configure(group, { DesiredCapacity }, asker);
    group.update({ coolsDownAt: Date.now() + scaledMs(this.context, cooldown) });
  }

  /** For a group that has no instance left. */
  forget(group: Group): void {
    this.activities.clear(group);
    this.policies.clear(group);
    this.groups.forget(group);
  }
}
