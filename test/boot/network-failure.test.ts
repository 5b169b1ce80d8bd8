import { expect, onTestFinished, test, vi } from 'vitest';
import { networkPlan } from '../support/network-plans.ts';
import { NetworkWorld } from '../support/network-world.ts';

// An engine that withholds the capabilities that a router asks for.
vi.mock(import('../../src/compute/docker/connect.ts'), async (importOriginal) => {
  const original = await importOriginal();
  const connectRuntime: typeof original.connectRuntime = async (options) => {
    const engine = await original.connectRuntime(options);
    const create = engine.docker.createContainer.bind(engine.docker);
    vi.spyOn(engine.docker, 'createContainer').mockImplementation((container) => {
      if (container.HostConfig?.PidMode === 'host') container.HostConfig.CapAdd = [];
      return create(container);
    });
    return engine;
  };
  return { ...original, connectRuntime };
});

test('a router that cannot start says why', async () => {
  const world = new NetworkWorld();
  await world.open('packages');
  onTestFinished(() => world.dispose());
  await expect(world.compute.networks.apply(networkPlan('vpc-broken', []))).rejects.toThrow(
    /The router of vpc-broken does not run: .*mount failed: .*permission denied/i,
  );
  await world.compute.networks.remove('vpc-broken');
  expect(await world.withContainers((containers) => containers.list())).toEqual([]);
});
