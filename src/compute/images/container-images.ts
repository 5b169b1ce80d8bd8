import { join } from 'node:path';
import type { ImageInspectInfo } from 'dockerode';
import { HostError, messageOf } from '../../lib/host-error.ts';
import type { ContainerRuntime } from '../docker/connect.ts';
import { type Buildable, Builder, type ImagesOptions } from './builder.ts';
import { type Choice, choose, DEFAULT_DEBIAN, type ImageSpec, OWN_BASE } from './catalog.ts';
import { agentLayers, officialImage, ownFunctionImage } from './function-recipes.ts';
import { type GuestRecipe, guestLayers } from './guest-recipes.ts';
import type { DatabaseSystem, FunctionRuntime, GuestImage, ImageRequest, WarmPackage } from './images.ts';
import type { FetchedFile, Progress } from './layer.ts';
import { type MachineImage, MachineImages } from './machine-images.ts';
import { nodeRuntime } from './node-runtime.ts';
import { PulledBases } from './pulled-bases.ts';
import { databaseLayers, nodeLayer, routerLayers, warmLayers } from './recipes.ts';
import { SOURCES_LABEL, WARM_LABEL } from './run-layer.ts';
import { selfTest } from './self-test.ts';

/** The images of guests and routers. Each is built on first use and kept by the container runtime. */
export class ContainerImages {
  private readonly builder: Builder;
  private readonly bases: PulledBases;
  private readonly node: FetchedFile;
  private readonly sources = new Set<string>();
  private readonly given = new Map<string, Buildable>();
  /** Naming a guest image reads hundreds of files, so a name is kept for as long as its image exists. */
  private readonly guestReferences = new Map<string, string>();
  /** Why each official image is not used. A failed pull or build is too slow to repeat for every launch. */
  private readonly unusable = new Map<string, string>();
  private sourcesListed = false;
  private machineImages?: MachineImages;

  constructor(
    private readonly runtime: ContainerRuntime,
    private readonly options: ImagesOptions,
  ) {
    this.builder = new Builder(runtime, options);
    this.bases = new PulledBases(this.builder, runtime.architecture, options.egress);
    this.node = nodeRuntime(runtime.architecture, join(options.cacheFolder, 'images'), options.egress);
  }

  async prepare(request: ImageRequest, progress: Progress): Promise<GuestImage> {
    if ('family' in request)
      return this.prepareChoice(choose(request.family, request.release, request.variant), progress);
    if (request.baked) {
      if (await this.builder.inspect(request.baked.reference)) return request.baked;
      throw new HostError(`The contents of ${request.base} were removed from the container runtime.`, 'Bake it again.');
    }
    if (request.isDisk) {
      const machine = await this.machines.fromDisk(request.base, progress);
      return this.buildMachine({ description: request.base, standIn: false }, machine, progress);
    }
    const obstacle = await this.bases.obtain(request.base, progress);
    if (obstacle) {
      const cure = 'Pull or build it with the container runtime, or correct --image.';
      throw new HostError(`The image ${request.base} cannot be had: ${obstacle}.`, cure);
    }
    return this.build({ base: { image: request.base }, recipe: OWN_BASE, description: request.base }, progress);
  }

  async warm(image: GuestImage, packages: WarmPackage[], progress: Progress): Promise<GuestImage> {
    const { reference } = image;
    if (image.emulated !== undefined) return { ...image, notWarm: 'A disk image is booted as it is.' };
    const warm = this.builder.stack({ reference, ensure: () => this.restore(reference) }, warmLayers(packages));
    let installed: string | undefined;
    try {
      installed = (await this.ensure(warm, progress))?.Config.Labels[WARM_LABEL];
    } catch (error) {
      if (error instanceof HostError) return { ...image, notWarm: messageOf(error) };
      throw error;
    }
    if (!installed) return image;
    const description = `${image.description}, warm`;
    return { ...image, reference: warm.reference, description, preinstalled: installed.split(' ') };
  }

  get machines(): MachineImages {
    const { runtime, builder, node, options } = this;
    const anyImage = (): Promise<string> => this.router(options.log);
    return (this.machineImages ??= new MachineImages({
      runtime,
      builder,
      node,
      cacheFolder: options.cacheFolder,
      anyImage,
    }));
  }

  async virtualMachine(image: GuestImage, progress: Progress): Promise<GuestImage> {
    const { reference } = image;
    if (image.emulated !== undefined) return image;
    const machine = await this.machines.fromGuest({ reference, ensure: () => this.restore(reference) }, progress);
    return this.buildMachine(image, machine, progress);
  }

  async router(progress: Progress): Promise<string> {
    const image = this.builder.stack(this.builder.debian(DEFAULT_DEBIAN), routerLayers(this.node));
    await image.ensure(progress);
    return image.reference;
  }

  async database(system: DatabaseSystem, progress: Progress): Promise<GuestImage> {
    const debian = this.builder.debian(DEFAULT_DEBIAN);
    const image = this.builder.stack(debian, databaseLayers(system));
    await this.ensure(image, progress, debian);
    return { reference: image.reference, description: system, standIn: false };
  }

