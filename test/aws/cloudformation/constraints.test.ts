import { EC2 } from '@aws-sdk/client-ec2';
import { ElasticLoadBalancingV2 } from '@aws-sdk/client-elastic-load-balancing-v2';
import { expect, test } from 'vitest';
import { HANDLE, parameter, refusal, useStacks, values } from '../../support/stacks.ts';
import { alarm, dbInstance, instance, repository, stream } from '../../support/valid-resources.ts';
import { balancer, forward, listener, network, ref, targetGroup } from '../load-balancing/templates.ts';

const aws = useStacks();

async function failure(template, options?) {
  const stack = aws.stack();
  expect(await stack.create(template, options)).toBe('ROLLBACK_COMPLETE');
  return (await stack.events()).find((event) => event.includes('CREATE_FAILED'));
}

test.concurrent.for([
  [stream({ Name: 'n'.repeat(129) }), 'resource It with message: [#/Name: expected maxLength: 128, actual: 129]'],
  [alarm({ ComparisonOperator: 'Above' }), "Value 'Above' at 'comparisonOperator' failed to satisfy constraint"],
  [instance({ InstanceType: 'm5.micro' }), "Invalid value 'm5.micro' for InstanceType."],
  [instance({ InstanceInitiatedShutdownBehavior: 'halt' }), /InstanceInitiatedShutdownBehavior/i],
  [dbInstance({ EngineVersion: '5.6.40' }), 'Cannot find version 5.6.40 for mysql'],
])('a resource fails in its turn, after those before it: %#', async ([resource, reason]) => {
  expect(await failure({ Resources: { First: HANDLE, It: Object.assign(resource, { DependsOn: 'First' }) } })).toMatch(
    reason,
  );
});

test.concurrent("up names the property's line, hides a NoEcho value, and warns of what is doubtful", async () => {
  const template = {
    Parameters: { Secret: { Type: 'String', NoEcho: true } },
    Resources: { It: alarm({ Statistic: ref('Secret') }) },
  };
  const text = JSON.stringify(template, null, 2);
  const line = text.split('\n').findIndex((each) => each.includes('"Statistic"')) + 1;
  const up = (name, value) => aws.yard.cli(['up', aws.yard.write(`${name}.json`, text), '-p', `Secret=${value}`]);

  const refused = await up('hidden', 'Okapi42');
  expect(refused.code).toBe(1);
  expect(refused.stdout + refused.stderr).toMatch(new RegExp(`Statistic does not take.*\n.*hidden.json:${line}:`));
  expect(refused.stdout + refused.stderr).not.toContain('Okapi42');

  const doubted = await up('doubted', 'sAmPlEcOuNt');
  expect(doubted.code).toBe(0);
  expect(doubted.stdout + doubted.stderr).toContain('Case matters');
});

test.concurrent('a value that Stackyard made up is not judged, here or in a nested stack', async () => {
  const Key = {
    Type: 'AWS::CloudFront::CloudFrontOriginAccessIdentity',
    Properties: { CloudFrontOriginAccessIdentityConfig: { Comment: 'c' } },
  };
  const child = {
    Parameters: { Name: { Type: 'String' } },
    Resources: { It: repository({ RepositoryName: ref('Name') }) },
  };
  const Direct = repository({ RepositoryName: { 'Fn::Sub': '${Key}-direct' } });
  await aws.created({ Resources: { Key, Direct, Child: await aws.nested(child, { Name: ref('Key') }) } });
  expect(await failure(child, { Parameters: values({ Name: 'Written' }) })).toContain('keyword [pattern]');
});

test.concurrent("a recorded type's name is taken across stacks, until its stack is deleted", async () => {
  const template = { Resources: { It: repository({ RepositoryName: 'taken' }) } };
  const first = await aws.created(template);
  expect(await failure(template)).toBe(`It CREATE_FAILED: taken already exists in stack ${first.id}`);
  const tagged = repository({ RepositoryName: 'taken', Tags: [{ Key: 'a', Value: 'b' }] });
  expect(await first.update({ Resources: { It: tagged } })).toBe('UPDATE_COMPLETE');
  await first.delete();
  await aws.created(template);
});

test.concurrent('an update that breaks a constraint is rolled back', async () => {
  const stack = await aws.created({ Resources: { It: alarm() } });
  expect(await stack.update({ Resources: { It: alarm({ Period: 90 }) } })).toBe('UPDATE_ROLLBACK_COMPLETE');
});

test.concurrent("the API refuses by its model's limits", async () => {
  expect(await refusal(aws.cfn.listStacks({ StackStatusFilter: ['DONE'] }))).toContain(
    "Value 'DONE' at 'stackStatusFilter.1.member' failed to satisfy constraint: Member must satisfy enum value set",
  );
  expect(await refusal(aws.ssm.getParameters({ Names: Array.from({ length: 11 }, (_, index) => `n${index}`) }))).toBe(
    "ValidationException: 1 validation error detected: Value at 'names' failed to satisfy constraint: Member must have length less than or equal to 10",
  );
});

test.concurrent('gateway balancers and QUIC deploy', async () => {
  const stack = await aws.created({
    Resources: {
      ...network(),
      Appliances: targetGroup([], { Protocol: 'GENEVE', Port: 6081 }),
      Inspector: balancer({ Type: 'gateway', Subnets: [ref('A')] }),
      Everything: listener('Inspector', undefined, forward('Appliances'), { Protocol: undefined }),
      Servers: targetGroup([], { Protocol: 'QUIC', Port: 443 }),
      Front: balancer({ Type: 'network' }),
      Quic: listener('Front', 443, forward('Servers'), { Protocol: 'QUIC' }),
    },
  });
  const LoadBalancerArns = [await stack.physicalId('Inspector')];
  const { LoadBalancers } = await new ElasticLoadBalancingV2(aws.yard.settings()).describeLoadBalancers({
    LoadBalancerArns,
  });
  expect(LoadBalancers).toMatchObject([{ Type: 'gateway', LoadBalancerArn: expect.stringContaining('/gwy/') }]);
  expect(await stack.delete()).toBe('DELETE_COMPLETE');
});

test.concurrent('a regional NAT gateway has an address and a route table, which go with it', async () => {
  const Nat = { Type: 'AWS::EC2::NatGateway', Properties: { AvailabilityMode: 'regional', VpcId: ref('Vpc') } };
  const stack = await aws.created({
    Resources: { ...network(), Nat, Table: parameter({ 'Fn::GetAtt': 'Nat.RouteTableId' }, '/nat/table') },
  });
  const ec2 = new EC2(aws.yard.settings());
  const [gateway] = (await ec2.describeNatGateways({ NatGatewayIds: [await stack.physicalId('Nat')] })).NatGateways;
  expect(gateway).toMatchObject({ AvailabilityMode: 'regional', RouteTableId: await aws.stored('/nat/table') });
  const AllocationIds = gateway.NatGatewayAddresses.map(({ AllocationId }) => AllocationId);
  expect((await ec2.describeAddresses({ AllocationIds })).Addresses).toHaveLength(1);
  expect(await stack.delete()).toBe('DELETE_COMPLETE');
  expect(await refusal(ec2.describeAddresses({ AllocationIds }))).toContain('NotFound');
});
