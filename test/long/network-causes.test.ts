import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { DEBIAN, GET_HELPERS, serving } from '../support/guest-templates.ts';
import { startStackyard } from '../support/stackyard.ts';
import { defaultRoute, ec2, group, natInstance, ref, tcpFrom, twoSubnets } from '../support/vpc-template.ts';

// Every stack waits an hour for a signal, so one that ends at all was not left to time out.

let yard;
beforeAll(async () => {
  yard = await startStackyard();
});
afterAll(() => yard.dispose());

const VpcId = ref('Vpc');
const script = (text) => ({ UserData: { 'Fn::Base64': { 'Fn::Sub': `#!/bin/bash\n${text}\n` } } });
const MASQUERADE = 'iptables -t nat -A POSTROUTING -o eth0 -j MASQUERADE';
const FORWARD = 'sysctl -w net.ipv4.ip_forward=1';

const natGateway = (subnet) => ({
  Address: ec2('EIP'),
  Nat: ec2('NatGateway', { SubnetId: ref(subnet), AllocationId: { 'Fn::GetAtt': ['Address', 'AllocationId'] } }),
  WayOut: defaultRoute('PrivateRoutes', { NatGatewayId: ref('Nat') }),
});
const entry = (RuleNumber, RuleAction, Egress, From, To = From) =>
  ec2('NetworkAclEntry', {
    NetworkAclId: ref('Acl'),
    RuleNumber,
    RuleAction,
    Egress,
    Protocol: 6,
    CidrBlock: '0.0.0.0/0',
    PortRange: { From, To },
  });
const behindAcl = (entries) => ({
  ...natGateway('Public'),
  Acl: ec2('NetworkAcl', { VpcId }),
  AclAssociation: ec2('SubnetNetworkAclAssociation', { NetworkAclId: ref('Acl'), SubnetId: ref('Private') }),
  Out: entry(100, 'allow', true, 443),
  ...entries,
});
const endpoint = (PrivateDnsEnabled, ...rules) => ({
  EndpointGroup: group(...rules),
  Endpoint: ec2('VPCEndpoint', {
    VpcId,
    VpcEndpointType: 'Interface',
    ServiceName: 'com.amazonaws.us-east-1.cloudformation',
    PrivateDnsEnabled,
    SubnetIds: [ref('Private')],
    SecurityGroupIds: [ref('EndpointGroup')],
  }),
});
const toS3 = (more = {}) => ({
  ToS3: ec2('VPCEndpoint', {
    VpcId,
    ServiceName: 'com.amazonaws.us-east-1.s3',
    RouteTableIds: [ref('PrivateRoutes')],
    ...more,
  }),
});
/** Its route waits for its signal, so `Inner` first finds no route at all, which must not be taken for the cause. */
function lateNat(setUp) {
  const resources = natInstance(script(`${setUp}\nsleep 8\ncfn-signal --stack \${AWS::StackName} --resource Nat`));
  resources.Nat.CreationPolicy = { ResourceSignal: { Timeout: 'PT1H' } };
  return resources;
}
const closedOut = group();
closedOut.Properties.SecurityGroupEgress = [tcpFrom('0.0.0.0/0', 80)];

test.concurrent.for([
  [
    'no-address',
    { WayOut: defaultRoute('PrivateRoutes', { GatewayId: ref('Gateway') }) },
    'no-public-address',
    'Inner',
    'it has no public address',
  ],
  ['nat-inside', natGateway('Private'), 'no-route', 'WayOut', 'Its NAT, Nat, has no way'],
  [
    'egress',
    { ...natGateway('Public'), InnerGroup: closedOut },
    'security-group',
    'InnerGroup',
    'Add an egress rule to InnerGroup',
  ],
  ['acl-replies', behindAcl({}), 'network-acl', 'Acl', 'Acl, of Private, has no inbound rule that allows the replies'],
  ['acl-deny', behindAcl({ Deny: entry(90, 'deny', true, 443) }), 'network-acl', 'Deny', 'outbound rule 90 of Acl'],
  ['checked', natInstance({ SourceDestCheck: true }), 'nat-instance', 'Nat', 'Set SourceDestCheck to false'],
  ['not-forwarding', natInstance(script(MASQUERADE)), 'nat-instance', 'Nat', 'which passed nothing back'],
  ['not-masquerading', lateNat(FORWARD), 'nat-instance', 'Nat', 'which passed nothing back'],
  [
    'nat-group',
    { ...natInstance(), NatGroup: group() },
    'security-group',
    'NatGroup',
    'the NAT instance Nat admits nothing',
  ],
  [
    'nat-no-address',
    { ...natInstance(), Public: ec2('Subnet', { VpcId, CidrBlock: '10.0.0.0/24' }) },
    'no-public-address',
    'Nat',
    'Its NAT, Nat, has no way',
  ],
  ['endpoint-group', endpoint(true), 'security-group', 'EndpointGroup', 'Add an ingress rule to EndpointGroup'],
  [
    'endpoint-dns',
    endpoint(false, tcpFrom('10.0.0.0/16', 443)),
    'no-route',
    'PrivateRoutes',
    'Without PrivateDnsEnabled',
  ],
])('%s: up names what dropped the signal, at its line', async ([name, resources, cause, culprit, text]) => {
  const { status, diagnosis } = await yard.up(yard.write(`${name}.json`, twoSubnets(resources)));
  expect(status).toBe('ROLLBACK_COMPLETE');
  expect(diagnosis).toMatchObject([{ resource: 'Inner', cause, message: expect.stringContaining(text) }]);
  const [{ file, line }] = diagnosis;
  expect(readFileSync(file, 'utf8').split('\n')[line - 1]).toContain(`"${culprit}": {`);
  expect(JSON.parse((await yard.cli(['why', name, '--json'])).stdout).diagnosis).toEqual(diagnosis);
});

