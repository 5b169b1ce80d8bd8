import { expect, test, vi } from 'vitest';
import { ContainerNetworks } from '../../src/compute/networks/container-networks.ts';

test("a removed VPC's network and its health report are not kept, even if its drops are asked for", async () => {
  const onHealth = vi.fn();
  const networks = new ContainerNetworks({ containers: { remove: async () => {} }, onHealth });
  const of = vi.spyOn(networks, 'of');
  await networks.remove('vpc-1');
  expect(onHealth).toHaveBeenCalledWith('vpc-1', {});

  of.mockClear();
  expect(await networks.drops('vpc-1')).toEqual([]);
  expect(of).not.toHaveBeenCalled();
});
