import { readFileSync } from 'node:fs';
import { STAND_IN } from '../../support/guest-templates.ts';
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
  securityGroup,
  subnet,
  targetGroup,
  withOutputs,
} from './templates.ts';

const TARGET = readFileSync(new URL('target.py', import.meta.url), 'utf8');
const BOTH = ['One', 'Two'];

function server(name, subnetName) {
  const script = `#!/bin/bash -e
cat > /srv/target.py <<'END'
${TARGET}END
systemd-run python3 /srv/target.py ${name}
until curl -s localhost:8080; do sleep 0.1; done`;
  const card = {
    DeviceIndex: '0',
    SubnetId: ref(subnetName),
    AssociatePublicIpAddress: true,
    GroupSet: [ref('Behind')],
  };
  return {
    Type: 'AWS::EC2::Instance',
    Properties: { ImageId: STAND_IN, NetworkInterfaces: [card], UserData: { 'Fn::Base64': script } },
  };
}

function alias(Name, balancerName) {
  const AliasTarget = {
    DNSName: { 'Fn::Sub': `dualstack.\${${balancerName}.DNSName}` },
    HostedZoneId: { 'Fn::GetAtt': [balancerName, 'CanonicalHostedZoneID'] },
  };
  return { Type: 'AWS::Route53::RecordSet', Properties: { HostedZoneId: ref('Zone'), Name, Type: 'A', AliasTarget } };
}

const ports = (FromPort, ToPort, peer, IpProtocol = 'tcp') => ({ IpProtocol, FromPort, ToPort, ...peer });
const anyone = { CidrIp: '0.0.0.0/0' };
const open = { SecurityGroups: [ref('Front')] };
const checked = { HealthCheckPath: '/health', HealthyThresholdCount: 2 };
const weighted = (weights, more = {}) => ({
  Type: 'forward',
  ForwardConfig: {
    TargetGroups: Object.entries(weights).map(([name, Weight]) => ({ TargetGroupArn: ref(name), Weight })),
    ...more,
  },
});
const onPort = (LoadBalancerPort, Protocol, ...PolicyNames) => ({
  Protocol,
  LoadBalancerPort,
  InstancePort: '8080',
  PolicyNames,
});

const RULES = [
  [[{ Field: 'host-header', Values: ['*.example.org'] }, onPath('/a?c')], fixed('host and path')],
  [[{ Field: 'http-header', HttpHeaderConfig: { HttpHeaderName: 'X-Team', Values: ['bl*'] } }], fixed('header')],
  [[{ Field: 'query-string', QueryStringConfig: { Values: [{ Key: 'v', Value: '2' }] } }], fixed('query')],
  [[{ Field: 'http-request-method', HttpRequestMethodConfig: { Values: ['DELETE'] } }], fixed('no', '405')],
  [[onPath('/who'), { Field: 'source-ip', SourceIpConfig: { Values: ['198.19.255.1/32'] } }], fixed('the host')],
  [
    [onPath('/old/*')],
    { Type: 'redirect', RedirectConfig: { StatusCode: 'HTTP_301', Protocol: 'HTTPS', Port: '8443' } },
  ],
  [[onPath('/sticky')], forward('Sticky')],
  [[onPath('/only-two')], weighted({ First: 0, Second: 1 })],
  [
    [onPath('/either')],
    weighted({ First: 1, Second: 1 }, { TargetGroupStickinessConfig: { Enabled: true, DurationSeconds: 60 } }),
  ],
  [[onPath('/empty')], forward('Empty')],
  [[onPath('/mismatched')], forward('Mismatched')],
  [[onPath('/walled')], forward('Walled')],
];

