const V2 = 'AWS::ElasticLoadBalancingV2';

export const ref = (name) => ({ Ref: name });
export const pairs = (object) => Object.entries(object).map(([Key, Value]) => ({ Key, Value }));
export const forward = (group) => ({ Type: 'forward', TargetGroupArn: ref(group) });
export const fixed = (MessageBody, StatusCode = '200') => ({
  Type: 'fixed-response',
  FixedResponseConfig: { StatusCode, MessageBody },
});
export const onPath = (...Values) => ({ Field: 'path-pattern', Values });

export function subnet(number, zone) {
  const Properties = { VpcId: ref('Vpc'), CidrBlock: `10.7.${number}.0/24`, AvailabilityZone: `us-east-1${zone}` };
  return { Type: 'AWS::EC2::Subnet', Properties };
}

export function securityGroup(...SecurityGroupIngress) {
  return {
    Type: 'AWS::EC2::SecurityGroup',
    Properties: { GroupDescription: 'Test', VpcId: ref('Vpc'), SecurityGroupIngress },
  };
}

/** A VPC whose subnets `A` and `B`, in two zones, route to the internet. */
export function network() {
  const routed = (name) => ({
    Type: 'AWS::EC2::SubnetRouteTableAssociation',
    Properties: { SubnetId: ref(name), RouteTableId: ref('Routes') },
  });
  return {
    Vpc: { Type: 'AWS::EC2::VPC', Properties: { CidrBlock: '10.7.0.0/16', EnableDnsHostnames: true } },
    Gateway: { Type: 'AWS::EC2::InternetGateway' },
    Attachment: {
      Type: 'AWS::EC2::VPCGatewayAttachment',
      Properties: { VpcId: ref('Vpc'), InternetGatewayId: ref('Gateway') },
    },
    Routes: { Type: 'AWS::EC2::RouteTable', Properties: { VpcId: ref('Vpc') } },
    WayOut: {
      Type: 'AWS::EC2::Route',
      DependsOn: 'Attachment',
      Properties: { RouteTableId: ref('Routes'), DestinationCidrBlock: '0.0.0.0/0', GatewayId: ref('Gateway') },
    },
    A: subnet(1, 'a'),
    B: subnet(2, 'b'),
    RoutedA: routed('A'),
    RoutedB: routed('B'),
  };
}

export function balancer(more = {}) {
  return { Type: `${V2}::LoadBalancer`, Properties: { Subnets: [ref('A'), ref('B')], ...more } };
}

export function listener(balancerName, Port, action, more = {}) {
  const Properties = { LoadBalancerArn: ref(balancerName), Port, Protocol: 'HTTP', DefaultActions: [action], ...more };
  return { Type: `${V2}::Listener`, Properties };
}

export function rule(listenerName, Priority, Conditions, action) {
  return {
    Type: `${V2}::ListenerRule`,
    Properties: { ListenerArn: ref(listenerName), Priority, Conditions, Actions: [action] },
  };
}

export function targetGroup(instances, more = {}) {
  const Targets = instances.map((name) => ({ Id: ref(name) }));
  return {
    Type: `${V2}::TargetGroup`,
    Properties: { VpcId: ref('Vpc'), Protocol: 'HTTP', Port: 8080, Targets, ...more },
  };
}

export function classic(more = {}) {
  const Listeners = [{ Protocol: 'HTTP', LoadBalancerPort: '80', InstancePort: '8080' }];
  return {
    Type: 'AWS::ElasticLoadBalancing::LoadBalancer',
    Properties: { Subnets: [ref('A'), ref('B')], Listeners, ...more },
  };
}

/** An output for each resource's Ref, under its own name, and for each balancer's DNS name, under `<name>Host`. */
export function withOutputs(Resources) {
  const outputs = Object.entries(Resources).flatMap(([name, { Type }]) => [
    [name, { Value: ref(name) }],
    ...(Type.endsWith('::LoadBalancer') ? [[`${name}Host`, { Value: { 'Fn::GetAtt': [name, 'DNSName'] } }]] : []),
  ]);
  return { Resources, Outputs: Object.fromEntries(outputs) };
}
