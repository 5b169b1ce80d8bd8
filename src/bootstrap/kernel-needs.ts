import { isRootDevice } from '../schemas/requests/block-devices.ts';
import type { Place } from '../template/source-map.ts';
import { type Boot, type BootEvent, type CallEvent, callsOf, stepEventsOf } from './boot.ts';
import { ASSOCIATION, DOCUMENT } from './documents.ts';
import type { Call } from './shell/script.ts';
import { isKnown, shown, type Text } from './text.ts';

// This file finds what a bootstrap does that a container cannot, so that its instance needs a virtual machine.

export interface KernelNeed {
  feature: 'containers' | 'disk' | 'mount' | 'swap' | 'module' | 'sysctl' | 'sandbox' | 'reboot' | 'volume';
  /** A clause to follow "because". It names programs and settings, and never an argument, which may be secret. */
  reason: string;
}

export type PlacedNeed = KernelNeed & { place: Place };

/** Programs that need a kernel of their own whatever they are asked to do, short of naming their version. */
const PROGRAMS: [KernelNeed['feature'], RegExp][] = [
  ['containers', /^(docker|dockerd|docker-compose|podman|podman-compose|buildah|nerdctl|ctr|containerd|finch)$/],
  ['containers', /^(kubeadm|k3s|k3d|k0s|microk8s|minikube|kind|lxd|lxc|systemd-nspawn)$/],
  ['disk', /^(mkfs(\.\w+)?|mke2fs|parted|s?[fg]disk|partprobe|wipefs|losetup|cryptsetup|mdadm|zpool|ebsnvme-id)$/],
  ['disk', /^((pv|vg|lv)(create|extend|resize)|growpart|resize2fs|xfs_growfs|tune2fs|e2label)$/],
  ['mount', /^(s3fs|mount-s3|goofys|sshfs|exportfs)$/],
  ['swap', /^swapon$/],
  ['module', /^(modprobe|insmod|dkms|wg-quick|openvpn)$/],
];
const ONLY_INFORMS = /^(-v|--version|version|--help|help|login|logout|completion|context|-l|--list|-s|--show)$/;

const SERVICES: [KernelNeed['feature'], RegExp][] = [
  ['containers', /^(docker|containerd|crio|podman|kubelet|k3s|rke2-\w+)(\.service|\.socket)?$/],
  ['mount', /^(nfs|nfs-server|nfs-kernel-server|autofs)(\.service)?$/],
  ['module', /^(wg-quick@|openvpn|strongswan|ipsec)/],
];
const CONTAINER_PACKAGE = /^(docker|docker\.io|docker-(ce|engine)|moby-engine|podman|microk8s)($|[=-]\d)/;
const CONTAINER_INSTALLER = /\bget\.(docker\.com|k3s\.io|rke2\.io)\b/;
const MACHINE_TYPE = /^AWS::(EC2::Instance|AutoScaling::AutoScalingGroup)$/;
const PACKAGE_MANAGER = /^(yum|dnf|apt|apt-get|amazon-linux-extras|snap|zypper)$/;

