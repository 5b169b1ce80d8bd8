import type { Containers } from '../containers.ts';
import { unlessAbsent } from '../docker/not-found.ts';

/** The images that are made from one server's guests. Their names are not those of our builds, so `prune` leaves them. */
export class BakedImages {
  constructor(private readonly containers: Containers) {}

  /** Makes an image of a guest's files, and gives its name. A guest that runs is paused meanwhile. */
  async commit(instanceId: string, imageId: string): Promise<string> {
    // A container that is made from the image must not be taken for the guest.
    const changes = Object.keys(this.containers.labelsOf({ vpcId: '', instanceId })).map((key) => `LABEL ${key}=""`);
    await this.containers.get(instanceId).commit({ repo: this.#repository, tag: imageId, pause: true, changes });
    return `${this.#repository}:${imageId}`;
  }

  async remove(imageId: string): Promise<void> {
    await unlessAbsent(this.containers.runtime.docker.getImage(`${this.#repository}:${imageId}`).remove());
  }

  /** Removes the newest first, since it may have been made from an older one. */
  async removeAll(): Promise<void> {
    const images = await this.containers.runtime.docker.listImages({ filters: { reference: [this.#repository] } });
    for (const name of images.sort((a, b) => b.Created - a.Created).flatMap(({ RepoTags }) => RepoTags ?? [])) {
      if (name.startsWith(`${this.#repository}:`)) await this.remove(name.slice(this.#repository.length + 1));
    }
  }

  get #repository(): string {
    return `localhost/${this.containers.nameOf('images')}`;
  }
}