/** Two servers behind balancers of every kind. The servers admit only the balancers' group and the subnet `A`. */
export function site(more = {}) {
  const template = withOutputs({
    ...network(),
    Hidden: subnet(3, 'c'),
    Front: securityGroup(ports(8000, 8003, anyone), ports(8443, 8443, anyone), ports(8000, 8000, anyone, 'udp')),
    Behind: securityGroup(
      ports(8080, 8080, { SourceSecurityGroupId: ref('Front') }),
      ports(8080, 8080, { SourceSecurityGroupId: ref('Front') }, 'udp'),
      ports(8080, 8080, { CidrIp: '10.7.1.0/24' }),
    ),
    One: server('one', 'A'),
    Two: server('two', 'B'),

    Web: balancer(open),
    Http: listener('Web', 8000, forward('Servers'), {
      ListenerAttributes: pairs({ 'routing.http.response.x_frame_options.header_value': 'DENY' }),
    }),
    Certificate: { Type: 'AWS::CertificateManager::Certificate', Properties: { DomainName: '*.shop.test' } },
    Https: listener('Web', 8443, forward('Servers'), {
      Protocol: 'HTTPS',
      Certificates: [{ CertificateArn: ref('Certificate') }],
    }),
    ...Object.fromEntries(
      RULES.map(([conditions, action], index) => [`Rule${index}`, rule('Http', index + 1, conditions, action)]),
    ),
    Servers: targetGroup(BOTH, checked),
    Sticky: targetGroup(BOTH, { TargetGroupAttributes: pairs({ 'stickiness.enabled': 'true' }) }),
    First: targetGroup(['One']),
    Second: targetGroup(['Two']),
    Empty: targetGroup([]),
    Mismatched: targetGroup(['One'], { HealthCheckPath: '/missing' }),
    Walled: targetGroup(['One'], { Port: 9000, HealthCheckTimeoutSeconds: 2 }),

    Inner: balancer({
      ...open,
      Scheme: 'internal',
      LoadBalancerAttributes: pairs({ 'idle_timeout.timeout_seconds': '1' }),
    }),
    InnerHttp: listener('Inner', 8000, forward('InnerServers')),
    InnerServers: targetGroup(['Two']),

    Zone: {
      Type: 'AWS::Route53::HostedZone',
      Properties: { Name: 'site.test', VPCs: [{ VPCId: ref('Vpc'), VPCRegion: 'us-east-1' }] },
    },
    WebName: alias('www.site.test', 'Web'),
    InnerName: alias('api.site.test', 'Inner'),

    Muzzle: securityGroup(),
    OnlyDns: {
      Type: 'AWS::EC2::SecurityGroupEgress',
      Properties: { GroupId: ref('Muzzle'), ...ports(53, 53, anyone) },
    },
    Muzzled: {
      ...classic({
        Scheme: 'internal',
        SecurityGroups: [ref('Muzzle')],
        Instances: [ref('One')],
        HealthCheck: {
          Target: 'TCP:8080',
          Interval: '5',
          Timeout: '2',
          HealthyThreshold: '2',
          UnhealthyThreshold: '2',
        },
      }),
      DependsOn: 'OnlyDns',
    },

    Fence: { Type: 'AWS::EC2::NetworkAcl', Properties: { VpcId: ref('Vpc') } },
    Fencing: {
      Type: 'AWS::EC2::SubnetNetworkAclAssociation',
      Properties: { SubnetId: ref('Hidden'), NetworkAclId: ref('Fence') },
    },
    Fenced: balancer({ ...open, Type: 'network', Scheme: 'internal', Subnets: [ref('Hidden')] }),
    FencedTcp: { ...listener('Fenced', 8000, forward('Addresses'), { Protocol: 'TCP' }), DependsOn: 'Fencing' },
    Addresses: targetGroup([], {
      Protocol: 'TCP',
      TargetType: 'ip',
      Targets: [{ Id: { 'Fn::GetAtt': ['One', 'PrivateIp'] } }],
      HealthCheckTimeoutSeconds: 2,
    }),

    Closed: balancer(),
    ClosedHttp: listener('Closed', 8000, fixed('opened')),

    Net: balancer({ ...open, Type: 'network', Subnets: [ref('A'), ref('B'), ref('Hidden')] }),
    NetBoth: listener('Net', 8000, forward('NetServers'), { Protocol: 'TCP_UDP' }),
    NetServers: targetGroup(BOTH, { Protocol: 'TCP_UDP' }),

    Address: { Type: 'AWS::EC2::EIP' },
    Fixed: balancer({
      ...open,
      Type: 'network',
      Subnets: undefined,
      SubnetMappings: [
        { SubnetId: ref('A'), AllocationId: { 'Fn::GetAtt': ['Address', 'AllocationId'] } },
        { SubnetId: ref('B') },
      ],
    }),
    ToWeb: listener('Fixed', 8000, forward('Chained'), { Protocol: 'TCP' }),
    Chained: {
      ...targetGroup(['Web'], { Protocol: 'TCP', Port: 8000, TargetType: 'alb', HealthCheckPath: '/?v=2' }),
      DependsOn: ['Http', 'Rule2'],
    },
    ToSame: listener('Fixed', 8001, forward('BySource'), { Protocol: 'TCP' }),
    BySource: targetGroup(BOTH, { Protocol: 'TCP', TargetGroupAttributes: pairs({ 'stickiness.enabled': 'true' }) }),

    Bare: balancer({ Type: 'network', Subnets: [ref('A')] }),
    BareTcp: listener('Bare', 8000, forward('BareServers'), { Protocol: 'TCP' }),
    BareServers: targetGroup(['One', 'Two'], { Protocol: 'TCP' }),

    Old: classic({
      ...open,
      Instances: BOTH.map(ref),
      Listeners: [
        onPort('8000', 'HTTP'),
        onPort('8001', 'HTTP', 'Own'),
        onPort('8002', 'HTTP', 'App'),
        onPort('8003', 'TCP'),
      ],
      LBCookieStickinessPolicy: [{ PolicyName: 'Own' }],
      AppCookieStickinessPolicy: [{ PolicyName: 'App', CookieName: 'session' }],
      HealthCheck: {
        Target: 'HTTP:8080/health',
        Interval: '30',
        Timeout: '20',
        HealthyThreshold: '2',
        UnhealthyThreshold: '2',
      },
    }),
    ...more,
  });
  for (const name of ['Web', 'Closed', 'Net', 'Bare', 'Old']) {
    template.Outputs[`${name}Url`] = { Value: { 'Fn::Sub': `http://\${${name}.DNSName}:8000` } };
  }
  return template;
}
