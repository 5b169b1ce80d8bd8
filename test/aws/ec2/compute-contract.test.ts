import { testComputeContract } from '../../support/compute-contract.ts';
import { FakeCompute } from '../../support/fake-compute.ts';

testComputeContract(() => {
  const compute = new FakeCompute();
  return {
    compute,
    restart: () => (compute.haltListeners = []),
    stateOf: (id) => compute.guests.get(id),
    writeFile: (_id, path, text) => compute.files.set(path, text),
    powerOff: (id) => compute.halt(id),
    destroy: (id) => compute.halt(id, 'removed'),
    dispose: () => {},
  };
});
