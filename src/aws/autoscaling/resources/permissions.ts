import { ApiError } from '../../../lib/api-error.ts';
import type { Needs, Permissions, PermissionsByType, Target } from '../../common/resources/permissions.ts';
import { profileIn, templateLaunch } from '../../ec2/resources/permission-targets.ts';
import { templateOf } from '../settings.ts';

type Group = Parameters<typeof templateOf>[0] & {
  AutoScalingGroupName?: string;
  LoadBalancerNames?: string[];
  TargetGroupARNs?: string[];
  MetricsCollection?: unknown[];
  NotificationConfigurations?: unknown[];
  LifecycleHookSpecificationList?: { RoleARN?: string }[];
  MinSize?: string;
  MaxSize?: string;
  DesiredCapacity?: string;
  VPCZoneIdentifier?: string[];
  HealthCheckType?: string;
};

const UPDATE = 'autoscaling:UpdateAutoScalingGroup';

/** Policies name a group by its name, with `*` for its id. */
function groupArn(needs: Needs<unknown>, name: string): string {
  return needs.arn('autoscaling', `autoScalingGroup:*:autoScalingGroupName/${name}`);
}

/** Auto Scaling checks that whoever names a launch template could launch from it. */
function useTemplate(needs: Needs<Group>): void {
  const property = needs.properties.LaunchTemplate ? 'LaunchTemplate' : 'MixedInstancesPolicy';
  if (!needs.properties[property] || !needs.changed(property)) return;
  const { data, template } = templateLaunch(needs, templateOf(needs.properties).reference);
  // The tags that the dry run carries are not known, so it is asked only of the template, which takes none.
  needs.add('ec2:RunInstances', template, { property });
  needs.passProfile(profileIn(data), 'ec2', property);
  const message = `You are not authorized to use launch template: ${template.arn.split('/').pop()}`;
  needs.amend(['ec2:RunInstances', 'iam:PassRole'], {
    refusal: new ApiError('AccessDenied', message, { status: 403 }),
  });
}

/** Adds what is set by calls of its own, on a create as on an update. */
function extras(needs: Needs<Group>, self: Target): void {
  useTemplate(needs);
  if (needs.added('MetricsCollection').length > 0)
    needs.add('autoscaling:EnableMetricsCollection', self, { property: 'MetricsCollection' });
  if (needs.added('NotificationConfigurations').length > 0)
    needs.add('autoscaling:PutNotificationConfiguration', self, { property: 'NotificationConfigurations' });
  for (const { RoleARN } of needs.added('LifecycleHookSpecificationList'))
    needs.passRole(RoleARN, 'autoscaling', 'LifecycleHookSpecificationList');
}

const group: Permissions<Group> = {
  create(needs) {
    const self = needs.own(groupArn(needs, needs.properties.AutoScalingGroupName || needs.resource.generateName(255)));
    needs.addTagged('autoscaling:CreateAutoScalingGroup', self);
    extras(needs, self);
    needs.poll('autoscaling:DescribeAutoScalingGroups');
  },
  update(needs) {
    const self = needs.own(groupArn(needs, needs.id));
    needs.addIfChanged(self, {
      LaunchConfigurationName: UPDATE,
      LaunchTemplate: UPDATE,
      MixedInstancesPolicy: UPDATE,
      MinSize: UPDATE,
      MaxSize: UPDATE,
      DesiredCapacity: UPDATE,
      VPCZoneIdentifier: UPDATE,
      HealthCheckType: UPDATE,
    });
    for (const [property, noun] of [
      ['LoadBalancerNames', 'LoadBalancers'],
      ['TargetGroupARNs', 'LoadBalancerTargetGroups'],
    ] as const) {
      if (needs.added(property).length > 0) needs.add(`autoscaling:Attach${noun}`, self, { property });
      if (needs.removed(property).length > 0) needs.add(`autoscaling:Detach${noun}`, self, { property });
    }
    needs.addTagging(self, 'autoscaling:CreateOrUpdateTags', 'autoscaling:DeleteTags');
    extras(needs, self);
  },
  delete: (needs) => needs.add('autoscaling:DeleteAutoScalingGroup', needs.own(groupArn(needs, needs.id))),
};

type Configuration = { LaunchConfigurationName?: string; IamInstanceProfile?: string; InstanceType?: string };

function configurationNamed(needs: Needs<unknown>, name: string): Target {
  return { arn: needs.arn('autoscaling', `launchConfiguration:*:launchConfigurationName/${name}`), tags: [] };
}

const launchConfiguration: Permissions<Configuration> = {
  create(needs) {
    const { LaunchConfigurationName, IamInstanceProfile, InstanceType } = needs.properties;
    const self = configurationNamed(needs, LaunchConfigurationName || needs.resource.generateName(255));
    needs.add('autoscaling:CreateLaunchConfiguration', self, { keys: { 'autoscaling:InstanceType': InstanceType } });
    needs.passProfile(IamInstanceProfile, undefined, 'IamInstanceProfile');
  },
  // Every change replaces a launch configuration.
  update() {},
  delete: (needs) => needs.add('autoscaling:DeleteLaunchConfiguration', configurationNamed(needs, needs.id)),
};

const onGroup =
  (action: string) =>
  (needs: Needs<{ AutoScalingGroupName: string }>): void =>
    needs.add(action, { arn: groupArn(needs, needs.properties.AutoScalingGroupName) });

function putHook(needs: Needs<{ AutoScalingGroupName: string; RoleARN?: string }>): void {
  onGroup('autoscaling:PutLifecycleHook')(needs);
  needs.passRole(needs.properties.RoleARN, 'autoscaling', 'RoleARN');
}

export const permissions: PermissionsByType = {
  'AWS::AutoScaling::AutoScalingGroup': group,
  'AWS::AutoScaling::LaunchConfiguration': launchConfiguration,
  'AWS::AutoScaling::LifecycleHook': {
    create: putHook,
    update: putHook,
    delete: onGroup('autoscaling:DeleteLifecycleHook'),
  },
  'AWS::AutoScaling::ScalingPolicy': {
    create: onGroup('autoscaling:PutScalingPolicy'),
    update: onGroup('autoscaling:PutScalingPolicy'),
    delete: onGroup('autoscaling:DeletePolicy'),
  },
};
