import { expect, test } from 'vitest';
import { balancer, forward, listener, network, targetGroup } from '../aws/load-balancing/templates.ts';
import { useStacks } from '../support/stacks.ts';
import { ec2, ref } from '../support/vpc-template.ts';

const aws = useStacks();

const entry = (RuleNumber, From, To, more) =>
  ec2('NetworkAclEntry', {
    NetworkAclId: ref('Acl'),
    RuleNumber,
    Protocol: 6,
    RuleAction: 'allow',
    CidrBlock: '0.0.0.0/0',
    PortRange: { From, To },
    ...more,
  });

/** What `up` says of the ACL of the subnet `A`. */
async function warningsOf(name, resources) {
  const Acl = ec2('NetworkAcl', { VpcId: ref('Vpc') });
  const Guarded = ec2('SubnetNetworkAclAssociation', { NetworkAclId: ref('Acl'), SubnetId: ref('A') });
  const Resources = { ...network(), Acl, Guarded, ...resources };
  const { status, warnings } = await aws.yard.up(aws.yard.write(`${name}.json`, { Resources }));
  expect(status).toMatch(/^(CREATE|UPDATE)_COMPLETE$/);
  return warnings.filter((warning) => warning.startsWith('Acl: '));
}

test.concurrent("an ACL that lets a NAT gateway's replies in on Linux's ports alone gives a warning", async () => {
  const nat = {
    Address: ec2('EIP'),
    Nat: ec2('NatGateway', { SubnetId: ref('A'), AllocationId: { 'Fn::GetAtt': 'Address.AllocationId' } }),
    NoDesktops: entry(10, 3389, 3389, { RuleAction: 'deny' }),
  };
  expect(await warningsOf('nat', { ...nat, In: entry(100, 32_768, 65_535) })).toEqual([
    expect.stringContaining('replies to Nat in on only some'),
  ]);
  expect(await warningsOf('nat', { ...nat, In: entry(100, 1024, 65_535) })).toEqual([]);
});

test.concurrent("so does one that lets a target's replies out to its load balancer on those alone", async () => {
  const site = {
    Server: ec2('Instance', { ImageId: 'ami-12345678', SubnetId: ref('A') }),
    Web: balancer(),
    Servers: targetGroup(['Server']),
    Http: listener('Web', 80, forward('Servers')),
    In: entry(100, 0, 65_535),
  };
  expect(await warningsOf('site', { ...site, Out: entry(100, 32_768, 61_000, { Egress: true }) })).toEqual([
    expect.stringContaining('replies to Web out on only some'),
  ]);
});
