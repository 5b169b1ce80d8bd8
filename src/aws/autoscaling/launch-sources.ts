import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { ApiError } from '../../lib/api-error.ts';
import type { Tag } from '../common/tags.ts';
import type { Ec2 } from '../ec2/ec2.ts';
import type { LaunchRequest } from '../ec2/launch.ts';
import { launchTemplateOf, sameContent, versionOf } from '../ec2/launch-templates.ts';
import type { Declaration } from '../ec2/model.ts';
import { publicImageSystem } from '../ec2/public-images.ts';
import { GROUP_TAG } from '../ec2/tags.ts';
import type { NewGroup } from './groups.ts';
import { smallestType } from './instance-mix.ts';
import { type LaunchConfigurations, launchDataOf } from './launch-configurations.ts';
import type { LaunchSource, Member } from './model.ts';
import { type Place, placesOf, templateOf } from './settings.ts';

interface LaunchOption {
  source: LaunchSource;
  weight: number;
}

/** Turns a group's launch configuration or launch template into requests to EC2. */
export class LaunchSources {
  constructor(
    private readonly ec2: Ec2,
    private readonly configurations: LaunchConfigurations,
  ) {}

  /** Returns what the group would launch now as an On-Demand instance. */
  current(group: NewGroup): LaunchSource {
    return this.choose(group).source;
  }

  /**
   * Chooses the first override that can launch. Spot instances are spread over those of its weight, so `others` are
   * the Spot instances that the group has, for a Spot launch.
   */
  choose(group: NewGroup, others: Member[] = []): LaunchOption {
    const options = this.optionsOf(group);
    const canLaunch = ({ source }: LaunchOption): boolean => options.length === 1 || this.canLaunch(group, source);
    const first = options.find(canLaunch);
    if (!first) return options[0]!;
    const uses = ({ source }: LaunchOption): number =>
      others.filter((each) => isDeepStrictEqual(each.source, source)).length;
    const lessUsed = options.filter((option) => option.weight === first.weight && uses(option) < uses(first));
    return lessUsed.sort((a, b) => uses(a) - uses(b)).find(canLaunch) ?? first;
  }

  /** Says whether the group could launch from this source now or, with `orAlike`, from one with the same content. */
  isCurrent(group: NewGroup, source: LaunchSource, orAlike = false): boolean {
    return this.optionsOf(group).some((option) =>
      orAlike ? this.areAlike(group.region, source, option.source) : isDeepStrictEqual(source, option.source),
    );
  }

  request(group: NewGroup, { zone, subnetId }: Place, tags: Tag[] = [], source = this.current(group)): LaunchRequest {
    const { configuration, template, instanceType } = source;
    const request = { ...group.owner, token: randomUUID(), tags: [...tags, { Key: GROUP_TAG, Value: group.name }] };
    const Placement = { AvailabilityZone: zone };
    if (!template) {
      const { settings, declaration } = this.configurations.get(group.region, configuration ?? '');
      return { ...request, declaration, data: { ...launchDataOf(settings, subnetId), Placement } };
    }
    const { LaunchTemplateId, Version } = template;
    request.tags.push(
      { Key: 'aws:ec2launchtemplate:id', Value: LaunchTemplateId },
      { Key: 'aws:ec2launchtemplate:version', Value: Version },
    );
    const data = { InstanceType: instanceType, SubnetId: subnetId, Placement };
    return { ...request, launchTemplate: { LaunchTemplateId, Version }, data };
  }

  /** Refuses a launch template that EC2 can launch from and a group cannot. */
  checkCompatible({ region, settings }: NewGroup): void {
    const { reference } = templateOf(settings);
    const { data } = versionOf(launchTemplateOf(this.ec2.region(region), reference), reference.Version);
    const { MarketType, SpotOptions } = data.InstanceMarketOptions ?? {};
    const member = [settings.LaunchTemplate ? 'LaunchTemplate' : 'MixedInstancesPolicy'];
    const incompatible = (reason: string, explanation: string): ApiError =>
      new ApiError('InvalidQueryParameter', `Incompatible launch template: ${reason}`, { explanation, member });
    if (MarketType === 'spot' && settings.MixedInstancesPolicy) {
      throw incompatible(
        'You cannot use a launch template that is set to request Spot Instances (InstanceMarketOptions) when you configure an Auto Scaling group with a mixed instances policy. Add a different launch template to the group and try again.',
        "Leave out the launch template's InstanceMarketOptions, and ask for Spot in InstancesDistribution.",
      );
    }
    if (SpotOptions?.SpotInstanceType === 'persistent') {
      throw incompatible(
        "Auto Scaling only supports the 'one-time' Spot instance type with no duration.",
        "Leave out the launch template's SpotInstanceType. The group replaces an interrupted instance itself.",
      );
    }
  }

  declarationOf(region: string, { configuration = '', template }: LaunchSource): Declaration | undefined {
    if (template) return this.ec2.region(region).launchTemplates.get(template.LaunchTemplateId).declaration;
    return this.configurations.get(region, configuration).declaration;
  }

  /**
   * Says whether two sources differ in nothing but the number of a version, as they do once a template is rolled back.
   */
  private areAlike(region: string, one: LaunchSource, other: LaunchSource): boolean {
    if (!one.template || !other.template) return isDeepStrictEqual(one, other);
    if (!isDeepStrictEqual({ ...one, template: { ...one.template, Version: other.template.Version } }, other))
      return false;
    const template = this.ec2.region(region).launchTemplates.get(one.template.LaunchTemplateId);
    return sameContent(versionOf(template, one.template.Version), versionOf(template, other.template.Version));
  }

  private optionsOf({ region, settings }: NewGroup): LaunchOption[] {
    const { LaunchConfigurationName: configuration, VPCZoneIdentifier: subnets, DesiredCapacityType: unit } = settings;
    if (configuration) return [{ source: { configuration, subnets }, weight: 1 }];
    const { LaunchTemplateSpecification: shared, Overrides } = settings.MixedInstancesPolicy?.LaunchTemplate ?? {};
    return (Overrides?.length ? Overrides : [{}]).map((override) => {
      const reference = settings.LaunchTemplate ?? override.LaunchTemplateSpecification ?? shared ?? {};
      const template = launchTemplateOf(this.ec2.region(region), reference);
      const { number, data } = versionOf(template, reference.Version);
      const { InstanceRequirements: requirements } = override;
      const shape =
        requirements && smallestType(requirements, region, publicImageSystem(data.ImageId ?? '')?.architecture);
      const instanceType = override.InstanceType ?? shape?.type;
      const size = unit === 'vcpu' || unit === 'memory-mib' ? shape?.[unit] : undefined;
      return {
        source: {
          template: { LaunchTemplateId: template.id, LaunchTemplateName: template.name, Version: String(number) },
          ...(instanceType && { instanceType }),
          subnets,
        },
        weight: size ?? Math.max(1, Number(override.WeightedCapacity) || 1),
      };
    });
  }

  private canLaunch(group: NewGroup, source: LaunchSource): boolean {
    try {
      const [place = { zone: '' }] = placesOf(this.ec2.region(group.region), group.settings);
      this.ec2.dryRun(group.region, this.request(group, place, [], source));
      return true;
    } catch (error) {
      if (error instanceof ApiError) return false;
      throw error;
    }
  }
}
