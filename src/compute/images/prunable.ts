import { join } from 'node:path';
import { HOUR_MS, idleFiles, type Prunable, STALE_AFTER_MS } from '../../lib/prunable.ts';
import type { ContainerRuntime } from '../docker/connect.ts';
import { unlessAbsent } from '../docker/not-found.ts';
import { DEBIAN_SUITES, DEFAULT_DEBIAN, everyRecipe, OWN_BASE } from './catalog.ts';
import { agentLayers, everyOwnFunctionImage } from './function-recipes.ts';
import { guestLayers } from './guest-recipes.ts';
import { inspectImages } from './inspect-images.ts';
import { debianReference, type FetchedFile, IMAGE_PREFIX, type Layer, layerReference } from './layer.ts';
import { isAnyLockHeld } from './lock.ts';
import { builtDiskLayers, hardwareLayer, machineGuestLayers, qemuLayers } from './machine-recipes.ts';
import { nodeRuntime } from './node-runtime.ts';
import { databaseLayers, routerLayers } from './recipes.ts';
import { MAX_BUILD_SECONDS, removeBuildContainer } from './run-layer.ts';

const BUILD_CONTAINER = /^\/stackyard-build-[0-9a-f]{16}$/;

interface Image {
  id: string;
  ourNames: string[];
  /** Whether the image also has a name that somebody else gave it. */
  shared: boolean;
  layers: string[];
  /** The size of the image with all that is below it. */
  bytes: number;
  createdAt: number;
}

/** Lists builds' logs, what killed builds left in the cache, and the Node.js and the npm packages that builds download. */
export function prunableBuildFiles(cacheFolder: string, all: boolean): Prunable[] {
  const folder = join(cacheFolder, 'images');
  if (isAnyLockHeld(folder)) return [];
  return [
    ...idleFiles('build-file', folder, /^([0-9a-f]{16}\.(tar|log)|download-\w{6})$/, HOUR_MS),
    ...idleFiles(
      'build-file',
      folder,
      /^(node-linux-\w+@[\d.]+|(aws-sdk|runner-modules)-\w+\.tar)$/,
      all ? 0 : STALE_AFTER_MS,
    ),
  ];
}

/** Lists leftover build containers and then images, each before those that it is built on. */
export async function prunableImages(
  runtime: ContainerRuntime,
  cacheFolder: string,
  all: boolean,
): Promise<Prunable[]> {
  const [containers, images] = await Promise.all([
    runtime.docker.listContainers({ all: true }),
    describeImages(runtime),
  ]);
  const leftovers = containers.filter(
    ({ Names, Created }) =>
      Names.some((name) => BUILD_CONTAINER.test(name)) && Date.now() / 1000 - Created > MAX_BUILD_SECONDS,
  );
  const used = new Set(containers.filter((each) => !leftovers.includes(each)).map(({ ImageID }) => ImageID));
  const wanted = all ? [] : wantedImages(runtime, cacheFolder, images);
  const kept = images.filter((each) => each.ourNames.length === 0 || used.has(each.id) || wanted.includes(each));
  // An image that another is built on would lose its name and keep its space.
  const needed = [...kept, ...images.filter(({ shared }) => shared)];
  const unwanted = images.filter((image) => !kept.includes(image) && !needed.some((top) => isBelow(image, top)));

  async function removeImage({ ourNames }: Image): Promise<void> {
    if (isAnyLockHeld(join(cacheFolder, 'images'))) throw new Error('an image is being built');
    // An image is removed by name and without force, so that the runtime itself protects what a container has just begun to use.
    for (const name of ourNames) await unlessAbsent(runtime.docker.getImage(name).remove({ noprune: true }));
  }

  return [
    ...leftovers.map(
      ({ Id, Names }): Prunable => ({
        kind: 'build-container',
        name: Names[0]?.slice(1) ?? Id,
        bytes: 0,
        remove: () => removeBuildContainer(runtime.docker.getContainer(Id)),
      }),
    ),
    ...unwanted
      .sort((a, b) => b.layers.length - a.layers.length)
      .map(
        (image): Prunable => ({
          kind: 'image',
          name: image.ourNames.join(' '),
          bytes: image.shared ? 0 : ownBytes(image, images),
          remove: () => removeImage(image),
        }),
      ),
  ];
}

/**
 * Picks the images that the recipes name. A warm image's name depends on a template, and a machine's may on a user's
 * file, so these go by what they are built on and by their age.
 */
