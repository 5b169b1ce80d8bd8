import type { ContainerCreateOptions, HostConfig } from 'dockerode';
import type { ContainerEngine } from './connect.ts';

export interface GuestContainerSpec {
  name: string;
  hostname: string;
  /** The DNS search domain. */
  domain: string;
  /** The engine's name for a guest image. */
  image: string;
  labels: Record<string, string>;
  /** In PEM. The guest trusts it. */
  caCertificate: string;
}

/** What the image's `systemd-reboot.service` exits with. systemd-nspawn gives the number the same meaning. */
const REBOOT_EXIT_CODE = 133;

/** Whether a guest's container that ended with this code asked to be started again, rather than powered off or died. */
export function exitedToReboot(exitCode: number): boolean {
  return exitCode === REBOOT_EXIT_CODE;
}

/** A guest waits, once started, until an `eth0` is moved into its network namespace and brought up. */
export function guestContainerOptions(engine: ContainerEngine, spec: GuestContainerSpec): ContainerCreateOptions {
  const HostConfig: HostConfig & { CgroupnsMode: string } = {
    NetworkMode: 'none',
    // The entry script drops SYS_ADMIN. The last three are Docker's defaults but not those of every Podman.
    CapAdd: ['SYS_ADMIN', 'NET_ADMIN', 'NET_RAW', 'AUDIT_WRITE', 'SYS_CHROOT'],
    SecurityOpt: engine.unconfined,
    Tmpfs: { '/run': 'rw,exec,nosuid,nodev,mode=755', '/run/lock': 'rw,nosuid,nodev,mode=1777' },
    LogConfig: { Type: 'json-file', Config: { 'max-size': '4m' } },
    CgroupnsMode: 'private',
  };
  return {
    name: spec.name,
    Image: spec.image,
    Hostname: spec.hostname,
    Labels: spec.labels,
    User: '0:0',
    Entrypoint: ['/opt/stackyard/bin/boot'],
    Env: [`STACKYARD_DOMAIN=${spec.domain}`, `STACKYARD_CA=${Buffer.from(spec.caCertificate).toString('base64')}`],
    // Only a container with a terminal has a /dev/console.
    Tty: true,
    // SIGRTMIN+4, on which systemd powers off.
    StopSignal: '38',
    HostConfig,
  };
}
