import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { EC2 } from '@aws-sdk/client-ec2';
import { ElasticLoadBalancing } from '@aws-sdk/client-elastic-load-balancing';
import { ElasticLoadBalancingV2 } from '@aws-sdk/client-elastic-load-balancing-v2';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { GroupStack } from '../../support/group-stack.ts';
import { classicBalancer, oneGroup, rolling, SIGNAL } from '../../support/group-templates.ts';
import { until } from '../../support/stacks.ts';
import { startStackyard } from '../../support/stackyard.ts';

let yard;
beforeAll(async () => {
  yard = await startStackyard('--no-boot', '--time-scale', '600');
});
afterAll(() => yard.dispose());

test('a classic load balancer has the instances of a group from when it is attached until it is not', async () => {
  const template = (script, LoadBalancerNames) =>
    oneGroup(`${script}\n${SIGNAL}`, {
      ...rolling(),
      properties: { LoadBalancerNames },
      others: { Front: classicBalancer('front') },
    });
  const registered = async () => {
    const { InstanceStates } = await new ElasticLoadBalancing(yard.settings()).describeInstanceHealth({
      LoadBalancerName: 'front',
    });
    return new Set(InstanceStates.map(({ InstanceId }) => InstanceId));
  };
  const stack = new GroupStack(yard, 'classic');
  await stack.create(template('true', []));
  const { ids: old } = await stack.steady(2);
  await stack.update(template('true', [{ Ref: 'Front' }]));
  await until(async () => expect(await registered()).toEqual(new Set(old)));

  await stack.update(template('date', [{ Ref: 'Front' }]));
  expect(await registered()).toEqual(new Set((await stack.steady(2, old)).ids));

  await stack.update(template('date', []));
  await until(async () => expect(await registered()).toEqual(new Set()));
});

test("a target group takes a group's instances only if it is for instances of the same VPC", async () => {
  const template = (settings) => {
    const VpcId = { Ref: 'Vpc' };
    const others = {
      Vpc: { Type: 'AWS::EC2::VPC', Properties: { CidrBlock: '10.0.0.0/16' } },
      Other: { Type: 'AWS::EC2::VPC', Properties: { CidrBlock: '10.0.0.0/16' } },
      Subnet: { Type: 'AWS::EC2::Subnet', Properties: { VpcId, CidrBlock: '10.0.0.0/24' } },
      Targets: {
        Type: 'AWS::ElasticLoadBalancingV2::TargetGroup',
        Properties: { VpcId, Protocol: 'HTTP', Port: 80, ...settings },
      },
    };
    const properties = {
      AvailabilityZones: undefined,
      VPCZoneIdentifier: [{ Ref: 'Subnet' }],
      TargetGroupARNs: [{ Ref: 'Targets' }],
    };
    return oneGroup('', { properties, others });
  };
  const [fits, addresses, elsewhere] = ['fits', 'addresses', 'elsewhere'].map((name) => new GroupStack(yard, name));
  await Promise.all([
    fits.create(template({})),
    addresses.create(template({ TargetType: 'ip' })),
    elsewhere.create(template({ VpcId: { Ref: 'Other' } })),
  ]);
  expect((await addresses.reasons()).at(-1)).toContain('has invalid target type');
  expect((await elsewhere.reasons()).at(-1)).toContain('Provided Target Groups may not be valid');

  const { ids, TargetGroupARNs } = await fits.steady(2);
  const health = await new ElasticLoadBalancingV2(yard.settings()).describeTargetHealth({
    TargetGroupArn: TargetGroupARNs[0],
  });
  expect(new Set(health.TargetHealthDescriptions.map(({ Target }) => Target.Id))).toEqual(new Set(ids));
});

test('a registration that was refused is tried again', async () => {
  const [scaling, ec2, balancing] = [AutoScaling, EC2, ElasticLoadBalancingV2].map(
    (Client) => new Client(yard.settings()),
  );
  const [{ VpcId }] = (await ec2.describeVpcs({ Filters: [{ Name: 'is-default', Values: ['true'] }] })).Vpcs;
  const Properties = { Name: 'retried', VpcId, Protocol: 'HTTP', Port: 80 };
  const stack = new GroupStack(yard, 'retried');
  const others = { Targets: { Type: 'AWS::ElasticLoadBalancingV2::TargetGroup', Properties } };
  await stack.create(oneGroup('', { others }));
  const { AutoScalingGroupName, ids } = await stack.steady(2);
  const [{ TargetGroupArn }] = (await balancing.describeTargetGroups({ Names: ['retried'] })).TargetGroups;
  const registered = async () =>
    (await balancing.describeTargetHealth({ TargetGroupArn })).TargetHealthDescriptions.map(({ Target }) => Target.Id);

  await scaling.suspendProcesses({ AutoScalingGroupName, ScalingProcesses: ['HealthCheck'] });
  await ec2.stopInstances({ InstanceIds: [ids[1]] });
  await stack.update(oneGroup('', { others, properties: { TargetGroupARNs: [{ Ref: 'Targets' }] } }));
  await until(async () => expect(await registered()).toEqual([ids[0]]));
  await until(() => ec2.startInstances({ InstanceIds: [ids[1]] }));
  await until(async () => expect(await registered()).toEqual(ids));
});
