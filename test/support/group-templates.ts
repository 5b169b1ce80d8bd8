import { AutoScalingClient, DescribeAutoScalingGroupsCommand } from '@aws-sdk/client-auto-scaling';
import {
  CloudFormationClient,
  CreateStackCommand,
  paginateDescribeStackEvents,
  SignalResourceCommand,
  UpdateStackCommand,
} from '@aws-sdk/client-cloudformation';
import { expect, vi } from 'vitest';

export const SIGNAL = 'cfn-signal -e $? --stack ${AWS::StackName} --resource Group --region ${AWS::Region}';

export const awaitsSignals = (Count, Timeout = 'PT10M') => ({ CreationPolicy: { ResourceSignal: { Count, Timeout } } });

export const rolling = (settings = {}) => ({
  UpdatePolicy: { AutoScalingRollingUpdate: { WaitOnResourceSignals: true, PauseTime: 'PT10M', ...settings } },
});

/** A template with a group, `Group`, and the launch template or configuration, `Launch`, that holds `script`. */
export function oneGroup(
  script,
  { properties = {}, configuration = false, Metadata, others = {}, ...attributes } = {},
) {
  const data = {
    ImageId: 'ami-12345678',
    InstanceType: 't3.micro',
    UserData: { 'Fn::Base64': { 'Fn::Sub': `#!/bin/bash -e\n${script}\n` } },
  };
  const Launch = configuration
    ? { Type: 'AWS::AutoScaling::LaunchConfiguration', Metadata, Properties: data }
    : { Type: 'AWS::EC2::LaunchTemplate', Metadata, Properties: { LaunchTemplateData: data } };
  const source = configuration
    ? { LaunchConfigurationName: { Ref: 'Launch' } }
    : {
        LaunchTemplate: {
          LaunchTemplateId: { Ref: 'Launch' },
          Version: { 'Fn::GetAtt': 'Launch.LatestVersionNumber' },
        },
      };
  const Properties = {
    AvailabilityZones: ['us-east-1a', 'us-east-1b'],
    MinSize: 2,
    MaxSize: 6,
    ...source,
    ...properties,
  };
  return {
    Resources: { Launch, Group: { Type: 'AWS::AutoScaling::AutoScalingGroup', Properties, ...attributes }, ...others },
  };
}

/** A stack that has a group, driven through the SDK. */
export function groupStack(yard, StackName, logicalId = 'Group') {
  const formation = new CloudFormationClient(yard.settings());
  const scaling = new AutoScalingClient(yard.settings());
  const request = (template, more) => ({ StackName, TemplateBody: JSON.stringify(template, null, 2), ...more });
  const stack = {
    beginUpdate: (template) => formation.send(new UpdateStackCommand(request(template))),

    /** Both give the status that the stack ends in. */
    async create(template, more) {
      await formation.send(new CreateStackCommand(request(template, more)));
      return stack.status();
    },
    async update(template) {
      await stack.beginUpdate(template);
      return stack.status();
    },
    signal: (UniqueId, Status) =>
      formation.send(new SignalResourceCommand({ StackName, LogicalResourceId: logicalId, UniqueId, Status })),
    status: async () => (await yard.settled(StackName)).StackStatus,

    /** The reasons of the group's events since the stack's last operation began, oldest first. */
    async reasons() {
      const events = [];
      for await (const page of paginateDescribeStackEvents({ client: formation }, { StackName }))
        events.push(...page.StackEvents);
      return events
        .slice(
          0,
          events.findIndex((event) => event.ResourceStatusReason === 'User Initiated'),
        )
        .flatMap((event) => (event.LogicalResourceId === logicalId && event.ResourceStatusReason) || [])
        .reverse();
    },

    async groups() {
      const Filters = [
        { Name: 'tag:aws:cloudformation:stack-name', Values: [StackName] },
        { Name: 'tag:aws:cloudformation:logical-id', Values: [logicalId] },
      ];
      return (await scaling.send(new DescribeAutoScalingGroupsCommand({ Filters }))).AutoScalingGroups;
    },

    /** Waits until the group is `size` instances in service and none of `without`, and describes it. */
    steady: (size, without = []) =>
      vi.waitFor(
        async () => {
          const [group] = await stack.groups();
          expect(group.Instances.map((each) => each.LifecycleState)).toEqual(Array(size).fill('InService'));
          const ids = group.Instances.map((each) => each.InstanceId);
          expect(ids.filter((id) => without.includes(id))).toEqual([]);
          return { ...group, ids };
        },
        { timeout: 120_000, interval: 50 },
      ),
  };
  return stack;
}

export const classicBalancer = (LoadBalancerName) => ({
  Type: 'AWS::ElasticLoadBalancing::LoadBalancer',
  Properties: {
    LoadBalancerName,
    AvailabilityZones: ['us-east-1a', 'us-east-1b'],
    Listeners: [{ Protocol: 'HTTP', LoadBalancerPort: 80, InstancePort: 80 }],
    HealthCheck: { Target: 'TCP:80', Interval: 30, Timeout: 29, HealthyThreshold: 2, UnhealthyThreshold: 2 },
  },
});
