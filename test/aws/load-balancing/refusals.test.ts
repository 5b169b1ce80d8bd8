import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startStackyard } from '../../support/stackyard.ts';
import {
  balancer,
  classic,
  fixed,
  forward,
  listener,
  network,
  onPath,
  pairs,
  ref,
  rule,
  subnet,
  targetGroup,
} from './templates.ts';

let yard;
let count = 0;
beforeAll(async () => {
  yard = await startStackyard('--no-boot');
});
afterAll(() => yard.dispose());

const web = (more) => ({ Web: balancer(), Http: listener('Web', 80, fixed('hello')), ...more });
const redirect = (config) => ({ Type: 'redirect', RedirectConfig: { StatusCode: 'HTTP_301', ...config } });
const matching = (condition) => web({ X: rule('Http', 1, [condition], fixed('')) });
const listening = (more) => ({
  Old: classic({ Listeners: [{ Protocol: 'HTTP', LoadBalancerPort: '80', InstancePort: '80', ...more }] }),
});
const checking = (more) => ({
  Old: classic({
    HealthCheck: {
      Target: 'HTTP:80/',
      Interval: '10',
      Timeout: '5',
      HealthyThreshold: '2',
      UnhealthyThreshold: '2',
      ...more,
    },
  }),
});

test.each([
  ['two different Availability Zones', { Web: balancer({ Subnets: [ref('A')] }) }],
  ['multiple subnets in the same', { C: subnet(3, 'a'), Web: balancer({ Subnets: ['A', 'B', 'C'].map(ref) }) }],
  ['has no internet gateway', { Attachment: undefined, WayOut: undefined, Web: balancer() }],
  ["The subnet ID 'subnet-1' is not valid", { Web: balancer({ Subnets: ['subnet-1'] }) }],
  ['security groups are invalid', { Web: balancer({ SecurityGroups: ['default'] }) }],
  ["cannot be longer than '32'", { Web: balancer({ Name: 'x'.repeat(33) }) }],
  ["cannot begin with 'internal-'", { Web: balancer({ Name: 'internal-web' }) }],
  ['alphanumeric characters and hyphens', { Group: targetGroup([], { Name: 'my_group' }) }],
  ['with the same name', { Web: balancer({ Name: 'twin' }), Twin: balancer({ Name: 'twin' }) }],
  ["key 'idle_timeout' is not recognized", { Web: balancer({ LoadBalancerAttributes: pairs({ idle_timeout: '5' }) }) }],
  [
    "between '0-3600'",
    { Group: targetGroup([], { TargetGroupAttributes: pairs({ 'deregistration_delay.timeout_seconds': '3601' }) }) },
  ],
  ['already exists on this port', web({ Again: listener('Web', 80, fixed('again')) })],
  ['A certificate must be specified', web({ Https: listener('Web', 443, fixed(''), { Protocol: 'HTTPS' }) })],
  ["must be one of 'HTTP, HTTPS'", web({ Tcp: listener('Web', 81, fixed(''), { Protocol: 'TCP' }) })],
  [
    'incompatible protocols',
    web({ Group: targetGroup([], { Protocol: 'TCP' }), Other: listener('Web', 81, forward('Group')) }),
  ],
  [
    'more than one load balancer',
    web({
      Group: targetGroup([]),
      Own: listener('Web', 81, forward('Group')),
      Twin: balancer(),
      Other: listener('Twin', 80, forward('Group')),
    }),
  ],
  [
    "Priority '1' is currently in use",
    web({ X: rule('Http', 1, [onPath('/x')], fixed('')), Y: rule('Http', 1, [onPath('/y')], fixed('')) }),
  ],
  ['less than or equal to 50000', web({ X: rule('Http', 50_001, [onPath('/x')], fixed('')) })],
  [
    "only have '5' condition values",
    web({ X: rule('Http', 1, [onPath('/1', '/2', '/3', '/4', '/5', '/6')], fixed('')) }),
  ],
  ["only have '6' condition wildcards", matching(onPath('/*/*/*/*', '/a*/*/*'))],
  ['value cannot be empty', matching(onPath(''))],
  [
    "Header name 'X-*' is not valid",
    matching({ Field: 'http-header', HttpHeaderConfig: { HttpHeaderName: 'X-*', Values: ['a'] } }),
  ],
  ['not a valid regular expression', matching({ Field: 'path-pattern', RegexValues: ['^/(?!admin)'] })],
  [
    "key 'routing.http.response.location.header_value' is not recognized",
    web({
      Other: listener('Web', 81, fixed(''), {
        ListenerAttributes: pairs({ 'routing.http.response.location.header_value': '/' }),
      }),
    }),
  ],
  ['creates a loop', web({ X: rule('Http', 1, [onPath('/x')], redirect({ Port: '80' })) })],
  ['fixedResponseConfig.statusCode', web({ X: rule('Http', 1, [onPath('/x')], fixed('', '302')) })],
  ['must be smaller than the interval', { Group: targetGroup([], { HealthCheckIntervalSeconds: 5 }) }],
  ["must begin with a '/'", { Group: targetGroup([], { HealthCheckPath: 'health' }) }],
  ["within '200-499'", { Group: targetGroup([], { Matcher: { HttpCode: '200,503' } }) }],
  ['paths are not supported for TCP', { Group: targetGroup([], { Protocol: 'TCP', HealthCheckPath: '/' }) }],
  ['A VPC ID must be specified', { Group: targetGroup([], { VpcId: undefined }) }],
  ['not valid instances', { Group: targetGroup([], { Targets: [{ Id: 'i-0123456789abcdef0' }] }) }],
  ['Only one of SubnetIds or AvailabilityZones', { Old: classic({ AvailabilityZones: ['us-east-1a'] }) }],
  ['need to specify a SSLCertificateId', listening({ Protocol: 'HTTPS' })],
  ['no policy with name Sticky', listening({ PolicyNames: ['Sticky'] })],
  ['non numeric value for property InstancePort', listening({ InstancePort: 'http' })],
  ['followed by a path that begins with a slash', checking({ Target: 'HTTP:80' })],
  ['timeout must be less than interval', checking({ Timeout: '10' })],
])('AWS refuses: %s', async (reason, resources) => {
  const cloudFormation = new CloudFormation(yard.settings());
  const StackName = `refused${count++}`;
  await cloudFormation.createStack({
    StackName,
    TemplateBody: JSON.stringify({ Resources: { ...network(), ...resources } }),
  });
  expect((await yard.settled(StackName)).StackStatus).toBe('ROLLBACK_COMPLETE');
  const { StackEvents } = await cloudFormation.describeStackEvents({ StackName });
  expect(
    StackEvents.findLast(({ ResourceStatus }) => ResourceStatus === 'CREATE_FAILED').ResourceStatusReason,
  ).toContain(reason);
});