/** Matches the path of a disk, unless it only tells the AWS CLI where to attach one. */
export const DEVICE = /(?<!--device[ =]["']?)\/dev\/((sd|xvd)[a-z]|nvme\d|disk\/by-)/;
const ONLY_PRINTS = /^(echo|printf|logger|grep|sed|awk|cfn-signal)$/;

/** A container may set its host name and its network's settings, except those that all networks share. */
const SHARED_SETTING =
  /\b(?:(?:vm|fs|user|kernel(?![./]hostname))[./][a-z][\w./-]*|net[./](?:bridge[./][\w-]+|core[./](?:[rw]mem_\w+|netdev_\w+|default_qdisc|bpf_\w+)|ipv4[./](?:tcp|udp)_mem|netfilter[./]nf_conntrack_max))/;
const SETS_SHARED = new RegExp(`(?:^|[\\s"'])(${SHARED_SETTING.source}) *=`);
const KERNEL_FILE = new RegExp(`^/proc/sys/${SHARED_SETTING.source}|^/sys/(kernel|block|module|devices)/`);

/** The router mounts these for a container. */
const NETWORK_FILES = /\b(efs|nfs4?)\b/i;
/** The type in a line of /etc/fstab. */
const LOCAL_FSTAB_ENTRY = /\s\S*[/\uE001]\S*\s+(ext[234]|xfs|btrfs|tmpfs|vfat|auto|none|cifs|fuse[.\w-]*)\s+[a-z_]/;
/** The settings of a systemd unit that keep its service from files. They need mounts. */
export const UNIT_SANDBOX =
  /^[ \t]*(ProtectSystem|ProtectHome|ReadOnlyPaths|InaccessiblePaths|BindPaths|BindReadOnlyPaths|TemporaryFileSystem)=(?!no\b|false\b|$)/m;

/** Gives the first thing in a boot that needs a kernel of its own. Code that cannot be read is taken to need none. */
export function kernelNeedOf(boot: Boot): PlacedNeed | undefined {
  const skipped = new Set<BootEvent>();
  const skip = (event: BootEvent): void => {
    if (skipped.has(event)) return;
    skipped.add(event);
    event.children.forEach(skip);
  };
  for (const event of callsOf(boot)) if (event.call.ruledOut || event.call.runsOnly) skip(event);
  const run = { ...boot, timeline: boot.timeline.filter((event) => !skipped.has(event)) };
  return needOfCloudConfig(run) ?? needOfCalls(run) ?? needOfInit(run) ?? needOfUnits(run);
}

export const ATTACHED_VOLUME: KernelNeed = { feature: 'volume', reason: 'a volume is attached to it' };

/**
 * A volume that is mapped under any image's root name is meant as the root, and nothing will look for its device. It
 * needs a real disk only to outlive its instance.
 */
export function needOfVolumes(devices: string[], keepsRoot: boolean): KernelNeed | undefined {
  const device = devices.find((each) => !isRootDevice(each, undefined));
  if (device !== undefined) return { feature: 'volume', reason: `it has a volume at ${device}` };
  return keepsRoot ? { feature: 'volume', reason: 'its root volume outlives it' } : undefined;
}

/** Picks the documents and associations that may run on a resource's instances: all but those aimed at other machines. */
export function documentsFor<Resource extends { logicalId: string; type: string; dependsOn: string[] }>(
  machine: string,
  resources: Resource[],
): Resource[] {
  const machines = new Set(resources.flatMap(({ logicalId, type }) => (MACHINE_TYPE.test(type) ? logicalId : [])));
  const associations = resources.filter(({ type }) => type === ASSOCIATION);
  return [...resources.filter(({ type }) => type === DOCUMENT), ...associations].filter((document) => {
    const runners = associations.filter((each) => each === document || each.dependsOn.includes(document.logicalId));
    const aims = runners.map(({ dependsOn }) => dependsOn.filter((each) => machines.has(each)));
    return aims.length === 0 || aims.some((aim) => aim.length === 0 || aim.includes(machine));
  });
}

export function needOfDocument<Need extends KernelNeed>(logicalId: string, need: Need): Need {
  return { ...need, reason: need.reason.replace('its bootstrap', `the script of ${logicalId}`) };
}

function needOfCloudConfig({ parts }: Boot): PlacedNeed | undefined {
  for (const part of parts) {
    if (part.format !== 'cloud-config') continue;
    const [module] = part.config.diskModules;
    const name = part.config.packages.find((each) => CONTAINER_PACKAGE.test(each));
    if (module) {
      const feature = module.key === 'swap' ? 'swap' : module.key === 'mounts' ? 'mount' : 'disk';
      return { feature, reason: `its cloud-config has ${module.key}`, place: module.place };
    }
    if (name) return { ...installs(name), place: part.text.placeAt(Math.max(0, part.text.value.indexOf(name))) };
  }
  return undefined;
}

function needOfCalls(boot: Boot): PlacedNeed | undefined {
  let written: string | undefined;
  const texts = (): string => (written ??= writtenIn(boot).map(withoutComments).join('\n'));
  for (const event of callsOf(boot)) {
    const need = needOfCall(event.call, texts);
    if (need && mayRun(boot, event)) return { ...need, place: event.call.place };
  }
  return undefined;
}

/** A script that no command was seen to run counts if a unit, a crontab or cloud-init will run it. */
function mayRun({ files }: Boot, { reach, script }: CallEvent): boolean {
  if (reach !== 'latent') return true;
  const path = [...files.values()].find(({ text }) => text === script.text)?.path;
  if (path === undefined || /^\/(etc\/(cron|rc|init)|var\/lib\/cloud\/scripts)/.test(path)) return true;
  return [...files.values()].some((file) => /\/(systemd|cron)/.test(file.path) && file.text.value.includes(path));
}

/** `texts` gives all that the machine is given, for a command that reads its orders from a file. */
function needOfCall(call: Call, texts: () => string): KernelNeed | undefined {
  const { program, words, writes, tested } = call;
  const [, ...rest] = words;
  const operands = rest.filter((word) => !word.startsWith('-'));
  const feature = PROGRAMS.find(([, pattern]) => pattern.test(program))?.[0];
  if (feature) {
    const informs = rest
      .slice(0, 2)
      .some((word, index) => ONLY_INFORMS.test(word) && (index === 0 || word === 'version'));
    return informs ? undefined : { feature, reason: `its bootstrap runs ${program}` };
  }
  if (PACKAGE_MANAGER.test(program) && operands[0] === 'install') {
    const name = operands.find((each) => CONTAINER_PACKAGE.test(each));
    return name === undefined ? undefined : installs(name);
  }
  if (/^(curl|wget)$/.test(program)) {
    const host = CONTAINER_INSTALLER.exec(rest.join(' '))?.[0];
    return host ? { feature: 'containers', reason: `its bootstrap fetches the installer at ${host}` } : undefined;
  }
  if (/^(systemctl|service)$/.test(program) && operands.some((word) => /^(start|restart|enable)$/.test(word))) {
    return operands.map(needOfService).find(Boolean);
  }
  if (program === 'mount') return needOfMount(rest, texts);
  // A script that allows for a setting's refusal does without it.
  if (program === 'sysctl') return tested ? undefined : needOfSysctl(rest, texts);
  const file = [...writes, ...(program === 'tee' ? operands : [])].find((path) => KERNEL_FILE.test(path));
  if (file && !tested) return { feature: 'sysctl', reason: `its bootstrap writes to ${shown(file)}` };
  if (program === 'reboot' && rest.some((word) => /^(-f|--force)$/.test(word))) {
    return { feature: 'reboot', reason: 'its bootstrap runs reboot --force' };
  }
  if (program === 'aws' && rest.includes('attach-volume')) {
    return { feature: 'disk', reason: 'its bootstrap attaches a volume' };
  }
  const usesDevice = program !== 'aws' && !ONLY_PRINTS.test(program) && rest.some((word) => DEVICE.test(word));
  return usesDevice ? { feature: 'disk', reason: 'its bootstrap uses a block device' } : undefined;
}

function installs(name: string): KernelNeed {
  return { feature: 'containers', reason: `its bootstrap installs ${CONTAINER_PACKAGE.exec(name)?.[1]}` };
}

function needOfService(name: string): KernelNeed | undefined {
  const feature = SERVICES.find(([, pattern]) => pattern.test(name))?.[0];
  return feature && { feature, reason: `its bootstrap starts ${shown(name)}` };
}

function needOfMount(words: string[], texts: () => string): KernelNeed | undefined {
  const need: KernelNeed = { feature: 'mount', reason: 'its bootstrap mounts something other than EFS' };
  const valueOf = (option: RegExp): string | undefined => words.find((_, at) => option.test(words[at - 1] ?? ''));
  const type = valueOf(/^(-[a-z]*t|--types)$/);
  const options = valueOf(/^(-[a-z]*o|--options)$/);
  const operands = words.filter((word) => !word.startsWith('-') && word !== type && word !== options);
  const mountsAll = words.some((word) => /^(-[a-z]*a[a-z]*|--all)$/.test(word));
  if (operands.length === 0 && !mountsAll) return undefined;
  if (type && isKnown(type)) return NETWORK_FILES.test(type) ? undefined : need;
  if (/remount|bind/.test(options ?? '')) return need;
  const [source = ''] = operands;
  // With fewer than two operands, /etc/fstab says what is mounted.
  if (operands.length < 2) return LOCAL_FSTAB_ENTRY.test(texts()) ? need : undefined;
  const isRemote = source.includes(':') || (source.startsWith('\uE000') && NETWORK_FILES.test(texts()));
  return isRemote ? undefined : need;
}

function needOfSysctl(words: string[], texts: () => string): KernelNeed | undefined {
  const loadsFiles = words.some((word) => /^(-[a-z]*p|--load|--system)/.test(word));
  const setting = SETS_SHARED.exec(loadsFiles ? texts() : words.join(' '))?.[1];
  return setting ? { feature: 'sysctl', reason: `its bootstrap sets ${setting}` } : undefined;
}

function needOfInit(boot: Boot): PlacedNeed | undefined {
  for (const { init, step } of stepEventsOf(boot)) {
    const { action, path } = step;
    const packages = action.kind === 'packages' && PACKAGE_MANAGER.test(action.manager) ? action.packages : [];
    const name = packages.find((each) => CONTAINER_PACKAGE.test(each.name))?.name;
    if (name) return { ...installs(name), place: init.placeOf([...path, name]) };
    const need = action.kind === 'service' && action.ensureRunning ? needOfService(action.name) : undefined;
    if (need) return { ...need, place: init.placeOf(path) };
  }
  return undefined;
}

function needOfUnits(boot: Boot): PlacedNeed | undefined {
  for (const text of writtenIn(boot)) {
    const { value } = text;
    const setting = UNIT_SANDBOX.exec(value);
    if (setting) {
      return { feature: 'sandbox', reason: `one of its units has ${setting[1]}`, place: text.placeAt(setting.index) };
    }
    const section = /^[ \t]*\[(Mount|Swap)\][ \t]*\r?$/m.exec(value);
    if (section) {
      const feature = section[1] === 'Swap' ? 'swap' : 'mount';
      return { feature, reason: `its bootstrap writes a ${feature} unit`, place: text.placeAt(section.index) };
    }
  }
  return undefined;
}

function writtenIn({ parts, files, scripts }: Boot): Text[] {
  return [...new Set([...files.values(), ...scripts.keys(), ...parts].map(({ text }) => text))];
}

function withoutComments({ value }: Text): string {
  return value.replace(/^[ \t]*#.*/gm, '');
}
