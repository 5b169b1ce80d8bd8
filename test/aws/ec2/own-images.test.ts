import { EC2 } from '@aws-sdk/client-ec2';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { ec2Api } from '../../../src/aws/ec2/api/api.ts';
import { createServices } from '../../../src/aws/services.ts';
import { FakeCompute } from '../../support/fake-compute.ts';
import { startGateway } from '../../support/gateway.ts';
import { until } from '../../support/stackyard.ts';
import { hangAt, IMAGE, REGION, refused } from './world.ts';

let gateway;
let compute;
let ec2;

const open = () => {
  gateway.services.ec2 = createServices(gateway.context, { compute, imageOverrides: new Map() }).ec2;
};

beforeEach(async () => {
  gateway = await startGateway(ec2Api);
  compute = new FakeCompute();
  open();
  ec2 = new EC2(gateway.settings({ region: REGION }));
});

afterEach(async () => {
  gateway.services.ec2.close();
  await gateway.dispose();
});

async function restart() {
  gateway.services.ec2.close();
  compute.before = {};
  compute.haltListeners = [];
  open();
  await gateway.services.ec2.start();
}

const ONE = { ImageId: IMAGE, MinCount: 1, MaxCount: 1 };
const described = async (id) => (await ec2.describeInstances({ InstanceIds: [id] })).Reservations[0].Instances[0];
const reaches = (id, Name) => until(async () => expect((await described(id)).State.Name).toBe(Name));
const imageNamed = async (id) => (await ec2.describeImages({ ImageIds: [id] })).Images[0];
const imageReaches = (id, State) => until(async () => expect(await imageNamed(id)).toMatchObject({ State }));

async function running(request = {}) {
  const [{ InstanceId }] = (await ec2.runInstances({ ...ONE, ...request })).Instances;
  await reaches(InstanceId, 'running');
  return InstanceId;
}

async function baked(request) {
  const { ImageId } = await ec2.createImage({ InstanceId: await running(request), Name: 'web 1' });
  await imageReaches(ImageId, 'available');
  return ImageId;
}

test('one reservation holds the instances, and its token launches no more', async () => {
  const TagSpecifications = [{ ResourceType: 'instance', Tags: [{ Key: 'Name', Value: 'web' }] }];
  const request = { ...ONE, MaxCount: 2, ClientToken: 'once', InstanceType: 't3.small', TagSpecifications };
  const { ReservationId, Instances } = await ec2.runInstances(request);
  expect(Instances).toMatchObject([0, 1].map((AmiLaunchIndex) => ({ AmiLaunchIndex, State: { Name: 'pending' } })));
  expect((await ec2.runInstances(request)).ReservationId).toBe(ReservationId);
  for (const { InstanceId } of Instances) await reaches(InstanceId, 'running');
  const { Reservations } = await ec2.describeInstances({ Filters: [{ Name: 'tag:Name', Values: ['web'] }] });
  expect(Reservations).toMatchObject([{ ReservationId, Instances: [{ InstanceType: 't3.small' }, {}] }]);
  expect(compute.guests.size).toBe(2);
});

test('a launch that is refused leaves nothing', async () => {
  await refused(ec2.runInstances({ ...ONE, MinCount: 2 }), 'InvalidParameterValue');
  await refused(ec2.runInstances({ ...ONE, KeyName: 'absent' }), 'InvalidKeyPair.NotFound');
  await refused(ec2.runInstances({ ...ONE, MinCount: 5000, MaxCount: 5000 }), 'InstanceLimitExceeded');
  await refused(ec2.runInstances({ ...ONE, DryRun: true }), 'DryRunOperation');
  await refused(ec2.runInstances({ ...ONE, ImageId: 'web', DryRun: true }), 'InvalidAMIID.Malformed');
  expect((await ec2.describeInstances({})).Reservations).toEqual([]);
});