  /** The base is AWS's own image if that can be had and takes the agent, and else one that we build. */
  async function(runtime: FunctionRuntime, progress: Progress): Promise<GuestImage> {
    const official = officialImage(runtime);
    let obstacle = this.unusable.get(official) ?? (await this.bases.obtain(official, progress));
    if (!obstacle) {
      const image = this.builder.stack(await this.pinned(official), agentLayers(this.node));
      obstacle = await image.ensure(progress).then(
        () => undefined,
        (error: unknown) => `${official} could not be used (${messageOf(error).trim()})`,
      );
      if (!obstacle) return { reference: image.reference, description: official, standIn: false };
    }
    this.unusable.set(official, obstacle);
    const { cacheFolder, egress } = this.options;
    const own = ownFunctionImage(runtime, this.runtime.architecture, join(cacheFolder, 'images'), egress);
    const image = this.builder.stack(this.builder.debian(own.debian), own.layers);
    await image.ensure(progress);
    const substitution = own.substitution && `${own.substitution}: ${obstacle}.`;
    return { reference: image.reference, description: own.description, standIn: true, substitution };
  }

  /** Builds again an image that we gave out, if it has been removed since. */
  async restore(reference: string): Promise<void> {
    await this.given.get(reference)?.ensure(this.options.log);
  }

  /** The URL prefixes, each ending in a slash, from which the cached guest images install packages. */
  async packageSources(): Promise<string[]> {
    if (!this.sourcesListed) {
      const images = await this.runtime.docker.listImages({ filters: { label: [SOURCES_LABEL] } });
      for (const { Labels } of images) this.noteSources(Labels);
      this.sourcesListed = true;
    }
    return [...this.sources];
  }

  /** Gives the system itself if its base can be had and becomes a working guest, and else its substitute. */
  async prepareChoice({ asked, official, substitute }: Choice, progress: Progress): Promise<GuestImage> {
    if (official && 'debian' in official.base) return this.build(official, progress);
    const base = official && 'image' in official.base ? official.base.image : undefined;
    const outcome =
      official && base
        ? await this.buildOnPulled(official, base, progress)
        : 'Stackyard has no recipe for that release';
    if (typeof outcome !== 'string') return outcome;
    if (!substitute) throw new HostError(`${asked} cannot be had: ${outcome}.`, 'Name a base with --image.');
    const image = await this.build(substitute, progress);
    return { ...image, substitution: `${asked} is played by ${image.description}: ${outcome}.` };
  }

  /** Returns the image, or the reason why there is none. */
  private async buildOnPulled(spec: ImageSpec, base: string, progress: Progress): Promise<GuestImage | string> {
    const key = JSON.stringify(spec);
    await this.bases.refresh(base, progress);
    const obstacle = this.unusable.get(key) ?? (await this.bases.obtain(base, progress));
    if (obstacle) return obstacle;
    try {
      return await this.build(spec, progress);
    } catch (error) {
      // If the runtime itself is away, this throws, and the base is not blamed.
      await this.builder.inspect(base);
      this.options.log(`No guest could be built on ${base}: ${messageOf(error)}`);
      const reason = `no guest could be built on ${base}, for the reason that the home's server.log gives`;
      this.unusable.set(key, reason);
      return reason;
    }
  }

  private async build({ base, recipe, description }: ImageSpec, progress: Progress): Promise<GuestImage> {
    const bottom = 'debian' in base ? this.builder.debian(base.debian) : await this.pinned(base.image);
    const key = JSON.stringify([bottom.reference, recipe]);
    let reference = this.guestReferences.get(key);
    if (!reference || !(await this.builder.inspect(reference))) {
      const image = this.guestOn(bottom, recipe);
      const shared = this.builder.stack(bottom, [nodeLayer(this.node)]);
      this.noteSources((await this.ensure(image, progress, shared))?.Config.Labels);
      this.guestReferences.set(key, (reference = image.reference));
    }
    return { reference, description, standIn: recipe.standIn !== undefined };
  }

  private async buildMachine(
    system: Omit<GuestImage, 'reference'>,
    { image, emulated }: MachineImage,
    progress: Progress,
  ): Promise<GuestImage> {
    this.noteSources((await this.ensure(image, progress))?.Config.Labels);
    return { ...system, reference: image.reference, emulated };
  }

  /** `shared` is what the image may have in common with the router. It is built first, so that its progress is shown. */
  private async ensure(
    image: Buildable,
    progress: Progress,
    shared?: Buildable,
  ): Promise<ImageInspectInfo | undefined> {
    this.given.set(image.reference, image);
    const inspect = (): Promise<ImageInspectInfo | undefined> => this.builder.inspect(image.reference);
    const cached = await inspect();
    if (cached) return cached;
    await shared?.ensure(progress);
    // Every guest needs a router, so another core builds that meanwhile. If it fails, its first use says why.
    await Promise.all([image.ensure(progress), this.router(() => {}).catch(() => {})]);
    return inspect();
  }

  private guestOn(base: Buildable, recipe: GuestRecipe): Buildable {
    return this.builder.stack(base, guestLayers(this.node, recipe), (id, name) => selfTest(this.runtime, id, name));
  }

  /** Refers to a base by its id, so that one that is pulled or built anew gives a new guest image. */
  private async pinned(image: string): Promise<Buildable> {
    const { Id } = await this.runtime.docker.getImage(image).inspect();
    return { reference: Id, ensure: async () => {} };
  }

  private noteSources(labels: Record<string, string> | undefined): void {
    for (const source of labels?.[SOURCES_LABEL]?.split(' ') ?? []) this.sources.add(source);
  }
}
