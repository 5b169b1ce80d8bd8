import { mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { installedPath } from '../../lib/installed-path.ts';
import type { ContainerRuntime } from '../docker/connect.ts';
import { Builder, type ImagesOptions } from './builder.ts';
import { DEFAULT_DEBIAN } from './catalog.ts';
import { exportStore, layersOf, withAncestors } from './image-store.ts';
import { digest, type FetchedFile, type Layer, type Progress } from './layer.ts';
import { nodeRuntime } from './node-runtime.ts';
import { npmPackages } from './npm-packages.ts';
import { built, routerLayers } from './recipes.ts';

// This file has the recipe of the runner image: Node.js, this Stackyard, Podman, and images for that Podman to boot.

const recipe = (path: string): string => installedPath(`images/runner/${path}`);

/** Builds the runner image around `references`, which the runtime has, and gives its name. */
export async function buildRunnerImage(
  runtime: ContainerRuntime,
  options: ImagesOptions,
  references: string[],
  progress: Progress,
): Promise<string> {
  const tops = await Promise.all(references.map((name) => runtime.docker.getImage(name).inspect()));
  const images = await withAncestors(runtime, tops);
  // Only an image's top layer holds our own programs, so a new Stackyard leaves the large layer of bases as it is.
  const baseIds = [...new Set(tops.flatMap((image) => layersOf(image).at(-1)?.below ?? []))].sort();

  const cacheFolder = join(options.cacheFolder, 'images');
  mkdirSync(cacheFolder, { recursive: true });
  const scratch = mkdtempSync(join(cacheFolder, 'download-'));
  let exported: Promise<void> | undefined;
  const partOfStore = (part: 'bases' | 'tops', content: unknown): FetchedFile => ({
    key: digest(JSON.stringify(content)),
    async fetch() {
      if (!exported) progress('Exporting the guest images');
      await (exported ??= exportStore(runtime, images, baseIds, scratch));
      return join(scratch, part);
    },
  });
  const contents = images.map(({ Id, RepoTags }) => [Id, RepoTags.toSorted()]);

  const builder = new Builder(runtime, options);
  const image = builder.stack(builder.debian(DEFAULT_DEBIAN), [
    ...routerLayers(nodeRuntime(runtime.architecture, cacheFolder, options.egress)).slice(0, -1),
    packagesLayer(),
    modulesLayer(runtime.architecture, cacheFolder, options),
    storeLayer('runner-bases', "Adding the guest images' systems", partOfStore('bases', baseIds)),
    storeLayer('runner-guests', 'Adding the guest images', partOfStore('tops', contents)),
    programLayer(),
  ]);
  try {
    await image.ensure(progress);
    return image.reference;
  } finally {
    await exported?.catch(() => {});
    rmSync(scratch, { recursive: true, force: true });
  }
}

function packagesLayer(): Layer {
  return {
    name: 'runner-packages',
    title: 'Installing Podman',
    inputs: { runner: recipe('packages.sh') },
    command: ['sh', 'runner/packages.sh'],
    online: true,
  };
}

/** The installed packages are not copied, because their native code is for the host. */
function modulesLayer(architecture: string, cacheFolder: string, { egress }: ImagesOptions): Layer {
  const { dependencies } = JSON.parse(readFileSync(installedPath('package.json'), 'utf8')) as {
    dependencies: Record<string, string>;
  };
  const specs = Object.entries({ ...dependencies, npm: '11' }).map((entry) => entry.join('@'));
  const platform = ['--os=linux', '--libc=glibc', `--cpu=${architecture === 'amd64' ? 'x64' : architecture}`];
  const title = "Stackyard's dependencies";
  const archive = npmPackages({ name: 'runner-modules', title, install: [...platform, ...specs] }, cacheFolder, egress);
  return {
    name: 'runner-modules',
    title: `Adding ${title}`,
    inputs: { runner: recipe('modules.sh'), archive },
    command: ['sh', 'runner/modules.sh'],
  };
}

function storeLayer(name: string, title: string, store: FetchedFile): Layer {
  return { name, title, inputs: { runner: recipe('store.sh'), store }, command: ['sh', 'runner/store.sh'] };
}

function programLayer(): Layer {
  return {
    name: 'runner',
    title: 'Adding Stackyard',
    inputs: {
      program: recipe('program'),
      package: installedPath('package.json'),
      bin: installedPath('bin'),
      dist: built('dist'),
      images: installedPath('images'),
      examples: installedPath('examples'),
    },
    command: ['sh', 'program/install.sh'],
    // Podman's monitors are orphans, which the first process must reap. Overlay cannot write to the container's own files.
    changes: ['ENTRYPOINT ["tini","--"]', 'CMD ["bash"]', 'VOLUME /var/lib/containers'],
  };
}
