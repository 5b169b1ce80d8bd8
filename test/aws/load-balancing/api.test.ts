import {
  DescribeSecurityGroupsCommand,
  EC2Client,
  StopInstancesCommand,
  TerminateInstancesCommand,
} from '@aws-sdk/client-ec2';
import { ElasticLoadBalancing } from '@aws-sdk/client-elastic-load-balancing';
import { ElasticLoadBalancingV2 } from '@aws-sdk/client-elastic-load-balancing-v2';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { STAND_IN } from '../../support/guest-templates.ts';
import { startStackyard } from '../../support/stackyard.ts';
import {
  balancer,
  classic,
  fixed,
  forward,
  listener,
  network,
  onPath,
  ref,
  rule,
  targetGroup,
  withOutputs,
} from './templates.ts';

let yard;
let ids;
let ec2;
let elb;
let elbv2;

const instance = (subnet) => ({ Type: 'AWS::EC2::Instance', Properties: { ImageId: STAND_IN, SubnetId: ref(subnet) } });
const resources = () => ({
  ...network(),
  One: instance('A'),
  Two: instance('B'),
  Web: balancer({ Name: 'web', Tags: [{ Key: 'team', Value: 'blue' }] }),
  Http: listener('Web', 80, forward('Servers')),
  Late: rule('Http', 20, [onPath('/late')], fixed('late')),
  Early: rule('Http', 3, [onPath('/early')], forward('Servers')),
  Servers: targetGroup(['One'], { Name: 'servers' }),
  Idle: targetGroup(['One']),
  // The two kinds have names of their own.
  Old: classic({ LoadBalancerName: 'web', Instances: [ref('One')] }),
});

beforeAll(async () => {
  yard = await startStackyard('--no-boot');
  const deployed = await yard.up(yard.write('site.json', withOutputs(resources())));
  expect(deployed.code, deployed.stderr).toBe(0);
  ids = deployed.outputs;
  ec2 = new EC2Client(yard.settings());
  elb = new ElasticLoadBalancing(yard.settings());
  elbv2 = new ElasticLoadBalancingV2(yard.settings());
});
afterAll(() => yard.dispose());

async function healthOf(group, Targets?) {
  const { TargetHealthDescriptions } = await elbv2.describeTargetHealth({ TargetGroupArn: ids[group], Targets });
  return TargetHealthDescriptions.map(
    ({ Target, TargetHealth }) => `${Target.Port} ${TargetHealth.Reason ?? TargetHealth.State}`,
  );
}

test('each API describes its own kind of balancer', async () => {
  expect((await elbv2.describeLoadBalancers({})).LoadBalancers).toMatchObject([
    {
      LoadBalancerArn: ids.Web,
      DNSName: ids.WebHost,
      Type: 'application',
      AvailabilityZones: [{ SubnetId: ids.A }, { SubnetId: ids.B }],
    },
  ]);
  expect((await elb.describeLoadBalancers({})).LoadBalancerDescriptions).toMatchObject([
    {
      DNSName: ids.OldHost,
      Instances: [{ InstanceId: ids.One }],
      ListenerDescriptions: [{ Listener: { Protocol: 'HTTP', LoadBalancerPort: 80, InstancePort: 8080 } }],
      HealthCheck: { Target: 'TCP:8080', HealthyThreshold: 10 },
      SourceSecurityGroup: { GroupName: 'default' },
    },
  ]);
  await expect(elb.describeLoadBalancers({ LoadBalancerNames: ['none'] })).rejects.toThrow('no ACTIVE Load Balancer');
  await expect(elbv2.describeLoadBalancers({ Names: ['none'] })).rejects.toMatchObject({
    name: 'LoadBalancerNotFoundException',
  });
  await expect(elbv2.describeListeners({ LoadBalancerArn: 'web' })).rejects.toThrow('not a valid load balancer ARN');
});

test('listeners, rules and target groups are described with their defaults, a page at a time', async () => {
  expect((await elbv2.describeListeners({ LoadBalancerArn: ids.Web })).Listeners).toMatchObject([
    { ListenerArn: ids.Http, DefaultActions: [{ ForwardConfig: { TargetGroups: [{ TargetGroupArn: ids.Servers }] } }] },
  ]);
  const first = await elbv2.describeRules({ ListenerArn: ids.Http, PageSize: 2 });
  const rest = await elbv2.describeRules({ ListenerArn: ids.Http, Marker: first.NextMarker });
  expect([first, rest].map(({ Rules }) => Rules.map(({ Priority }) => Priority))).toEqual([['3', '20'], ['default']]);
  expect(first.Rules[0].Conditions).toMatchObject([{ PathPatternConfig: { Values: ['/early'] } }]);
  expect((await elbv2.describeTargetGroups({ LoadBalancerArn: ids.Web })).TargetGroups).toMatchObject([
    { TargetGroupName: 'servers', LoadBalancerArns: [ids.Web], HealthCheckPath: '/', Matcher: { HttpCode: '200' } },
  ]);
});

