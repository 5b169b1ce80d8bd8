import { existsSync } from 'node:fs';
import { homedir, release } from 'node:os';
import { join } from 'node:path';
import Dockerode from 'dockerode';
import { containerMemoryLimit } from '../../lib/container-limits.ts';
import { HostError, messageOf } from '../../lib/host-error.ts';
import { PROXY_VARIABLES } from '../../lib/proxy/settings.ts';
import { startPodmanService } from './podman-service.ts';
import { findProgram } from './programs.ts';
import { repeatFailedRequests } from './repeat-requests.ts';

export interface ContainerRuntime {
  docker: Dockerode;
  kind: 'docker' | 'podman';
  version: string;
  /** The architecture, as OCI names it: `amd64`, `arm64`. */
  architecture: string;
  memoryBytes: number;
  rootless: boolean;
  cgroupVersion: 1 | 2;
  /** `systemd`, `cgroupfs` or `none`. */
  cgroupDriver: string;
  storageDriver: string;
  /** Where it keeps containers and volumes, on its own host. */
  dataFolder: string;
  /** Whether the runtime uses this host's kernel. One in a virtual machine does not, nor do most remote ones. */
  sharesKernel: boolean;
  /** The `SecurityOpt` entries that lift this runtime's AppArmor or SELinux confinement, which forbids every mount. */
  unconfined: string[];
  /** Whether its pulls go through an HTTP proxy. */
  hasProxy: boolean;
  /** Ends the Podman service if it is ours. Containers keep running. */
  close(): Promise<void>;
  /** Closes a runtime that cannot be used, and leaves no process that we started. */
  abandon(): Promise<void>;
}

export interface ConnectOptions {
  /** Where a Podman service of our own writes its log. */
  runFolder: string;
  log: (message: string) => void;
}

/** Finds a container runtime: `DOCKER_HOST`, else the first usual socket that answers, else the `podman` program. */
export async function connectRuntime({ runFolder, log }: ConnectOptions): Promise<ContainerRuntime> {
  if (process.env.DOCKER_HOST) return connectToNamedHost(process.env.DOCKER_HOST, log);

  let refusal: HostError | undefined;
  for (const socketPath of usualSockets().filter((path) => existsSync(path))) {
    try {
      return await describeRuntime(new Dockerode({ socketPath }), log);
    } catch (error) {
      refusal ??= unreachable(socketPath, error);
      log(`Passing over ${socketPath}: ${messageOf(error)}`);
    }
  }

  const podman = process.platform === 'linux' ? findProgram('podman') : undefined;
  if (!podman) throw refusal ?? noRuntime();
  const service = await startPodmanService(podman, runFolder);
  log(`Started a Podman service at ${service.socketPath}`);
  try {
    const described = await describeRuntime(new Dockerode({ socketPath: service.socketPath }), log);
    // Podman reports the machine's memory even from inside a container.
    const memoryBytes = Math.min(described.memoryBytes, containerMemoryLimit());
    return { ...described, memoryBytes, close: service.stop, abandon: service.abandon };
  } catch (error) {
    await service.abandon();
    throw new HostError(`Podman does not work: ${messageOf(error)}.`, 'Fix what `podman info` reports.');
  }
}

async function connectToNamedHost(address: string, log: ConnectOptions['log']): Promise<ContainerRuntime> {
  try {
    return await describeRuntime(new Dockerode(), log);
  } catch (error) {
    throw unreachable(`${address} (DOCKER_HOST)`, error);
  }
}

function usualSockets(): string[] {
  const session = process.env.XDG_RUNTIME_DIR;
  const inHome = ['.docker/run', '.docker/desktop', '.colima/default', '.orbstack/run', '.rd'];
  return [
    '/var/run/docker.sock',
    ...inHome.map((folder) => join(homedir(), folder, 'docker.sock')),
    ...(session ? [join(session, 'docker.sock'), join(session, 'podman/podman.sock')] : []),
    ...(process.getuid?.() === 0 ? ['/run/podman/podman.sock'] : []),
  ];
}

/** Docker names an architecture as `uname` does, and Podman as OCI does. */
const OCI_ARCHITECTURES: Record<string, string> = { x86_64: 'amd64', aarch64: 'arm64' };

interface RuntimeInfo {
  Architecture: string;
  CgroupDriver: string;
  CgroupVersion?: string;
  DockerRootDir: string;
  Driver: string;
  HttpsProxy?: string;
  KernelVersion: string;
  MemTotal: number;
  /** Only Podman has this member. Docker lists `rootless` among its security options. */
  Rootless?: boolean;
  SecurityOptions?: string[];
  ServerVersion: string;
}

async function describeRuntime(docker: Dockerode, log: ConnectOptions['log']): Promise<ContainerRuntime> {
  repeatFailedRequests(docker, log);
  // This is the only question, because Podman searches the host's packages for each answer, also that of /version.
  const info = (await docker.info()) as RuntimeInfo;
  const has = (feature: string): boolean =>
    (info.SecurityOptions ?? []).some((option) => option.split(',').includes(`name=${feature}`));
  const kind = 'Rootless' in info ? 'podman' : 'docker';
  const hasProxy = Boolean(info.HttpsProxy);
  if (kind === 'podman' && (hasProxy || PROXY_VARIABLES.some((name) => process.env[name]))) withholdProxy(docker);
  return {
    docker,
    kind,
    hasProxy,
    version: info.ServerVersion,
    architecture: OCI_ARCHITECTURES[info.Architecture] ?? info.Architecture,
    memoryBytes: info.MemTotal,
    rootless: info.Rootless ?? has('rootless'),
    cgroupVersion: info.CgroupVersion === '2' ? 2 : 1,
    cgroupDriver: info.CgroupDriver,
    storageDriver: info.Driver,
    dataFolder: info.DockerRootDir,
    sharesKernel: info.KernelVersion === release(),
    unconfined: [...(has('apparmor') ? ['apparmor=unconfined'] : []), ...(has('selinux') ? ['label=disable'] : [])],
    close: async () => {},
    abandon: async () => {},
  };
}

/** Podman can copy its own proxy variables, with their password, into each container that does not set them. */
function withholdProxy(docker: Dockerode): void {
  const create = docker.createContainer.bind(docker);
  const blanks = PROXY_VARIABLES.map((name) => `${name}=`);
  docker.createContainer = (options: Dockerode.ContainerCreateOptions) =>
    create({ ...options, Env: [...blanks, ...(options.Env ?? [])] });
}

function unreachable(address: string, cause: unknown): HostError {
  if ((cause as NodeJS.ErrnoException).code === 'EACCES') {
    const cure = 'Join the docker group (`sudo usermod -aG docker $USER`) and log in again, or install Podman.';
    return new HostError(`You have no permission to use the container runtime at ${address}.`, cure, { cause });
  }
  const problem = `The container runtime at ${address} does not answer: ${messageOf(cause)}.`;
  return new HostError(problem, 'Start it, or point DOCKER_HOST at one that runs.', { cause });
}

function noRuntime(): HostError {
  return new HostError(
    'No container runtime was found.',
    'Install Docker or Podman (on Debian or Ubuntu: `sudo apt install podman runc mmdebstrap`), ' +
      'or serve with --no-boot to deploy without booting instances.',
  );
}
