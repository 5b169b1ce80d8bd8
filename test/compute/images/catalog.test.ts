import { describe, expect, test } from 'vitest';
import { choose } from '../../../src/compute/images/catalog.ts';

describe('the image for a system', () => {
  test.each([
    ['amazon-linux-2023', undefined, 'amazonlinux:2023', { defaultUser: 'ec2-user', standIn: '2023' }],
    ['ubuntu', '22.04', 'ubuntu:22.04', { defaultUser: 'ubuntu' }],
  ])('%s %s is pulled, and has a substitute with the same login name', (family, release, image, recipe) => {
    expect(choose(family, release)).toMatchObject({ official: { base: { image } }, substitute: { recipe } });
  });

  test.each([
    ['ubuntu', '16.04'],
    ['debian', '10'],
    ['debian', 'constructor'],
  ])('%s %s has only a substitute', (family, release) => {
    const { official, substitute } = choose(family, release);
    expect(official).toBeUndefined();
    expect(substitute.base).toEqual({ debian: '12' });
  });
});
