import { text } from 'node:stream/consumers';
import { messageOf } from '../../lib/host-error.ts';
import type { ContainerRuntime } from '../docker/connect.ts';
import { succeedsInHelper, withHelper } from '../docker/helper-container.ts';

// This file decides whether virtual machines use KVM. A host may have a /dev/kvm that opens and runs nothing, so only
// a kernel that has booted on it counts.

export const KVM_DEVICE = { PathOnHost: '/dev/kvm', PathInContainer: '/dev/kvm', CgroupPermissions: 'rw' };

/** With KVM the probe takes about a second. */
const BOOT_PROBE = `mkdir /tmp/task && : >/tmp/task/task && timeout 20 /opt/machine/appliance kvm /tmp/task driver=null-co`;

/** Gives the reason not to try KVM, with its cure, or nothing. It never touches the device. `image` is any of ours. */
export async function obstacleToKvm(runtime: ContainerRuntime, image: string): Promise<string | undefined> {
  if (process.env.STACKYARD_KVM === 'off') return 'STACKYARD_KVM is `off`. Unset it to try KVM.';
  if (await succeedsInHelper(runtime, { image, command: ['grep', '-qwE', 'vmx|svm', '/proc/cpuinfo'] }))
    return undefined;
  return (
    "the container runtime's processor has no vmx or svm flag. For KVM, turn virtualization on in the firmware or, " +
    'if the host is itself a virtual machine, nested virtualization in its hypervisor.'
  );
}

/** Boots a kernel with KVM, and gives the reason why that failed, with its cure, or nothing. */
export async function probeKvm(runtime: ContainerRuntime, qemuImage: string): Promise<string | undefined> {
  // A rootless container loses its user's other groups, so being in the group `kvm` is not enough.
  const cure = `For KVM, load the module kvm_intel or kvm_amd${runtime.rootless ? ', and run `sudo setfacl -m u:$USER:rw /dev/kvm`' : ''}.`;
  const probe = { image: qemuImage, command: ['sh', '-c', BOOT_PROBE], hostConfig: { Devices: [KVM_DEVICE] } };
  try {
    return await withHelper(runtime, probe, async ({ stdout, stderr, exitCode }) => {
      stdout.resume();
      const [complaint, status] = await Promise.all([text(stderr), exitCode]);
      const [reason] = complaint.trim().split(/\r?\n/);
      return status === 0 ? undefined : `no kernel booted on /dev/kvm${reason ? ` (${reason})` : ''}. ${cure}`;
    });
  } catch (error) {
    return `a container could not be given /dev/kvm (${messageOf(error).trim()}). ${cure}`;
  }
}
