import { expect, test } from 'vitest';
import { findingsIn } from './support.ts';

const UBUNTU = '/aws/service/canonical/ubuntu/server/24.04/stable/current/amd64/hvm/ebs-gp3/ami-id';
const AL2023 = '/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64';
const SDF = [{ DeviceName: '/dev/sdf', Ebs: { VolumeSize: 20 } }];

function messages(image, InstanceType, userData, { BlockDeviceMappings = SDF, attributes = {}, others = {} } = {}) {
  const UserData = { 'Fn::Base64': userData.startsWith('#') ? userData : `#!/bin/bash\n${userData}` };
  const Properties = { ImageId: `{{resolve:ssm:${image}}}`, InstanceType, BlockDeviceMappings, UserData };
  return findingsIn({ Resources: { Box: { Type: 'AWS::EC2::Instance', Properties, ...attributes }, ...others } })
    .filter(({ rule }) => rule === 'no-such-device')
    .map(({ message }) => message);
}

test.each([
  [AL2023, 't3.micro', 'mkfs -t xfs /dev/xvdf\nmount /dev/xvdf /data', /is \/dev\/nvme1n1 or \/dev\/sdf\.$/],
  [AL2023, 't2.micro', 'mkfs.ext4 /dev/nvme1n1', /is \/dev\/xvdf or \/dev\/sdf\.$/],
  [
    UBUNTU,
    't3.micro',
    'disk=/dev/sdf\nmkfs.ext4 $disk',
    /^The instance has no \/dev\/sdf\. On Ubuntu.*is \/dev\/nvme1n1\.$/,
  ],
  [UBUNTU, 't2.micro', 'mount /dev/sdf1 /data', /is \/dev\/xvdf\.$/],
  [AL2023, 't3.micro', '#cloud-config\nfs_setup: [{device: /dev/sdz, filesystem: xfs}]', /no \/dev\/sdz/],
  [AL2023, 't3.micro', '#cloud-config\nmounts: [[xvdb, /data]]', /no \/dev\/xvdb/],
])('on %s and %s, %j is warned of once', (image, type, userData, message) => {
  expect(messages(image, type, userData)).toEqual([expect.stringMatching(message)]);
});

test.each([
  [AL2023, 't3.micro', 'mkfs -t xfs /dev/sdf\nmount /dev/nvme1n1 /data\ngrowpart /dev/nvme0n1 1'],
  [UBUNTU, 't2.micro', 'mkfs -t xfs /dev/xvdf\nresize2fs /dev/xvda1'],
  [AL2023, 'm5d.large', 'mkfs -t xfs /dev/nvme2n1'],
  [AL2023, 't3.micro', 'if [ -b /dev/xvdf ]; then mkfs /dev/xvdf; else mkfs /dev/nvme1n1; fi'],
  [AL2023, 't3.micro', 'aws ec2 attach-volume --device /dev/sdg\nmount /dev/sdg /data'],
  [AL2023, 't3.micro', '#cloud-config\nmounts: [[/dev/xvdb, null], [/dev/xvdc, /scratch, auto, nofail]]'],
])('on %s and %s, %j is not', (image, type, userData) => {
  expect(messages(image, type, userData)).toEqual([]);
});

test('a VolumeAttachment gives its device, unless it waits for the signal of the script that needs it', () => {
  const Properties = { InstanceId: { Ref: 'Box' }, VolumeId: 'vol-12345678', Device: '/dev/sdf' };
  const attached = {
    BlockDeviceMappings: [],
    others: { Attached: { Type: 'AWS::EC2::VolumeAttachment', Properties } },
  };
  const script = 'until [ -e /dev/sdf ]; do sleep 1; done\nmkfs /dev/sdf';
  expect(messages(AL2023, 't3.micro', script, attached)).toEqual([]);
  const attributes = { CreationPolicy: { ResourceSignal: { Timeout: 'PT5M' } } };
  expect(messages(AL2023, 't3.micro', script, { ...attached, attributes })).toEqual([
    expect.stringContaining('only once its instance is complete'),
  ]);
  expect(messages(AL2023, 't3.micro', script, { BlockDeviceMappings: [] })).toEqual([
    expect.stringContaining('no volume but its root'),
  ]);
});
