import { join } from 'node:path';
import type { ImageInspectInfo } from 'dockerode';
import { HostError, messageOf } from '../../lib/host-error.ts';
import type { EgressMode } from '../compute.ts';
import type { ContainerRuntime } from '../docker/connect.ts';
import { unlessAbsent } from '../docker/not-found.ts';
import { findProgram } from '../docker/programs.ts';
import { bootstrapDebian, pullImage } from './bases.ts';
import { type BuildProxy, explainProxyFailure } from './behind-proxy.ts';
import { BuildLog } from './build-log.ts';
import { debianReference, digest, type Layer, layerReference, type Progress } from './layer.ts';
import { withLock } from './lock.ts';
import { removeBuildContainer, runLayer, SpentContainers } from './run-layer.ts';

export interface ImagesOptions {
  cacheFolder: string;
  egress: EgressMode;
  proxy?: BuildProxy;
  log: (message: string) => void;
  /** Runs each build or pull, for a caller that must know while one is under way. */
  aroundBuild?: (build: () => Promise<void>) => Promise<void>;
}

/** An image that may not exist yet. */
export interface Buildable {
  reference: string;
  /** Makes the image, and those below it, unless the runtime has it. */
  ensure(progress: Progress): Promise<void>;
}

/** A layer of a chain, with those below it. */
interface Link {
  reference: string;
  ensure(progress: Progress, spent: SpentContainers): Promise<void>;
}

/** Throws if a new image, known by its id, does not work. It may use a container of the given name. */
export type ImageCheck = (image: string, containerName: string) => Promise<void>;

/** Builds chains of images. One gets its name only when it is complete, so a killed build is never taken for done. */
export class Builder {
  constructor(
    private readonly runtime: ContainerRuntime,
    private readonly options: ImagesOptions,
  ) {}

  inspect(reference: string): Promise<ImageInspectInfo | undefined> {
    return unlessAbsent(this.runtime.docker.getImage(reference).inspect());
  }

  pull(image: string, progress: Progress): Promise<void> {
    return this.announced(() => pullImage(this.runtime, image, progress));
  }

  debian(release: string): Buildable {
    const reference = debianReference(release, this.runtime.architecture);
    const make = async (progress: Progress): Promise<void> => {
      this.needPackages();
      await this.makeDebian(release, reference, progress);
    };
    return { reference, ensure: (progress) => this.once(reference, progress, () => make(progress)) };
  }

  /** Puts layers on a base. `check` is given the top one before it gets its name. */
  stack(base: Buildable, layers: Layer[], check?: ImageCheck): Buildable {
    const add = (parent: Link, layer: Layer): Link =>
      this.add(parent, layer, layer === layers.at(-1) ? check : undefined);
    const top = layers.reduce(add, base);
    const ensure = (progress: Progress): Promise<void> => {
      const spent = new SpentContainers();
      return top.ensure(progress, spent).finally(() => spent.remove());
    };
    return { reference: top.reference, ensure };
  }

  private add(parent: Link, layer: Layer, check: ImageCheck | undefined): Link {
    const reference = layerReference(parent.reference, layer);
    const make = async (progress: Progress, spent: SpentContainers): Promise<void> => {
      if (layer.online) this.needPackages();
      // Downloads run while the layers below are built, whose failure is the one to report.
      const inputs = inputsOf(layer, progress);
      inputs.catch(() => {});
      await parent.ensure(progress, spent);
      // The name is the same each time, so that we can remove what a killed build left.
      const containerName = `stackyard-build-${digest(`${this.options.cacheFolder} ${reference}`)}`;
      await removeBuildContainer(this.runtime.docker.getContainer(containerName));
      const run = { layer, parent: parent.reference, containerName, inputs: await inputs };
      const log = new BuildLog(this.scratchPath(reference, 'log'), layer.title, progress);
      const id = await runLayer(this.runtime, { ...run, log, spent, proxy: this.options.proxy });
      if (check) {
        progress('Testing the new image');
        // The check takes over the container's name.
        await spent.remove();
      }
      await check?.(id, containerName).catch(async (error: unknown) => {
        await this.runtime.docker.getImage(id).remove({ noprune: true });
        throw error;
      });
      await this.name(id, reference);
    };
    return { reference, ensure: (progress, spent) => this.once(reference, progress, () => make(progress, spent)) };
  }

  private async once(reference: string, progress: Progress, make: () => Promise<void>): Promise<void> {
    if (await this.inspect(reference)) return;
    const onWait = (): void => progress('Waiting for another build of the same image');
    const build = (): Promise<void> =>
      withLock(this.scratchPath(reference, 'build'), onWait, async () => {
        if (await this.inspect(reference)) return;
        await make();
        this.options.log(`Built ${reference}`);
      });
    await this.announced(build);
  }

  private async announced(build: () => Promise<void>): Promise<void> {
    const { aroundBuild, proxy } = this.options;
    try {
      await (aroundBuild?.(build) ?? build());
    } catch (error) {
      throw proxy ? await explainProxyFailure(error, proxy.proxies, this.runtime) : error;
    }
  }

  /** The base comes from mmdebstrap if that is installed, and from Debian's official image if it is not. */
  private async makeDebian(release: string, reference: string, progress: Progress): Promise<void> {
    if (findProgram('mmdebstrap')) {
      const scratchFile = this.scratchPath(reference, 'tar');
      const log = new BuildLog(this.scratchPath(reference, 'log'), `Making a Debian ${release} base`, progress);
      return bootstrapDebian(this.runtime, { release, reference, scratchFile }, log);
    }
    const official = `debian:${release}`;
    try {
      if (!(await this.inspect(official))) await this.pull(official, progress);
    } catch (error) {
      throw new HostError(
        `The base image ${official} could not be pulled: ${messageOf(error)}\n`,
        'Let the container runtime reach its registry, or install mmdebstrap and debian-archive-keyring.',
      );
    }
    await this.name(official, reference);
  }

  private async name(image: string, reference: string): Promise<void> {
    const [repo = '', tag] = reference.split(':');
    await this.runtime.docker.getImage(image).tag({ repo, tag });
  }

  private needPackages(): void {
    if (this.options.egress !== 'none') return;
    throw new HostError(
      'An image has to be built, which downloads packages, and egress is `none`.',
      'Deploy once with --egress packages; the image is then cached.',
    );
  }

  private scratchPath(reference: string, extension: string): string {
    return join(this.options.cacheFolder, 'images', `${digest(reference)}.${extension}`);
  }
}

function inputsOf(layer: Layer, progress: Progress): Promise<[name: string, path: string][]> {
  return Promise.all(
    Object.entries(layer.inputs).map(
      async ([name, input]): Promise<[string, string]> => [
        name,
        typeof input === 'string' ? input : await input.fetch(progress),
      ],
    ),
  );
}
