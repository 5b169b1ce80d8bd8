import { createWriteStream, mkdirSync } from 'node:fs';
import { open, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { HostError, messageOf } from '../../lib/host-error.ts';
import type { Virtualization } from '../../protocol/control/control.ts';
import type { ContainerRuntime } from '../docker/connect.ts';
import { discard } from '../docker/not-found.ts';
import type { Buildable, Builder } from './builder.ts';
import { DEFAULT_DEBIAN } from './catalog.ts';
import { obstacleToKvm, probeKvm } from './kvm.ts';
import { digest, type FetchedFile, type Progress } from './layer.ts';
import {
  builtDiskLayers,
  hardwareLayer,
  importedDiskLayers,
  machineGuestLayers,
  qemuLayers,
} from './machine-recipes.ts';

const QCOW2_MAGIC = 'QFI\xfb';

export interface MachineImagesOptions {
  runtime: ContainerRuntime;
  builder: Builder;
  node: FetchedFile;
  cacheFolder: string;
  /** Any image of ours. */
  anyImage: () => Promise<string>;
}

export interface MachineImage {
  image: Buildable;
  emulated: boolean;
}

/** Says how to build the images of virtual machines. Nothing here is built until one is asked for. */
export class MachineImages {
  readonly #qemu: Buildable;
  #whyEmulated?: Promise<string | undefined>;

  constructor(private readonly options: MachineImagesOptions) {
    const { builder, node } = options;
    this.#qemu = builder.stack(builder.debian(DEFAULT_DEBIAN), qemuLayers(node));
  }

  async fromGuest(guest: Buildable, progress: Progress): Promise<MachineImage> {
    const { builder, cacheFolder } = this.options;
    const emulated = await this.#isEmulated(progress);
    const files = builder.stack(guest, machineGuestLayers());
    const archive = join(cacheFolder, 'images', `${digest(`files of ${files.reference}`)}.tar`);
    const fetch = (told: Progress): Promise<string> => this.#export(files, archive, told);
    const image = builder.stack(this.#qemu, builtDiskLayers({ key: files.reference, fetch }, emulated));
    const ensure = async (told: Progress): Promise<void> => {
      await image.ensure(told);
      await rm(archive, { force: true });
    };
    return { image: { ...image, ensure }, emulated };
  }

  async fromDisk(path: string, progress: Progress): Promise<MachineImage> {
    const key = await identifyDisk(path);
    const emulated = await this.#isEmulated(progress);
    return {
      image: this.options.builder.stack(this.#qemu, importedDiskLayers({ key, fetch: async () => path })),
      emulated,
    };
  }

  /** A sentence on how virtual machines run here. It builds no QEMU to find out. */
  async describe(): Promise<Virtualization> {
    const { runtime, builder, anyImage } = this.options;
    if (runtime.architecture !== 'amd64') return { emulated: true, text: unsupported(runtime).message };
    const obstacle = await obstacleToKvm(runtime, await anyImage());
    if (!obstacle && !(await builder.inspect(this.#qemu.reference))) {
      return {
        emulated: false,
        text: 'Virtual machines will use KVM if a probe boots on it, when the first is needed',
      };
    }
    const reason = obstacle ?? (await this.#probe(() => {}));
    if (!reason) return { emulated: false, text: 'Virtual machines use KVM' };
    return { emulated: true, text: `Virtual machines are emulated, which is slow: ${reason}` };
  }

  async #isEmulated(progress: Progress): Promise<boolean> {
    const { runtime, anyImage } = this.options;
    if (runtime.architecture !== 'amd64') throw unsupported(runtime);
    const decide = async (): Promise<string | undefined> =>
      (await obstacleToKvm(runtime, await anyImage())) ?? this.#probe(progress);
    this.#whyEmulated ??= decide().catch((error: unknown) => {
      this.#whyEmulated = undefined;
      throw error;
    });
    return (await this.#whyEmulated) !== undefined;
  }

  async #probe(progress: Progress): Promise<string | undefined> {
    const image = this.options.builder.stack(this.#qemu, [hardwareLayer()]);
    await image.ensure(progress);
    return probeKvm(this.options.runtime, image.reference);
  }

  async #export(files: Buildable, archive: string, progress: Progress): Promise<string> {
    await files.ensure(progress);
    const { docker } = this.options.runtime;
    // The name is a build's, so that `prune` finds one that a killed server left.
    const name = `stackyard-build-${digest(archive)}`;
    await discard(docker.getContainer(name));
    const container = await docker.createContainer({ name, Image: files.reference, Cmd: ['true'] });
    try {
      mkdirSync(dirname(archive), { recursive: true });
      await pipeline(await container.export(), createWriteStream(archive));
      return archive;
    } finally {
      await discard(container);
    }
  }
}

function unsupported({ architecture }: ContainerRuntime): HostError {
  return new HostError(
    `Stackyard has virtual machines only for amd64, and the container runtime's processor is ${architecture}.`,
    'Use --guests container.',
  );
}

/** Checks that a file is a whole qcow2 image, and gives what stands for its content. */
async function identifyDisk(path: string): Promise<string> {
  const file = await open(path).catch((error: unknown) => {
    throw new HostError(`The disk image cannot be read: ${messageOf(error)}.`, 'Correct --image.');
  });
  try {
    const { buffer: header } = await file.read(Buffer.alloc(16), 0, 16, 0);
    const convert = `Make one with \`qemu-img convert -O qcow2\`.`;
    if (header.toString('latin1', 0, 4) !== QCOW2_MAGIC) throw new HostError(`${path} is not a qcow2 image.`, convert);
    if (header.readBigUInt64BE(8) !== 0n) {
      throw new HostError(`${path} has a backing file, and Stackyard needs an image that is whole.`, convert);
    }
    const { size, mtimeMs } = await file.stat();
    return `${path} ${size} ${mtimeMs}`;
  } finally {
    await file.close();
  }
}
