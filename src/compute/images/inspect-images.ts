import type { ImageInfo, ImageInspectInfo } from 'dockerode';
import type { ContainerRuntime } from '../docker/connect.ts';
import { unlessAbsent } from '../docker/not-found.ts';

/** Lists every image with its details, but for those that go meanwhile. */
export async function inspectImages({ docker }: ContainerRuntime): Promise<[ImageInfo, ImageInspectInfo][]> {
  const images: [ImageInfo, ImageInspectInfo][] = [];
  for (const image of await docker.listImages()) {
    const details = await unlessAbsent(docker.getImage(image.Id).inspect());
    if (details) images.push([image, details]);
  }
  return images;
}
