import { FILE_STORE_FOLDER, FILE_STORE_VARIABLE } from '../protocol/mount-plan.ts';
import { Serial } from '../protocol/serial.ts';
import type { Containers } from './containers.ts';
import { unlessAbsent } from './docker/errors.ts';

/**
 * The data of shared file systems, each in a volume of the engine. An idle container holds the volume, so that a router
 * finds it in that container's mount namespace and needs no path of the host.
 */
export class FileStores {
  readonly #turns = new Serial();

  constructor(
    private readonly containers: Containers,
    /** Any image that has `sleep`. */
    private readonly image: () => Promise<string>,
  ) {}

  /** Makes the store if need be, and gives the process id of its holder. */
  open(id: string): Promise<number> {
    return this.#turns.run(async () => {
      const state = (await this.containers.inspect(id))?.State;
      return state?.Running ? state.Pid : this.#hold(id);
    });
  }

  remove(id: string): Promise<void> {
    return this.#turns.run(async () => {
      await this.containers.remove(id);
      await unlessAbsent(this.containers.engine.docker.getVolume(this.containers.nameOf(id)).remove());
    });
  }

  async #hold(id: string): Promise<number> {
    const { containers } = this;
    const name = containers.nameOf(id);
    await containers.remove(id);
    const container = await containers.engine.docker.createContainer({
      name,
      Image: await this.image(),
      Labels: containers.ownerLabel(),
      Entrypoint: ['sleep', 'infinity'],
      Env: [`${FILE_STORE_VARIABLE}=${id}`],
      // The engine makes a named volume on its first use.
      HostConfig: { NetworkMode: 'none', Binds: [`${name}:${FILE_STORE_FOLDER}:z`] },
    });
    await container.start();
    return (await container.inspect()).State.Pid;
  }
}
