import { expect, test } from 'vitest';
import { chooseImage, isImageId } from '../../../src/aws/ec2/image-choice.ts';
import { isWindowsImage, publicImageParameter, publicImageSystem } from '../../../src/aws/ec2/public-images.ts';
import { DeployedBootstrap } from '../../../src/bootstrap/deployed.ts';

const idAt = (path, region = 'us-east-1') => publicImageParameter(`/aws/service/${path}`, region);

function choice(imageId, script, { config = {}, overrides = new Map() } = {}) {
  const metadata = { 'AWS::CloudFormation::Init': { config } };
  const userData = Buffer.from(`#!/bin/bash\n${script}\n`).toString('base64');
  const source = { userData, stack: { id: 'id', name: 's' }, ownMetadata: [metadata], metadataOf: () => metadata };
  return chooseImage({ imageId, region: 'us-east-1' }, () => new DeployedBootstrap(source), overrides);
}

test.each([
  ['ami-amazon-linux-latest/amzn-ami-hvm-x86_64-gp2', { family: 'stand-in' }],
  ['ami-amazon-linux-latest/amzn2-ami-kernel-5.10-hvm-arm64-gp2', { family: 'stand-in' }],
  ['ami-amazon-linux-latest/al2023-ami-minimal-kernel-default-x86_64', { family: 'amazon-linux-2023' }],
  ['ecs/optimized-ami/amazon-linux-2/recommended/image_id', { family: 'stand-in' }],
  ['ecs/optimized-ami/amazon-linux-2023/arm64/recommended/image_id', { family: 'amazon-linux-2023' }],
  ['canonical/ubuntu/server/jammy/stable/current/amd64/hvm/ebs-gp2/ami-id', { family: 'ubuntu', release: '22.04' }],
  ['canonical/ubuntu/server/24.04/stable/current/arm64/hvm/ebs-gp3/ami-id', { family: 'ubuntu', release: '24.04' }],
  ['debian/release/bookworm/latest/amd64', { family: 'debian', release: '12' }],
])('%s gives an id that maps back to its system', (path, request) => {
  const id = idAt(path);
  expect(isImageId(id)).toBe(true);
  expect(idAt(path, 'eu-west-2')).not.toBe(id);
  expect(choice(id, 'apt-get install nginx').request).toMatchObject(request);
});

test('ids never change, because stored stacks hold them', () => {
  expect(idAt('debian/release/12/latest/amd64')).toMatchInlineSnapshot(`"ami-020001214c321aab7"`);
});

test.each([
  'ami-amazon-linux-latest/amzn2-ami-hvm-x86_64',
  'ami-amazon-linux-latest/al2023-ami-kernel-default-amd64',
  'canonical/ubuntu/server/24.04/stable/current/amd64/hvm/ebs-gp2/ami-id',
  'canonical/ubuntu/server/bookworm/stable/current/amd64/hvm/ebs-gp2/ami-id',
  'debian/release/constructor/latest/amd64',
])('AWS has no %s', (path) => {
  expect(idAt(path)).toBeUndefined();
});

test.each([
  ['ami-amazon-linux-latest/amzn2-ami-hvm-x86_64-gp2', '2 standard'],
  ['ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64', '2023 standard'],
  ['ami-amazon-linux-latest/al2023-ami-kernel-6.1-arm64', '2023 standard'],
  ['ami-amazon-linux-latest/al2023-ami-minimal-kernel-6.1-arm64', '2023 minimal'],
  ['ecs/optimized-ami/amazon-linux-2/kernel-5.10/arm64/recommended/image_id', '2 ecs'],
  ['eks/optimized-ami/1.31/amazon-linux-2023/x86_64/standard/recommended/image_id', '2023 extended'],
  ['canonical/ubuntu/server/22.04/stable/current/amd64/hvm/ebs-gp2/ami-id', '22.04 standard'],
  ['canonical/ubuntu/server/24.04/stable/current/amd64/hvm/ebs-gp3/ami-id', '24.04 standard'],
  ['canonical/ubuntu/server-minimal/noble/stable/current/arm64/hvm/ebs-gp3/ami-id', '24.04 minimal'],
  ['deeplearning/ami/arm64/oss-nvidia-driver-gpu-pytorch-2.6-ubuntu-24.04/latest/ami-id', '24.04 extended'],
  ['deeplearning/ami/x86_64/base-oss-nvidia-driver-gpu-amazon-linux-2023/latest/ami-id', '2023 extended'],
])('the id at %s tells its variant', (path, expected) => {
  for (const region of ['us-east-1', 'us-east-2', 'us-west-2', 'eu-west-1', 'eu-central-1', 'ap-northeast-1']) {
    const { release, variant, architecture } = publicImageSystem(idAt(path, region), region);
    expect([`${release} ${variant}`, architecture]).toEqual([expected, path.includes('arm64') ? 'arm64' : 'x86_64']);
  }
});

test("ECS's parameters have keys beside the id, singly and as JSON", () => {
  const folder = 'ecs/optimized-ami/amazon-linux-2023/recommended';
  const whole = JSON.parse(idAt(folder));
  expect(whole.image_name).toMatch(/^al2023-ami-ecs-hvm-2023\..*-x86_64$/);
  for (const [key, value] of Object.entries(whole)) expect(idAt(`${folder}/${key}`)).toBe(String(value));
});

test("a Marketplace product's parameter holds an id that we do not know", () => {
  const id = idAt('marketplace/prod-abcdefgh23456/latest');
  expect([isImageId(id), publicImageSystem(id)]).toEqual([true, undefined]);
});

test.each(['suse/sles/15-sp6/x86_64/latest', 'ami-amazon-linux-latest/al2031-ami-kernel-default-x86_64'])(
  'not knowing %s is our limit',
  (path) => expect(() => idAt(path)).toThrow('Stackyard does not know whether AWS has'),
);

test("a Windows image's id says that it is one", () => {
  const id = idAt('ami-windows-latest/Windows_Server-2022-English-Full-Base');
  expect([isImageId(id), isWindowsImage(id), publicImageSystem(id)]).toEqual([true, true, undefined]);
  expect(isWindowsImage(idAt('marketplace/prod-abcdefgh23456/latest'))).toBe(false);
});

test("Bottlerocket's version is beside its id", () => {
  expect(idAt('bottlerocket/aws-ecs-2/arm64/latest/image_version')).toMatch(/^1\.\d+\.\d+-[\da-f]{8}$/);
});

test.each([
  ['yum install -y httpd', 'stand-in'],
  ['apt-get install -y nginx', 'debian'],
  ['cfn-init --stack s --resource Box', 'debian'],
  ['cfn-init $(cat /etc/arguments)', 'debian'],
  ['# No yum here.\necho "not dnf"\nsudo apt update', 'debian'],
  ['# Was: apt-get install nginx\necho done', 'stand-in'],
  ['apt-get update || yum update', 'stand-in'],
  ['echo adapt', 'stand-in'],
])('an unknown id with the bootstrap %s gets %s, and says so', (bootstrap, family) => {
  expect(choice('emi-1234abcd', bootstrap, { config: { packages: { apt: { nginx: [] } } } })).toEqual({
    request: { family },
    substitution: expect.stringContaining('emi-1234abcd'),
  });
});

test('an override is no substitution', () => {
  const overrides = new Map([['ami-12345678', 'example.test/base:1']]);
  expect(choice('ami-12345678', 'yum', { overrides })).toEqual({ request: { base: 'example.test/base:1' } });
});