function wantedImages(runtime: ContainerRuntime, cacheFolder: string, images: Image[]): Image[] {
  const bases = images.filter(({ ourNames, shared }) => shared || ourNames.length === 0).map(({ id }) => id);
  const present = new Set(images.flatMap(({ ourNames }) => ourNames));
  const references = currentReferences(runtime.architecture, cacheFolder, bases, present);
  const current = images.filter(({ ourNames }) => ourNames.some((name) => references.has(name)));
  const named = (among: Image[], ...names: string[]): Image[] =>
    among.filter((image) => names.some((name) => hasName(image, name)));
  const recentOn = (bottoms: Image[], tops: Image[]): Image[] =>
    tops.filter((top) => Date.now() - top.createdAt < STALE_AFTER_MS && bottoms.some((each) => isBelow(each, top)));
  const imported = recentOn(named(current, 'qemu'), named(images, 'imported-disk'));
  return [
    ...current,
    ...recentOn(named(current, 'guest', 'stand-in'), named(images, 'warm')),
    ...recentOn(imported, named(images, 'machine')),
  ];
}

/**
 * Gives the names that this release's recipes give to images on Debian and on `bases`, which are ids. `present` has the names
 * that the runtime knows: a runtime may hold many images that were never a guest's base, and these are passed over.
 */
function currentReferences(
  architecture: string,
  cacheFolder: string,
  bases: string[],
  present: ReadonlySet<string>,
): Set<string> {
  const node = nodeRuntime(architecture, cacheFolder, 'none');
  const guests = everyRecipe().map((recipe) => guestLayers(node, recipe));
  const others = [routerLayers(node), databaseLayers('mariadb'), databaseLayers('postgresql')];
  const debians = [...DEBIAN_SUITES.keys()].map((release) => debianReference(release, architecture));
  const isUsed = (base: string): boolean =>
    chain(base, guestLayers(node, OWN_BASE).slice(0, 1)).some((name) => present.has(name));
  const ofGuests = [...debians, ...bases.filter(isUsed)].flatMap((base) => guests.map((layers) => chain(base, layers)));
  const builtGuests = ofGuests.flatMap((names) => names.slice(-1)).filter((name) => present.has(name));
  return new Set([
    ...debians,
    ...ofGuests.flat(),
    ...machineReferences(debianReference(DEFAULT_DEBIAN, architecture), node, builtGuests),
    ...everyOwnFunctionImage(architecture, cacheFolder).flatMap(({ debian, layers }) =>
      chain(debianReference(debian, architecture), layers),
    ),
    ...bases.flatMap((base) => chain(base, agentLayers(node))),
    ...others.flatMap((layers) => chain(debianReference(DEFAULT_DEBIAN, architecture), layers)),
  ]);
}

function machineReferences(debian: string, node: FetchedFile, guests: string[]): string[] {
  const qemu = chain(debian, qemuLayers(node));
  const machinesOf = (guest: string): string[] => {
    const files = chain(guest, machineGuestLayers());
    const archive = { ...node, key: files.at(-1)! };
    return [...files, ...[true, false].flatMap((emulated) => chain(qemu.at(-1)!, builtDiskLayers(archive, emulated)))];
  };
  return [...qemu, ...chain(qemu.at(-1)!, [hardwareLayer()]), ...guests.flatMap(machinesOf)];
}

function chain(base: string, layers: Layer[]): string[] {
  let parent = base;
  return layers.map((layer) => (parent = layerReference(parent, layer)));
}

function hasName({ ourNames }: Image, name: string): boolean {
  return ourNames.some((each) => each.startsWith(`${IMAGE_PREFIX}${name}:`));
}

function isBelow(image: Image, top: Image): boolean {
  return image.layers.length < top.layers.length && image.layers.every((layer, index) => top.layers[index] === layer);
}

function ownBytes(image: Image, images: Image[]): number {
  return image.bytes - Math.max(0, ...images.filter((each) => isBelow(each, image)).map(({ bytes }) => bytes));
}

async function describeImages(runtime: ContainerRuntime): Promise<Image[]> {
  return (await inspectImages(runtime)).map(([{ Id, RepoTags, Size, Created }, { RootFS }]) => {
    const names = RepoTags ?? [];
    const ourNames = names.filter((name) => name.startsWith(IMAGE_PREFIX) && /:[0-9a-f]{16}$/.test(name));
    const shared = ourNames.length < names.length;
    return { id: Id, ourNames, shared, layers: RootFS.Layers ?? [], bytes: Size, createdAt: Created * 1000 };
  });
}
