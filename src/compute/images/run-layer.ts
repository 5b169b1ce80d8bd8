import { statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { Readable } from 'node:stream';
import type { Container } from 'dockerode';
import { create as createTar, type WriteEntry } from 'tar';
import { HostError } from '../../lib/host-error.ts';
import { installedPath } from '../../lib/installed-path.ts';
import type { ContainerRuntime } from '../docker/connect.ts';
import { execIn } from '../docker/exec.ts';
import { readFile } from '../docker/files.ts';
import { unlessAbsent } from '../docker/not-found.ts';
import type { BuildProxy } from './behind-proxy.ts';
import type { BuildLog } from './build-log.ts';
import type { Layer } from './layer.ts';

/** This label of a guest image holds the URL prefixes of its package sources, separated by spaces. */
export const SOURCES_LABEL = 'stackyard.package-sources';
/** This label of a warm image holds the packages that were installed ahead, separated by spaces. */
export const WARM_LABEL = 'stackyard.warm-packages';

const WORK_FOLDER = 'stackyard-recipe';
/** Runs its arguments among the inputs, then removes those, so that they are not part of the layer. */
const RUNNER = `cd /${WORK_FOLDER} && umask 022 && "$@" 2>&1 </dev/null && cd / && rm -rf /${WORK_FOLDER}`;
/** Bounds the life of a build's container if the server is killed. */
export const MAX_BUILD_SECONDS = 7200;

export interface LayerRun {
  layer: Layer;
  parent: string;
  /** The name for the container in which the script runs. */
  containerName: string;
  /** The host's path for each of the layer's inputs. */
  inputs: [name: string, path: string][];
  log: BuildLog;
  proxy?: BuildProxy;
  spent: SpentContainers;
}

/**
 * The containers of a chain's finished layers. Deleting one's files takes seconds, in which Podman does nothing else, so
 * that is left until the next layer's script runs.
 */
export class SpentContainers {
  private readonly containers: Container[] = [];

  add(container: Container): void {
    this.containers.push(container);
  }

  async remove(): Promise<void> {
    for (const container of this.containers.splice(0)) await removeBuildContainer(container);
  }
}

/** Runs a layer's script on its parent image, and returns the id of the resulting image, which has no name yet. */
export async function runLayer(runtime: ContainerRuntime, run: LayerRun): Promise<string> {
  const { layer } = run;
  const container = await runtime.docker.createContainer({
    name: run.containerName,
    Image: run.parent,
    User: '0:0',
    Entrypoint: [],
    // A bare `sleep` as the first process would ignore the request to stop.
    Cmd: ['sh', '-c', `trap exit TERM; sleep ${MAX_BUILD_SECONDS} & wait`],
    // Podman does not sync the disk of a container that it will remove, and dpkg syncs several times for each package.
    HostConfig: { NetworkMode: layer.online ? 'host' : 'none', AutoRemove: true },
  });
  try {
    await container.start();
    for (const [name, path] of run.inputs) await copyIn(container, path, name);
    await runScript(runtime, container, run);
    const labels = await Promise.all(
      [SOURCES_LABEL, WARM_LABEL].map((each) => labelChange(runtime, container.id, each)),
    );
    const changes = [...labels.filter(Boolean).map((label) => `LABEL ${label}`), ...(layer.changes ?? [])];
    const { Id } = (await container.commit({ pause: false, changes })) as { Id: string };
    run.spent.add(container);
    return Id;
  } catch (error) {
    await removeBuildContainer(container);
    throw error;
  }
}

/** A build's container is not killed first, because the runtime would then race us to remove it. */
export async function removeBuildContainer(container: Container): Promise<void> {
  await unlessAbsent(container.remove({ force: true, v: true }));
}

/** A script sets the label `stackyard.NAME` by writing lines to `/etc/stackyard/NAME`. */
async function labelChange(runtime: ContainerRuntime, containerId: string, label: string): Promise<string | undefined> {
  const lines = await readFile(runtime, containerId, `/etc/${label.replace('.', '/')}`, 65_536);
  return lines && `${label}=${JSON.stringify(lines.trim().replaceAll('\n', ' '))}`;
}

async function runScript(runtime: ContainerRuntime, container: Container, run: LayerRun): Promise<void> {
  const { layer, log, spent } = run;
  const proxy = layer.online ? run.proxy : undefined;
  if (proxy) {
    await copyIn(container, installedPath('images/proxy'), 'proxy');
    await copyIn(container, proxy.trustFile, 'host-trust');
  }
  const step = proxy ? ['sh', 'proxy/run.sh', ...layer.command] : layer.command;
  const command = ['sh', '-c', RUNNER, 'sh', ...step];
  const script = await execIn(runtime, container.id, { command, variables: proxy?.proxies.secretVariables() });
  await Promise.all([log.record(script.stdout), log.record(script.stderr), spent.remove()]);
  if ((await script.exitCode) === 0) return;
  throw new HostError(
    `An image could not be built. "${layer.title}" ended with:\n${log.ending()}`,
    layer.online ? "Check that this host can reach the distribution's package servers." : 'Check the base image.',
  );
}

async function copyIn(container: Container, path: string, name: string): Promise<void> {
  const [cwd, entry] = statSync(path).isFile() ? [dirname(path), basename(path)] : [path, '.'];
  const options = { cwd, prefix: `${WORK_FOLDER}/${name}`, portable: true, follow: true, onWriteEntry: evenOutMode };
  const archive = createTar(options, [entry]);
  await container.putArchive(Readable.from(archive), { path: '/' });
}

/** The umask under which Stackyard was installed must not decide who may read a guest's files. */
function evenOutMode({ stat }: WriteEntry): void {
  if (stat) stat.mode = (stat.mode & ~0o7777) | (stat.mode & 0o100 ? 0o755 : 0o644);
}
