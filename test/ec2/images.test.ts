import { expect, test } from 'vitest';
import { chooseImage, isImageId } from '../../src/services/ec2/image-catalogue.ts';
import { publicImageParameter } from '../../src/services/ec2/public-images.ts';

const idAt = (path, region = 'us-east-1') => publicImageParameter(`/aws/service/${path}`, region);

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
  expect(chooseImage(id, 'apt-get install nginx', new Map()).request).toMatchObject(request);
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

test('Windows is refused by name', () => {
  expect(() => idAt('ami-windows-latest/Windows_Server-2022-English-Full-Base')).toThrow('Stackyard boots Linux only');
});

test.each([
  ['yum install -y httpd', 'stand-in'],
  ['apt-get install -y nginx', 'debian'],
  ['{"packages":{"apt":{"nginx":[]}}}', 'debian'],
  ['apt-get update || yum update', 'stand-in'],
  ['echo adapt', 'stand-in'],
])('an unknown id with the bootstrap %s gets %s, and says so', (bootstrap, family) => {
  expect(chooseImage('emi-1234abcd', bootstrap, new Map())).toEqual({
    request: { family },
    substitution: expect.stringContaining('emi-1234abcd'),
  });
});

test('an override is no substitution', () => {
  const overrides = new Map([['ami-12345678', 'example.test/base:1']]);
  expect(chooseImage('ami-12345678', 'yum', overrides)).toEqual({ request: { base: 'example.test/base:1' } });
});
