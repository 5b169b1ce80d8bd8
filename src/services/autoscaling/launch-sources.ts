import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Ec2 } from '../ec2/ec2.ts';
import type { LaunchRequest } from '../ec2/launch.ts';
import { launchTemplateOf, sameContent, versionOf } from '../ec2/launch-templates.ts';
import type { Declaration } from '../ec2/model.ts';
import { GROUP_TAG } from '../ec2/tags.ts';
import type { Tag } from '../tags.ts';
import type { NewGroup } from './groups.ts';
import { type LaunchConfigurations, launchDataOf } from './launch-configurations.ts';
import type { LaunchSource } from './model.ts';
import { type Place, templateOf } from './settings.ts';

/** Turns a group's launch configuration or launch template into requests to EC2. */
export class LaunchSources {
  constructor(
    private readonly ec2: Ec2,
    private readonly configurations: LaunchConfigurations,
  ) {}

  /** What the group would launch now. */
  current({ region, settings }: NewGroup): LaunchSource {
    const { LaunchConfigurationName: configuration, VPCZoneIdentifier: subnets } = settings;
    if (configuration) return { configuration, subnets };
    const { reference, instanceType } = templateOf(settings);
    const template = launchTemplateOf(this.ec2.region(region), reference);
    const Version = String(versionOf(template, reference.Version).number);
    return {
      template: { LaunchTemplateId: template.id, LaunchTemplateName: template.name, Version },
      ...(instanceType && { instanceType }),
      subnets,
    };
  }

  request(group: NewGroup, { zone, subnetId }: Place, tags: Tag[] = []): LaunchRequest {
    const { configuration, template, instanceType } = this.current(group);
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

  declarationOf(region: string, { configuration = '', template }: LaunchSource): Declaration | undefined {
    if (template) return this.ec2.region(region).launchTemplates.get(template.LaunchTemplateId).declaration;
    return this.configurations.get(region, configuration).declaration;
  }

  /** Whether two sources differ in nothing but the number of a version, as they do once a template is rolled back. */
  areAlike(region: string, one: LaunchSource, other: LaunchSource): boolean {
    if (!one.template || !other.template) return isDeepStrictEqual(one, other);
    if (!isDeepStrictEqual({ ...one, template: { ...one.template, Version: other.template.Version } }, other))
      return false;
    const template = this.ec2.region(region).launchTemplates.get(one.template.LaunchTemplateId);
    return sameContent(versionOf(template, one.template.Version), versionOf(template, other.template.Version));
  }
}
