import { expect, onTestFinished, test, vi } from 'vitest';
import { networkPlan } from '../support/network-plans.ts';
import { NetworkWorld } from '../support/network-world.ts';

// An engine that withholds the capabilities that a router asks for.
vi.mock(import('../../src/compute/docker/connect.ts'), async (importOriginal) => {
  const original = await importOriginal();
  const connectEngine: typeof original.connectEngine = async (options) => {
    const engine = await original.connectEngine(options);
    const create = engine.docker.createContainer.bind(engine.docker);
    vi.spyOn(engine.docker, 'createContainer').mockImplementation((container) => {
      if (container.HostConfig?.PidMode === 'host') container.HostConfig.CapAdd = [];
      return create(container);
    });
    return engine;
  };
  return { ...original, connectEngine };
});

test('a router that cannot start says why', async () => {
  const world = new NetworkWorld();
  await world.open('packages');
  onTestFinished(() => world.dispose());
  await expect(world.compute.applyNetwork(networkPlan('vpc-broken', []))).rejects.toThrow(
    /The router of vpc-broken does not run: .*mount failed: .*permission denied/i,
  );
  await world.compute.removeNetwork('vpc-broken');
  expect(await world.withContainers((containers) => containers.list())).toEqual([]);
});
