import { expect, test } from 'vitest';
import { isAllowed } from '../../../src/api/auth/authorize.ts';
import { allow, deny, policyOf } from '../../support/policies.ts';
import { REGION, startWorld } from './world.ts';

test("a guest's aws:SourceIp is its public address or its NAT gateway's, and is absent through an endpoint", async () => {
  const world = startWorld();
  const id = async (type, properties) => (await world.create(type, properties)).physicalId;
  const { VpcId, SubnetId } = await world.network({ MapPublicIpOnLaunch: true });
  const hidden = await id('Subnet', { VpcId, CidrBlock: '10.0.200.0/24' });
  const RouteTableId = await id('RouteTable', { VpcId });
  const natAddress = await id('EIP');
  const AllocationId = world.ec2.region(REGION).addresses.list()[0].id;
  const NatGatewayId = await id('NatGateway', { SubnetId, AllocationId });
  await id('Route', { RouteTableId, DestinationCidrBlock: '0.0.0.0/0', NatGatewayId });
  await id('SubnetRouteTableAssociation', { RouteTableId, SubnetId: hidden });
  const [open, behindNat] = [await world.launch({ SubnetId }), await world.launch({ SubnetId: hidden })];

  const comesFrom = (request, address) => {
    const Condition = { NotIpAddress: { 'aws:SourceIp': address } };
    const resourcePolicy = policyOf(allow('*', '*', { Principal: '*' }), deny('*', '*', { Principal: '*', Condition }));
    const call = {
      region: REGION,
      services: world.services,
      caller: { kind: 'root' },
      request: { headers: {}, ...request },
    };
    return isAllowed(call, { action: 's3:GetObject', resource: '*', resourcePolicy });
  };
  const { publicAddress } = world.ec2.instances.find(open.physicalId);
  expect(comesFrom({ instanceId: open.physicalId }, publicAddress)).toBe(true);
  expect(comesFrom({ instanceId: open.physicalId }, natAddress)).toBe(false);
  expect(comesFrom({ instanceId: behindNat.physicalId }, natAddress)).toBe(true);
  expect(comesFrom({ instanceId: behindNat.physicalId, vpcEndpointId: 'vpce-1' }, '0.0.0.0/0')).toBe(false);
});
