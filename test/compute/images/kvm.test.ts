// The helper containers are played here, because no test may run KVM.
import { Readable } from 'node:stream';
import { afterEach, expect, test, vi } from 'vitest';
import { succeedsInHelper, withHelper } from '../../../src/compute/docker/helper-container.ts';
import { MachineImages } from '../../../src/compute/images/machine-images.ts';

vi.mock('../../../src/compute/docker/helper-container.ts');
afterEach(() => vi.unstubAllEnvs());

const DENIED = 'Could not access KVM kernel module: Permission denied';
const ends =
  (status, complaint = '') =>
  (_runtime, _spec, use) =>
    use({ stdout: Readable.from([]), stderr: Readable.from([complaint]), exitCode: Promise.resolve(status) });

test.each([
  [{ hasFlag: false }, true, /no vmx or svm flag.*firmware/],
  [{ isBuilt: false }, false, /will use KVM if a probe boots/],
  [{ probe: ends(0) }, false, /^Virtual machines use KVM$/],
  [{ probe: ends(124) }, true, /no kernel booted on \/dev\/kvm\. For KVM, load the module kvm_intel or kvm_amd\.$/],
  [{ probe: ends(1, `${DENIED}\nmore\n`), rootless: true }, true, /Permission denied\)\. .*setfacl/],
  [{ probe: () => Promise.reject(new Error('no such file')) }, true, /could not be given \/dev\/kvm \(no such file\)/],
])('doctor says how machines run with %j, and how to get KVM', async (host, emulated, words) => {
  const { hasFlag = true, isBuilt = true, probe, rootless } = host;
  vi.stubEnv('STACKYARD_KVM', undefined);
  vi.mocked(succeedsInHelper).mockResolvedValue(hasFlag);
  vi.mocked(withHelper).mockReset().mockImplementation(probe);
  const images = new MachineImages({
    runtime: { architecture: 'amd64', rootless },
    builder: { debian: () => ({}), stack: () => ({ ensure: async () => {} }), inspect: async () => isBuilt },
    node: { key: '' },
    anyImage: async () => '',
  });
  expect(await images.describe()).toEqual({ emulated, text: expect.stringMatching(words) });
  expect(withHelper).toHaveBeenCalledTimes(probe ? 1 : 0);
});