async function deployed(name, template) {
  const result = await yard.up(yard.write(`${name}.json`, template));
  await yard.cli(['down', name]);
  return result;
}

test.concurrent('up waits for a NAT instance that is slow to set itself up', async () => {
  const slow = natInstance(script(`sleep 15\n${MASQUERADE}\n${FORWARD}`));
  expect(await deployed('slow-nat', twoSubnets(slow))).toMatchObject({ status: 'CREATE_COMPLETE' });
});

test.concurrent("an endpoint for S3 leads to Amazon Linux's packages, and not to Debian's", async () => {
  const ways = { ...endpoint(true, tcpFrom('10.0.0.0/16', 443)), ...toS3() };
  const thenSignal = (command) => script(`${command}\ncfn-signal -e $? --stack \${AWS::StackName} --resource Inner`);
  expect(await deployed('amazon', twoSubnets(ways, thenSignal('yum install -y tree')))).toMatchObject({ code: 0 });
  const debian = await deployed(
    'debian',
    twoSubnets(ways, { ImageId: DEBIAN, ...thenSignal(`${GET_HELPERS}\ntimeout 10 apt-get update`) }),
  );
  expect(debian.diagnosis).toMatchObject([{ cause: 'no-route' }]);
});

test.concurrent("an endpoint's policy can keep a signal from its wait handle", async () => {
  const PolicyDocument = {
    Statement: [{ Effect: 'Allow', Principal: '*', Action: 's3:*', Resource: 'arn:aws:s3:::ours/*' }],
  };
  const template = twoSubnets(
    {
      ...toS3({ PolicyDocument }),
      Handle: { Type: 'AWS::CloudFormation::WaitConditionHandle' },
      Wait: {
        Type: 'AWS::CloudFormation::WaitCondition',
        DependsOn: 'Inner',
        Properties: { Handle: ref('Handle'), Timeout: '3600' },
      },
    },
    script("cfn-signal '${Handle}'\necho done"),
  );
  delete template.Resources.Inner.CreationPolicy;
  const [{ file, line, message }] = (await deployed('policy', template)).diagnosis;
  expect(message).toContain('no VPC endpoint policy allows the s3:PutObject action');
  expect(readFileSync(file, 'utf8').split('\n')[line - 1]).toContain('"ToS3": {');
});

test.concurrent("an output's URL follows a public zone, and when it is closed up names the ACL or route table", async () => {
  const server = { ImageId: DEBIAN, SubnetId: ref('Public'), SecurityGroupIds: [ref('WebGroup')] };
  const { Resources } = twoSubnets({
    WebGroup: group(tcpFrom('0.0.0.0/0', 8080)),
    Inner: ec2('Instance', { ...server, UserData: { 'Fn::Base64': serving('hello', 8080) } }),
    Zone: { Type: 'AWS::Route53::HostedZone', Properties: { Name: 'site.test' } },
    Www: {
      Type: 'AWS::Route53::RecordSet',
      Properties: {
        HostedZoneId: ref('Zone'),
        Name: 'www.site.test',
        Type: 'CNAME',
        TTL: 60,
        ResourceRecords: [{ 'Fn::GetAtt': ['Inner', 'PublicDnsName'] }],
      },
    },
  });
  const Outputs = { URL: { Value: { 'Fn::Sub': 'http://${Www}:8080/' } } };
  const deploy = (changes) => yard.up(yard.write('site.json', { Resources: { ...Resources, ...changes }, Outputs }));
  const { URL } = (await deploy({})).urls;
  expect(await (await fetch(URL)).text()).toBe('hello\n');

  const oneWay = await deploy({
    Acl: ec2('NetworkAcl', { VpcId }),
    AclAssociation: ec2('SubnetNetworkAclAssociation', { NetworkAclId: ref('Acl'), SubnetId: ref('Public') }),
    In: entry(100, 'allow', false, 8080),
  });
  expect(oneWay.urls).toEqual({});
  expect(oneWay.warnings).toContainEqual(
    expect.stringMatching(/the network ACL Acl does not let replies out .*\(line \d+\)/),
  );
  await expect(fetch(URL, { signal: AbortSignal.timeout(1000) })).rejects.toThrow();

  expect((await deploy({ ToGateway: undefined })).warnings).toContainEqual(
    expect.stringContaining('PublicRoutes, the route table of Public, has no route to an internet gateway'),
  );
});
