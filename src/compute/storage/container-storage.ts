import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { Container, Volume } from 'dockerode';
import { HostError } from '../../lib/host-error.ts';
import { Serial } from '../../lib/serial.ts';
import { FILE_STORE_FOLDER, FILE_STORE_VARIABLE } from '../../protocol/router/mount-plan.ts';
import type { Containers } from '../containers.ts';
import { execIn } from '../docker/exec.ts';
import { unlessAbsent } from '../docker/not-found.ts';
import type { Storage } from './storage.ts';

/** This label tells a file system's volume from one that the runtime makes by itself. Store format 1's lack it. */
const FILE_SYSTEM_LABEL = 'stackyard.file-system';

/** The id of the container that fills a volume. */
const copierOf = (id: string): string => `${id}-copy`;

/** Volumes of the container runtime. They are reached only through containers, so no path of the host is needed. */
export class ContainerStorage implements Storage {
  readonly #turns = new Serial();
  /** The file stores that have been opened, of which a network's plan may not know yet. */
  readonly #opened = new Set<string>();

  constructor(
    private readonly containers: Containers,
    /** Any image that has coreutils and `tar`. */
    private readonly image: () => Promise<string>,
  ) {}

  /**
   * Makes a file system's volume if need be, and gives the process id of an idle container that holds it. A router finds
   * the files in that container's mount namespace. It gives undefined if a volume that should be there is gone.
   */
  openFileStore(id: string, mustExist: boolean): Promise<number | undefined> {
    return this.#turns.run(async () => {
      const state = (await this.containers.inspect(id))?.State;
      if (state?.Running) return state.Pid;
      let volume = await unlessAbsent(this.#volume(id).inspect());
      if (!volume) {
        if (mustExist || this.#opened.has(id)) return undefined;
        await this.containers.runtime.docker.createVolume({
          Name: this.containers.nameOf(id),
          Labels: { [FILE_SYSTEM_LABEL]: id },
        });
        volume = await this.#volume(id).inspect();
      }
      const holder = await this.#hold(id, { [FILE_STORE_FOLDER]: id }, [`${FILE_STORE_VARIABLE}=${id}`]);
      this.#opened.add(id);
      if (!volume.Labels?.[FILE_SYSTEM_LABEL] || (await this.#volume(id).inspect()).Labels?.[FILE_SYSTEM_LABEL]) {
        return (await holder.inspect()).State.Pid;
      }
      // The volume was removed just after its last holder, and the runtime has made an empty one for this holder.
      await this.containers.remove(id);
      await this.#removeVolume(id);
      return undefined;
    });
  }

  async has(id: string): Promise<boolean> {
    return (await unlessAbsent(this.#volume(id).inspect())) !== undefined;
  }

  async copy(from: string, to: string): Promise<void> {
    const guest = this.containers.get(from);
    const state = (await this.containers.inspect(from))?.State;
    // A server that was killed in the middle of a copy has left the guest paused.
    if (state?.Running && !state.Paused) await guest.pause();
    try {
      await this.#fill(to, { '/from': from }, 'cp -a /from/. /to');
    } finally {
      if (state?.Running || state?.Paused) await unlessAbsent(guest.unpause());
    }
  }

  async lacksVolume(guestId: string): Promise<boolean> {
    const mounts = (await this.containers.inspect(guestId))?.Mounts;
    return mounts?.every(({ Name }) => Name !== this.containers.nameOf(guestId)) ?? false;
  }

  copyFromGuest(guestId: string, folder: string): Promise<void> {
    const archive = (): Promise<NodeJS.ReadableStream> => this.containers.get(guestId).getArchive({ path: folder });
    // The archive's top folder becomes the volume's root, with its mode.
    return this.#fill(guestId, {}, `tar -xpi --transform 's,^[^/]*,.,S' -C /to`, archive);
  }

  remove(id: string): Promise<void> {
    return this.#turns.run(async () => {
      await this.containers.remove(id);
      await this.#removeVolume(id);
      this.#opened.delete(id);
    });
  }

  async removeAll(): Promise<void> {
    const { Volumes } = await this.containers.runtime.docker.listVolumes();
    const ids = (Volumes ?? []).flatMap(({ Name }) => this.containers.idOf(Name) ?? []);
    // A copier that was left behind also holds its source.
    for (const id of ids) await this.containers.remove(copierOf(id));
    for (const id of ids) await this.remove(id);
  }

  #volume(id: string): Volume {
    return this.containers.runtime.docker.getVolume(this.containers.nameOf(id));
  }

  async #removeVolume(id: string): Promise<void> {
    await this.containers.remove(copierOf(id));
    const removed = await unlessAbsent(
      this.#volume(id)
        .remove()
        .then(() => true),
    );
    if (removed) this.containers.log(`Removed the volume ${this.containers.nameOf(id)}`);
  }

  /** Makes a volume anew by a script that writes to `/to`. It is on the disk afterwards or, on failure, absent. */
  async #fill(
    id: string,
    sources: Record<string, string>,
    script: string,
    input?: () => Promise<NodeJS.ReadableStream>,
  ): Promise<void> {
    await this.#removeVolume(id);
    try {
      const copier = await this.#hold(copierOf(id), { ...sources, '/to': id });
      const command = ['sh', '-c', `${script} && sync -f /to`];
      const { stdin, stdout, stderr, exitCode } = await execIn(this.containers.runtime, copier.id, { command });
      stdout.resume();
      const sent = input ? pipeline(await input(), stdin) : stdin.end();
      const [complaint, status] = await Promise.all([text(stderr), exitCode, sent]);
      if (status !== 0) {
        const [reason] = complaint.split('\n');
        throw new HostError(
          `A volume could not be copied: ${reason}`,
          "See that the container runtime's disk has room.",
        );
      }
    } catch (error) {
      await this.#removeVolume(id);
      throw error;
    }
    await this.containers.remove(copierOf(id));
  }

  /** Starts an idle container with volumes, given by the folders on which they are mounted. */
  async #hold(id: string, volumes: Record<string, string>, Env: string[] = []): Promise<Container> {
    const { containers } = this;
    await containers.remove(id);
    // The runtime makes a named volume on its first use.
    const Binds = Object.entries(volumes).map(([folder, volume]) => `${containers.nameOf(volume)}:${folder}:z`);
    const container = await containers.runtime.docker.createContainer({
      name: containers.nameOf(id),
      Image: await this.image(),
      Labels: containers.ownerLabel(),
      Entrypoint: ['sleep', 'infinity'],
      Env,
      HostConfig: { NetworkMode: 'none', Binds },
    });
    await container.start();
    return container;
  }
}
