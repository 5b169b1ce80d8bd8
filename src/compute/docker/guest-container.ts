import type { ContainerCreateOptions, ContainerInspectInfo, HostConfig } from 'dockerode';
import { REBOOT_EXIT_CODE } from '../../protocol/machine.ts';
import type { ContainerRuntime } from './connect.ts';
import { memoryLimit } from './memory-limit.ts';

export interface GuestContainerSpec {
  name: string;
  hostname: string;
  /** The DNS search domain. */
  domain: string;
  /** The runtime's name for a guest image. */
  image: string;
  labels: Record<string, string>;
  /** The certificate that the guest trusts, in PEM. */
  caCertificate: string;
  diskBytes?: number;
  memoryBytes?: number;
  /** Where the volume that has the container's name is mounted. */
  volumeFolder?: string;
}

/** systemd powers off on SIGRTMIN+4, and reboots on SIGRTMIN+5. */
export const SIGNALS = { powerOff: '38', reboot: '39' };

/** How a guest's container that does not run came to end. */
export function endingOf(state: ContainerInspectInfo['State']): 'rebooted' | 'powered-off' | 'died' {
  // After the host has lost power, Podman has seen no end, and the code is that of an earlier run or 0.
  if (!(Date.parse(state.FinishedAt) >= Date.parse(state.StartedAt))) return 'died';
  if (state.ExitCode === REBOOT_EXIT_CODE) return 'rebooted';
  return state.ExitCode === 0 ? 'powered-off' : 'died';
}

/** A guest waits, once started, until an `eth0` is moved into its network namespace and brought up. */
export function guestContainerOptions(runtime: ContainerRuntime, spec: GuestContainerSpec): ContainerCreateOptions {
  const HostConfig: HostConfig & { CgroupnsMode: string } = {
    ...memoryLimit(runtime, spec.memoryBytes),
    NetworkMode: 'none',
    // The entry script drops SYS_ADMIN. The last three are Docker's defaults but not those of every Podman.
    CapAdd: ['SYS_ADMIN', 'NET_ADMIN', 'NET_RAW', 'AUDIT_WRITE', 'SYS_CHROOT'],
    SecurityOpt: runtime.unconfined,
    Tmpfs: { '/run': 'rw,exec,nosuid,nodev,mode=755', '/run/lock': 'rw,nosuid,nodev,mode=1777' },
    // With one file, Docker would keep nothing at the moment that it is full.
    LogConfig: { Type: 'json-file', Config: { 'max-size': '4m', 'max-file': '2' } },
    CgroupnsMode: 'private',
    Binds: spec.volumeFolder ? [`${spec.name}:${spec.volumeFolder}:z`] : [],
  };
  return {
    name: spec.name,
    Image: spec.image,
    Hostname: spec.hostname,
    Labels: spec.labels,
    User: '0:0',
    Entrypoint: ['/opt/stackyard/bin/boot'],
    Env: [
      // A baked image holds the value that its first guest had.
      `HOSTNAME=${spec.hostname}`,
      `STACKYARD_GUEST=${spec.name}`,
      `STACKYARD_DOMAIN=${spec.domain}`,
      `STACKYARD_CA=${Buffer.from(spec.caCertificate).toString('base64')}`,
      `STACKYARD_DISK_BYTES=${spec.diskBytes ?? ''}`,
    ],
    // Only a container with a terminal has a /dev/console.
    Tty: true,
    // A runtime that shuts down sends this signal. The image's `stackyard-power-cut.service` answers it.
    StopSignal: 'SIGPWR',
    HostConfig,
  };
}
