import { existsSync, readFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { HostError } from '../../lib/host-error.ts';
import type { ContainerRuntime } from './connect.ts';

// This file refuses a container runtime that cannot boot guests, and advises on one that will boot them badly.

/** Limits that the kernel sets for each user. The root users of all guests are one and the same to it. */
const QUOTAS = [
  { setting: 'fs.inotify.max_user_instances', perGuest: 8, bindsRoot: true },
  { setting: 'kernel.keys.maxkeys', perGuest: 10, bindsRoot: false },
];
const GUESTS_ENOUGH = 100;

/** Closes and refuses a runtime on which no guest can boot, which would otherwise show only after an image's build. */
export async function checkRequirements(runtime: ContainerRuntime): Promise<void> {
  if (!runtime.rootless || (runtime.cgroupVersion === 2 && runtime.cgroupDriver === 'systemd')) return;
  await runtime.abandon();
  const problem = 'The container runtime is rootless and cannot give guests cgroups of their own, which systemd needs';
  if (runtime.cgroupVersion === 1) {
    throw new HostError(
      `${problem}: this host has cgroup v1.`,
      'Run Stackyard as root, or use a Docker daemon of root.',
    );
  }
  throw new HostError(
    `${problem}: it does not use a systemd session of yours.`,
    'Log in directly or by ssh, not through su or sudo, or run `sudo loginctl enable-linger $USER`. ' +
      "If it stays so, install dbus-user-session and set the runtime's cgroup manager to systemd.",
  );
}

/** Lists what will slow guests down or end them, each with its cure. */
export function adviceOn(runtime: ContainerRuntime): string[] {
  return [
    ...storageAdvice(runtime),
    ...(runtime.sharesKernel ? [...sessionAdvice(runtime), ...quotaAdvice(runtime)] : []),
  ];
}

function storageAdvice({ kind, rootless, storageDriver }: ContainerRuntime): string[] {
  if (storageDriver !== 'vfs') return [];
  const settings = `${rootless ? '~/.config' : '/etc'}/containers/storage.conf`;
  const cure =
    kind === 'podman'
      ? 'Run `podman system reset`, which deletes all your images and containers, then write the lines `[storage]` ' +
        `and \`driver = "overlay"\` to ${settings}.`
      : 'Give it the overlay2 driver.';
  return [`The runtime's storage driver is vfs, which copies a whole image, about 1 GB, for each guest. ${cure}`];
}

function sessionAdvice({ rootless }: ContainerRuntime): string[] {
  if (!rootless || existsSync(`/var/lib/systemd/linger/${userInfo().username}`)) return [];
  return ['Guests may end when you log out. To keep them, run `loginctl enable-linger`.'];
}

function quotaAdvice({ rootless }: ContainerRuntime): string[] {
  return QUOTAS.filter(({ bindsRoot }) => bindsRoot || rootless).flatMap(({ setting, perGuest }) => {
    const file = `/proc/sys/${setting.replaceAll('.', '/')}`;
    const room = existsSync(file) ? Math.floor(Number(readFileSync(file, 'utf8')) / perGuest) : Infinity;
    if (room >= GUESTS_ENOUGH) return [];
    return `The kernel's ${setting} leaves room for at most ${room} guests. For more, run \`sudo sysctl ${setting}=2048\`.`;
  });
}
