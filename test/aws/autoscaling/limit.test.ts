import { EC2 } from '@aws-sdk/client-ec2';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { guestLimitFor } from '../../../src/aws/ec2/capacity.ts';
import { GroupStack } from '../../support/group-stack.ts';
import { oneGroup, rolling, SIGNAL } from '../../support/group-templates.ts';
import { oneInstance } from '../../support/guest-templates.ts';
import { startStackyard } from '../../support/stackyard.ts';

let yard;
beforeAll(async () => {
  yard = await startStackyard('--no-boot', '--max-guests=2');
});
afterAll(() => yard.dispose());

test('the limit follows from the memory', () => {
  expect([8 * 2 ** 30, 2 ** 20].map(guestLimitFor)).toEqual([32, 1]);
});

test.each([
  ['--max-guests=0', 'from 1 to 9999'],
  ['--time-scale=0.5', 'from 1 to 1000'],
  ['--time-scale=fast', 'from 1 to 1000'],
])('%s is refused', async (flag, message) => {
  expect(await yard.cli(['serve', flag])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

test('at the limit nothing more launches or starts, and a group can still roll', async () => {
  const ec2 = new EC2(yard.settings());
  const single = yard.write('single.json', oneInstance('true'));
  await yard.up(single);
  const InstanceIds = [(await ec2.describeInstances({})).Reservations[0].Instances[0].InstanceId];
  await ec2.stopInstances({ InstanceIds });

  const stack = new GroupStack(yard, 'full');
  expect(await stack.create(oneGroup(SIGNAL, rolling()))).toBe('CREATE_COMPLETE');
  await expect(ec2.startInstances({ InstanceIds })).rejects.toMatchObject({ name: 'InstanceLimitExceeded' });
  expect((await yard.up(single, '--name=another')).diagnosis).toMatchObject([
    { message: expect.stringContaining('--max-guests') },
  ]);
  expect(await stack.update(oneGroup(`date\n${SIGNAL}`, rolling()))).toBe('UPDATE_COMPLETE');
});