test('an instance whose image cannot be built is terminated, and says why', async () => {
  compute.before.prepareImage = () => Promise.reject(new Error('No package server answers.'));
  const [{ InstanceId }] = (await ec2.runInstances(ONE)).Instances;
  await reaches(InstanceId, 'terminated');
  expect((await described(InstanceId)).StateReason.Message).toContain('No package server answers.');
});

test('a killed server boots what it had launched, and bakes before it terminates', async () => {
  const hung = hangAt(compute, 'prepareImage');
  const [{ InstanceId }] = (await ec2.runInstances(ONE)).Instances;
  await hung;
  await restart();
  await reaches(InstanceId, 'running');

  const baking = hangAt(compute, 'bake');
  const { ImageId } = await ec2.createImage({ InstanceId, Name: 'web' });
  await baking;
  await ec2.terminateInstances({ InstanceIds: [InstanceId] });
  await refused(ec2.runInstances({ ...ONE, ImageId }), 'InvalidAMIID.Unavailable', 'is pending');
  await restart();
  await imageReaches(ImageId, 'available');
  await reaches(InstanceId, 'terminated');
});

test("an image is listed as the account's, and launches with its contents and its root", async () => {
  const ImageId = await baked({ BlockDeviceMappings: [{ DeviceName: '/dev/xvda', Ebs: { VolumeSize: 20 } }] });
  const { Images } = await ec2.describeImages({ Owners: ['self'], Filters: [{ Name: 'name', Values: ['web*'] }] });
  expect(Images).toMatchObject([{ ImageId, Public: false, BlockDeviceMappings: [{ Ebs: { VolumeSize: 20 } }] }]);
  const InstanceId = await running({ ImageId });
  expect(compute.specs.get(InstanceId)).toMatchObject({ image: { reference: `baked:${ImageId}` }, kind: 'container' });

  const BlockDeviceMappings = [{ DeviceName: '/dev/xvda', Ebs: { VolumeSize: 8 } }];
  await refused(ec2.runInstances({ ...ONE, ImageId, BlockDeviceMappings }), 'InvalidBlockDeviceMapping');
  await refused(ec2.createImage({ InstanceId, Name: 'web 1' }), 'InvalidAMIName.Duplicate');
  await refused(ec2.createImage({ InstanceId, Name: 'a:b' }), 'InvalidAMIName.Malformed');
  await refused(ec2.deleteSnapshot(Images[0].BlockDeviceMappings[0].Ebs), 'InvalidSnapshot.InUse');
  const elsewhere = new EC2(gateway.settings({ region: 'us-west-2' }));
  await refused(elsewhere.runInstances({ ...ONE, ImageId }), 'InvalidAMIID.NotFound');
});

test('a deregistered image launches nothing more, and its contents go with its last instance', async () => {
  const ImageId = await baked();
  const InstanceId = await running({ ImageId });
  await ec2.deregisterImage({ ImageId, DeleteAssociatedSnapshots: true });
  await refused(ec2.runInstances({ ...ONE, ImageId }), 'InvalidAMIID.NotFound');
  await refused(ec2.deregisterImage({ ImageId: IMAGE }), 'AuthFailure');
  expect((await ec2.describeImages({ Owners: ['self'] })).Images).toEqual([]);
  expect((await ec2.describeSnapshots({})).Snapshots).toEqual([]);
  expect(compute.callsTo('removeBaked')).toEqual([]);
  await ec2.terminateInstances({ InstanceIds: [InstanceId] });
  await until(() => expect(compute.callsTo('removeBaked')).toEqual([ImageId]));
});

test('an image that cannot be made says why', async () => {
  compute.before.bake = () => Promise.reject(new Error('no space left on device'));
  const { ImageId } = await ec2.createImage({ InstanceId: await running(), Name: 'web' });
  await imageReaches(ImageId, 'failed');
  expect((await imageNamed(ImageId)).StateReason.Message).toBe('no space left on device');
});
