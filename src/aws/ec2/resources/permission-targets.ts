import { arn } from '../../../lib/regions.ts';
import type { Needs, Target } from '../../common/resources/permissions.ts';
import { requestTagKeys, type Tag } from '../../common/tags.ts';
import { type LaunchData, overlay } from '../launch-data.ts';
import { type LaunchTemplateReference, launchTemplateOf, versionOf } from '../launch-templates.ts';

// These helpers name EC2's resources, and declare RunInstances, for the permissions that resource types need.

/** Names something in EC2 by its id. `type` is the word in its ARN. */
export function ec2Target(needs: Needs<unknown>, type: string, id = '*'): Target {
  const tags = needs.services.ec2.region(needs.region).tableOf(id)?.find(id)?.tags;
  return { arn: needs.arn('ec2', `${type}/${id}`), tags };
}

/** Names each of these that a property gives, by the word in its ARN. */
export function ec2Targets(needs: Needs<unknown>, ids: Record<string, string | string[] | undefined>): Target[] {
  return Object.entries(ids).flatMap(([type, some]) =>
    [some ?? []]
      .flat()
      .filter(Boolean)
      .map((id) => ec2Target(needs, type, id)),
  );
}

/** Adds a call that makes something with the resource's tags. */
export function createTagged(needs: Needs<unknown>, action: string, type: string, keys = {}): void {
  needs.addTagged(`ec2:${action}`, ec2Target(needs, type), 'ec2:CreateTags', { ...keys, 'ec2:CreateAction': action });
}

/** Returns the data of a launch from a template, with the template as a target. */
export function templateLaunch(
  needs: Needs<unknown>,
  reference: LaunchTemplateReference,
  own: LaunchData = {},
): { data: LaunchData; template: Target } {
  const template = launchTemplateOf(needs.services.ec2.region(needs.region), reference);
  return {
    data: overlay(versionOf(template, reference.Version).data, own),
    template: ec2Target(needs, 'launch-template', template.id),
  };
}

export function profileIn({ IamInstanceProfile: profile }: LaunchData): string | undefined {
  return profile?.Arn || profile?.Name;
}

/** Adds RunInstances, which is authorised once for each thing that it makes or uses. */
export function runInstances(
  needs: Needs<unknown>,
  data: LaunchData,
  template: Target | undefined,
  volumeTags: Tag[],
): void {
  const { ImageId, KeyName, NetworkInterfaces: interfaces = [], TagSpecifications = [] } = data;
  const tagKeys = (type: string, more: Tag[] = []): ReturnType<typeof requestTagKeys> =>
    requestTagKeys([
      ...TagSpecifications.flatMap((each) => (each.ResourceType === type ? (each.Tags ?? []) : [])),
      ...more,
    ]);
  const common = { 'ec2:Region': needs.region, 'ec2:LaunchTemplate': template?.arn };
  const { 'aws:TagKeys': _, ...templateTags } = tagKeys('instance');
  const tokens = data.MetadataOptions?.HttpTokens;
  createTagged(needs, 'RunInstances', 'instance', {
    ...common,
    ...templateTags,
    ...(data.InstanceType && { 'ec2:InstanceType': data.InstanceType }),
    ...(tokens && { 'ec2:MetadataHttpTokens': tokens }),
  });
  const run = (targets: Target | Target[], keys = {}): void =>
    needs.add('ec2:RunInstances', targets, { keys: { ...common, ...keys } });
  run(ec2Target(needs, 'volume'), tagKeys('volume', volumeTags));
  run(ec2Target(needs, 'network-interface', interfaces[0]?.NetworkInterfaceId), tagKeys('network-interface'));
  if (ImageId?.startsWith('ami-'))
    run({ arn: arn({ service: 'ec2', region: needs.region, resource: `image/${ImageId}` }) });
  run(
    ec2Targets(needs, {
      subnet: data.SubnetId || interfaces[0]?.SubnetId,
      'security-group': [...(data.SecurityGroupIds ?? []), ...interfaces.flatMap(({ Groups = [] }) => Groups)].filter(
        (id) => id.startsWith('sg-'),
      ),
      'key-pair': KeyName,
    }),
  );
  if (template) run(template);
}
