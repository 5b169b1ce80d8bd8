import { NetworkWorld } from './network-world.ts';

/** The real Compute, as `testComputeContract` wants it. */
export async function openContainerBackEnd() {
  const world = new NetworkWorld();
  await world.open('packages');
  return {
    get compute() {
      return world.compute;
    },
    restart: () => world.compute.close().then(() => world.open('packages')),
    async stateOf(id) {
      const found = await world.withContainers((containers) => containers.inspect(id));
      return found && (found.State.Running ? 'running' : 'stopped');
    },
    writeFile: (id, path, text) => world.sh(id, `printf ${text} >${path}`),
    powerOff: (id) => world.sh(id, 'until systemctl --no-block poweroff; do sleep 0.2; done'),
    destroy: (id) => world.withContainers((containers) => containers.remove(id)),
    dispose: () => world.compute.removeAll().finally(() => world.dispose()),
  };
}
