import { setTimeout as sleep } from 'node:timers/promises';
import type { ImageInfo, ImageInspectInfo } from 'dockerode';
import type { ContainerRuntime } from './connect.ts';
import { unlessAbsent } from './not-found.ts';

const MOST_TRIES = 8;
const PAUSE_MS = 50;

export function listImages({ docker }: ContainerRuntime, filters?: Record<string, string[]>): Promise<ImageInfo[]> {
  return despiteRemovals(() => docker.listImages(filters && { filters }));
}

/** Lists every image with its details, but for those that go meanwhile. */
export async function inspectImages(runtime: ContainerRuntime): Promise<[ImageInfo, ImageInspectInfo][]> {
  const images: [ImageInfo, ImageInspectInfo][] = [];
  for (const image of await listImages(runtime)) {
    const details = await unlessAbsent(despiteRemovals(() => runtime.docker.getImage(image.Id).inspect()));
    if (details) images.push([image, details]);
  }
  return images;
}

/** Podman answers 500, in many wordings, if it comes upon an image that is being removed, as by another server. */
async function despiteRemovals<T>(request: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await request();
    } catch (error) {
      if (tries === MOST_TRIES || (error as { statusCode?: number }).statusCode !== 500) throw error;
      await sleep(tries * PAUSE_MS);
    }
  }
}
