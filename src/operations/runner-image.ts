import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runtimeOf } from '../aws/lambda/settings.ts';
import { connectRuntime } from '../compute/docker/connect.ts';
import { pushImage } from '../compute/docker/push.ts';
import { checkRequirements } from '../compute/docker/requirements.ts';
import { adoptProxy } from '../compute/images/behind-proxy.ts';
import { ContainerImages } from '../compute/images/container-images.ts';
import type { GuestImage, ImageRequest } from '../compute/images/images.ts';
import type { Progress } from '../compute/images/layer.ts';
import { buildRunnerImage } from '../compute/images/runner-image.ts';
import type { ServerOptions } from '../protocol/control/control.ts';
import { CODE_NAMES } from '../schemas/image-parameters.ts';

/** Builds the images that one name stands for. */
export type Content = (images: ContainerImages, progress: Progress) => Promise<GuestImage[]>;

export interface RunnerImageRequest {
  repository: string;
  tag: string;
  contents: Content[];
  push: boolean;
  cacheFolder: string;
  options: Pick<ServerOptions, 'egress' | 'images'>;
}

const SYSTEMS = new Map<string, ImageRequest>([
  ['amazon-linux-1', { family: 'stand-in', release: '1' }],
  ['amazon-linux-2', { family: 'stand-in', release: '2' }],
  ['amazon-linux-2023', { family: 'amazon-linux-2023' }],
  ['unknown', { family: 'stand-in' }],
  ['unknown-apt', { family: 'debian' }],
  ...[...CODE_NAMES.values()].map((release): [string, ImageRequest] => {
    const family = release.includes('.') ? 'ubuntu' : 'debian';
    return [`${family}-${release}`, { family, release }];
  }),
]);

/** Reads the name of a system, of its virtual machine, of a database server or of a function's runtime. */
export function contentNamed(name: string): Content | undefined {
  const system = SYSTEMS.get(name.replace(/-vm$/, ''));
  if (system) {
    return async (images, progress) => {
      const image = await images.prepare(system, progress);
      // A launch prepares the container's image even for a virtual machine, which is not built on top of it.
      return name.endsWith('-vm') ? [image, await images.virtualMachine(image, progress)] : [image];
    };
  }
  if (name === 'mariadb' || name === 'postgresql')
    return async (images, progress) => [await images.database(name, progress)];
  const runtime = runtimeOf({ Runtime: name });
  return runtime && (async (images, progress) => [await images.function(runtime, progress)]);
}

/** Builds the runner image, names it and pushes it. It also holds the router, and guests on the bases that `--image` names. */
export async function makeRunnerImage(request: RunnerImageRequest, progress: Progress): Promise<void> {
  const { repository, tag, cacheFolder, options } = request;
  const proxy = adoptProxy(cacheFolder);
  const runFolder = mkdtempSync(join(tmpdir(), 'stackyard-runner-'));
  try {
    const runtime = await connectRuntime({ runFolder, log: () => {} });
    await checkRequirements(runtime);
    try {
      const settings = { cacheFolder, egress: options.egress, proxy, log: () => {} };
      const images = new ContainerImages(runtime, settings);
      const ownBases = options.images.filter(({ reference }) => !reference.startsWith('/'));
      const references = new Set<string>();
      for (const content of [...request.contents, ...ownBases.map(({ reference }) => onBase(reference))]) {
        const built = await content(images, progress);
        if (built[0]?.substitution) progress(built[0].substitution);
        for (const { reference } of built) references.add(reference);
      }
      references.add(await images.router(progress));
      const runner = await buildRunnerImage(runtime, settings, [...references], progress);
      await runtime.docker.getImage(runner).tag({ repo: repository, tag });
      if (!request.push) return;
      await pushImage(runtime, `${repository}:${tag}`, progress);
      // The user's name would keep every runner that was ever pushed from `prune`.
      await runtime.docker.getImage(`${repository}:${tag}`).remove({ noprune: true });
    } finally {
      await runtime.close();
    }
  } finally {
    rmSync(runFolder, { recursive: true, force: true });
  }
}

function onBase(base: string): Content {
  return async (images, progress) => [await images.prepare({ base }, progress)];
}