test('the AWS CLI reads health and waits for it', async () => {
  const query = ['--query', 'InstanceStates[0].State', '--output', 'text'];
  expect((await yard.aws('elb', 'describe-instance-health', '--load-balancer-name', 'web', ...query)).stdout).toBe(
    'InService\n',
  );
  expect(await yard.aws('elbv2', 'wait', 'target-in-service', '--target-group-arn', ids.Servers)).toMatchObject({
    code: 0,
  });
});

test('an update keeps the tags and targets that were added through the API', async () => {
  const Tags = [{ Key: 'owner', Value: 'me' }];
  await elbv2.addTags({ ResourceArns: [ids.Web], Tags });
  await elb.addTags({ LoadBalancerNames: ['web'], Tags });
  await elbv2.registerTargets({ TargetGroupArn: ids.Servers, Targets: [{ Id: ids.Two, Port: 81 }] });
  const changed = {
    ...resources(),
    Web: balancer({ Name: 'web' }),
    Servers: targetGroup(['Two'], { Name: 'servers' }),
  };
  expect(await yard.up(yard.write('site.json', withOutputs(changed)))).toMatchObject({ code: 0, outputs: ids });
  const own = ({ TagDescriptions }) => TagDescriptions[0].Tags.filter(({ Key }) => !Key.startsWith('aws:'));
  expect(own(await elbv2.describeTags({ ResourceArns: [ids.Web] }))).toEqual(Tags);
  expect(await healthOf('Servers')).toEqual(['81 healthy', '8080 healthy']);
  await elb.removeTags({ LoadBalancerNames: ['web'], Tags: [{ Key: 'owner' }] });
  expect(own(await elb.describeTags({ LoadBalancerNames: ['web'] }))).toEqual([]);
});

test('health follows registration and the state of the instance', async () => {
  expect(await healthOf('Idle')).toEqual(['8080 Target.NotInUse']);
  expect(await healthOf('Servers', [{ Id: ids.One }])).toEqual(['8080 Target.NotRegistered']);
  const Instances = [{ InstanceId: ids.Two }];
  expect((await elb.registerInstancesWithLoadBalancer({ LoadBalancerName: 'web', Instances })).Instances).toHaveLength(
    2,
  );
  expect(
    (await elb.deregisterInstancesFromLoadBalancer({ LoadBalancerName: 'web', Instances })).Instances,
  ).toHaveLength(1);

  await ec2.send(new StopInstancesCommand({ InstanceIds: [ids.Two] }));
  expect(await healthOf('Servers')).toEqual(['81 Target.InvalidState', '8080 Target.InvalidState']);
  await expect(elbv2.registerTargets({ TargetGroupArn: ids.Idle, Targets: [{ Id: ids.Two }] })).rejects.toThrow(
    'not in a running state',
  );
  await ec2.send(new TerminateInstancesCommand({ InstanceIds: [ids.Two] }));
  await vi.waitFor(async () => expect(await healthOf('Servers')).toEqual([]), { timeout: 30_000 });
});

test('a classic balancer in the default VPC gets a shared group that opens its listeners', async () => {
  const Old = classic({ Subnets: undefined, AvailabilityZones: { 'Fn::GetAZs': '' } });
  const { outputs } = await yard.up(yard.write('plain.json', withOutputs({ Old })));
  const [{ SecurityGroups }] = (await elb.describeLoadBalancers({ LoadBalancerNames: [outputs.Old] }))
    .LoadBalancerDescriptions;
  expect(
    (await ec2.send(new DescribeSecurityGroupsCommand({ GroupIds: SecurityGroups }))).SecurityGroups,
  ).toMatchObject([
    {
      GroupName: expect.stringMatching(/^default_elb_/),
      IpPermissions: [{ FromPort: 80, IpRanges: [{ CidrIp: '0.0.0.0/0' }] }],
    },
  ]);
});

test('deletion protection holds until it is turned off, and then nothing is left', async () => {
  const protect = (Value) =>
    elbv2.modifyLoadBalancerAttributes({
      LoadBalancerArn: ids.Web,
      Attributes: [{ Key: 'deletion_protection.enabled', Value }],
    });
  await protect('true');
  expect(await yard.cli(['down', 'site'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('deletion protection'),
  });
  await protect('false');
  expect(await yard.cli(['down', 'site'])).toMatchObject({ code: 0 });
  expect((await elbv2.describeLoadBalancers({})).LoadBalancers).toEqual([]);
  expect((await elbv2.describeTargetGroups({})).TargetGroups).toEqual([]);
});
