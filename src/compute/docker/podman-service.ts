import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, mkdirSync, mkdtempSync, openSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { HostError } from '../../lib/host-error.ts';
import { installedPath } from '../../lib/installed-path.ts';
import { findProgram } from './programs.ts';

export interface PodmanService {
  socketPath: string;
  stop: () => Promise<void>;
  /** Stops a service that turned out to be of no use, with the pause process that it started. */
  abandon: () => Promise<void>;
}

const START_TIMEOUT_MS = 60_000;
const RESTART_PAUSE_MS = 500;
const OWNER_VARIABLE = 'STACKYARD_PODMAN_SERVICE';
const CAP_SYS_ADMIN = 1n << 21n;
const CAP_SYS_RESOURCE = 1n << 24n;

/**
 * Runs its arguments until standard input closes, which it does however the server ends, then removes the folder `$0`.
 * Last it kills its process group, because rootless Podman serves from a child that can outlive its parent. Containers
 * belong to their own monitors, in other groups, and keep running.
 */
const SUPERVISOR = `
exec 3<&0
"$@" 3<&- & service=$!
{ read -r _ <&3; kill "$service"; } 2>/dev/null &
wait "$service"
rm -rf "$0"
kill -9 0`;

/** Starts a Docker API service for the `podman` program, private to this process, and again whenever it ends. */
export async function startPodmanService(podman: string, runFolder: string): Promise<PodmanService> {
  if (isRootWithout(CAP_SYS_ADMIN)) {
    throw new HostError(
      'Guests cannot boot in a container that is not privileged.',
      'Start it with --privileged (in Kubernetes, `securityContext.privileged`), or use --no-boot.',
    );
  }
  const program = [podman, ...runtimeFlags()];
  // A socket's path may be about 100 bytes long, which a path below the run folder can exceed.
  const socketFolder = mkdtempSync(join(tmpdir(), 'stackyard-podman-'));
  mkdirSync(runFolder, { recursive: true });
  let service = await runService(program, socketFolder, runFolder).catch((error: unknown) => {
    endPauseProcess(socketFolder);
    throw error;
  });
  const stopping = new AbortController();
  const keepUp = async (): Promise<void> => {
    while (!stopping.signal.aborted) {
      await service.exited;
      try {
        await sleep(RESTART_PAUSE_MS, undefined, { signal: stopping.signal });
        mkdirSync(socketFolder, { mode: 0o700 });
        service = await runService(program, socketFolder, runFolder);
      } catch {
        // Whoever needs the runtime meanwhile says that it does not answer, and Podman's log says why.
      }
    }
    await service.stop();
  };
  const keptUp = keepUp();
  const stop = async (): Promise<void> => {
    stopping.abort();
    await Promise.all([service.stop(), keptUp]);
  };
  return { socketPath: service.socketPath, stop, abandon: () => stop().then(() => endPauseProcess(socketFolder)) };
}

/**
 * Rootless Podman leaves a process that holds the user's namespace. It has the environment of the command that started
 * it, which tells our own from one that other containers rely on.
 */
function endPauseProcess(socketFolder: string): void {
  for (const pid of readdirSync('/proc').filter((name) => /^\d+$/.test(name))) {
    try {
      const variables = readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0');
      if (variables.includes('_PODMAN_PAUSE=1') && variables.includes(`${OWNER_VARIABLE}=${socketFolder}`)) {
        process.kill(Number(pid), 'SIGKILL');
      }
    } catch {
      // The process has ended, or is another user's.
    }
  }
}

async function runService(
  program: string[],
  socketFolder: string,
  runFolder: string,
): Promise<Omit<PodmanService, 'abandon'> & { exited: Promise<unknown> }> {
  const socketPath = join(socketFolder, 'api.sock');
  const logPath = join(runFolder, 'podman.log');
  const logFile = openSync(logPath, 'w');
  const command = [...program, 'system', 'service', '--time=0', `unix://${socketPath}`];
  const supervisor = spawn('/bin/sh', ['-c', SUPERVISOR, socketFolder, ...command], {
    cwd: '/',
    detached: true,
    env: { ...limitSettings(), ...process.env, [OWNER_VARIABLE]: socketFolder },
    stdio: ['pipe', logFile, logFile],
  });
  closeSync(logFile);
  // A supervisor that was killed early has left the folder, which the next must make anew.
  const exited = once(supervisor, 'exit').then(() => rmSync(socketFolder, { recursive: true, force: true }));
  const stop = async (): Promise<void> => {
    supervisor.stdin?.destroy();
    await exited;
  };

  const deadline = Date.now() + START_TIMEOUT_MS;
  while (!(await isListening(socketPath))) {
    if (supervisor.exitCode !== null || supervisor.signalCode || Date.now() > deadline) {
      await stop();
      const said = readFileSync(logPath, 'utf8').trim() || 'it printed nothing';
      throw new HostError(`Podman's service did not start: ${said}.`, 'Fix what `podman info` reports, or use Docker.');
    }
    await sleep(10);
  }
  return { socketPath, stop, exited };
}

/** The socket's file appears a moment before it takes connections. */
function isListening(socketPath: string): Promise<boolean> {
  const socket = connect(socketPath);
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

/** crun, Podman's usual runtime, refuses a host that mounts both versions of cgroups. */
function runtimeFlags(): string[] {
  if (!existsSync('/sys/fs/cgroup/unified')) return [];
  const runc = findProgram('runc');
  if (!runc) throw new HostError('Podman needs runc on this host, which has cgroup v1.', 'Install the runc package.');
  return ['--runtime', runc];
}

/** As root, Podman raises each container's limits to a million, and fails if it may not. */
function limitSettings(): NodeJS.ProcessEnv {
  return isRootWithout(CAP_SYS_RESOURCE) ? { CONTAINERS_CONF: installedPath('images/podman.conf') } : {};
}

function isRootWithout(capability: bigint): boolean {
  if (process.getuid?.() !== 0) return false;
  const capabilities = /^CapEff:\s*(\w+)/m.exec(readFileSync('/proc/self/status', 'utf8'))?.[1];
  return (BigInt(`0x${capabilities}`) & capability) === 0n;
}
