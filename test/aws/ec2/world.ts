import { expect, onTestFinished } from 'vitest';
import { ec2Service } from '../../../src/aws/ec2/index.ts';
import { createServices } from '../../../src/aws/services.ts';
import { scratchContext } from '../../support/context.ts';
import { FakeCompute } from '../../support/fake-compute.ts';
import { drivenResource } from '../../support/handler-driver.ts';

export const REGION = 'eu-west-2';
export const STACK_ID = `arn:aws:cloudformation:${REGION}:123456789012:stack/site/1`;
export const IMAGE = 'ami-12345678';

export const base64 = (text) => Buffer.from(text).toString('base64');

export const refused = (promise, name, message = '') =>
  expect(promise).rejects.toMatchObject({ name, message: expect.stringContaining(message) });

/** One resource of a stack, driven as the engine drives it. */
export function stackResource(services, type, properties, options = {}) {
  const members = {
    stack: { id: STACK_ID, name: 'site', region: REGION, strict: false },
    logicalId: type,
    properties,
    stackTags: [{ Key: 'aws:cloudformation:stack-name', Value: 'site' }],
    ...options,
  };
  const run = async (operation, finish) => finish(await operation(services()));
  return drivenResource(ec2Service.types[`AWS::EC2::${type}`], members, run);
}

/** Services over a fake Compute, for one test. */
export function startWorld({ compute = new FakeCompute(), imageOverrides = new Map() } = {}) {
  const logged = [];
  const context = { ...scratchContext(), log: (message) => logged.push(message) };
  const open = () => createServices(context, { compute: compute || undefined, imageOverrides });
  const world = {
    context,
    compute,
    logged,
    services: open(),
    get ec2() {
      return world.services.ec2;
    },
    declare: (type, properties = {}, options = {}) => stackResource(() => world.services, type, properties, options),
    create: (type, properties, options) => world.declare(type, properties, options).create(),
    launch: (properties, options) => world.create('Instance', { ImageId: IMAGE, ...properties }, options),

    /** Forgets all that is not in the store, as a killed server does. */
    async restart() {
      world.ec2.close();
      compute.before = {};
      compute.calls = [];
      compute.haltListeners = [];
      world.services = open();
      await world.ec2.start();
    },

    /** A VPC with an attached gateway, and a subnet whose route table is still empty. */
    network: async (subnet = {}) => {
      const id = async (type, properties) => (await world.create(type, properties)).physicalId;
      const VpcId = await id('VPC', { CidrBlock: '10.0.0.0/16', EnableDnsHostnames: true });
      const SubnetId = await id('Subnet', { VpcId, CidrBlock: '10.0.1.0/24', ...subnet });
      const GatewayId = await id('InternetGateway');
      const RouteTableId = await id('RouteTable', { VpcId });
      const attachment = await world.create('VPCGatewayAttachment', { VpcId, InternetGatewayId: GatewayId });
      await id('SubnetRouteTableAssociation', { SubnetId, RouteTableId });
      const route = (target) => world.create('Route', { RouteTableId, DestinationCidrBlock: '0.0.0.0/0', ...target });
      return { VpcId, SubnetId, GatewayId, RouteTableId, attachment, route };
    },
  };
  onTestFinished(async () => {
    world.ec2.close();
    await context.dispose();
  });
  return world;
}

/** Makes one of Compute's methods hang for good, and resolves when it is called. */
export function hangAt(compute, method) {
  return new Promise((reached) => {
    compute.before[method] = () => new Promise(() => reached());
  });
}
