import { createHash } from 'node:crypto';
import { linkSync, mkdirSync, readFileSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { ImageInspectInfo } from 'dockerode';
import { extract } from 'tar';
import type { ContainerRuntime } from '../docker/connect.ts';
import { inspectImages } from './inspect-images.ts';

// This file lays out a runtime's images as an additional image store, from which the runner's Podman boots them without
// loading them. Podman could write the store itself only in a privileged build, and with whiteouts that an image cannot
// hold. The format is that of containers/storage, and images/runner/store.sh does the unpacking.

interface StoredLayer {
  id: string;
  /** The layers below, the nearest first. */
  below: string[];
  diffId: string;
}

/** An entry of manifest.json in the archive that `docker save` writes. */
interface SavedImage {
  RepoTags: string[];
  Config: string;
  Layers: string[];
}

const sha256 = (content: string | Buffer): string => createHash('sha256').update(content).digest('hex');

/** Lists these images and the named ones that they are built on, with which a missing image needs only its own layers. */
export async function withAncestors(runtime: ContainerRuntime, tops: ImageInspectInfo[]): Promise<ImageInspectInfo[]> {
  const wanted = new Set(tops.flatMap(layersOf).map(({ id }) => id));
  return (await inspectImages(runtime))
    .map(([, image]) => image)
    .filter((image) => image.RepoTags?.length && wanted.has(layersOf(image).at(-1)?.id ?? ''))
    .sort((a, b) => a.Id.localeCompare(b.Id));
}

/** The ids are the ones that Podman would give, so that it finds these layers when it commits another on top. */
export function layersOf({ RootFS }: ImageInspectInfo): StoredLayer[] {
  let below: string[] = [];
  return (RootFS.Layers ?? []).map((diffId) => {
    const hex = diffId.replace('sha256:', '');
    const layer = { id: below[0] ? sha256(`${below[0]}+${hex}`) : hex, below, diffId };
    below = [layer.id, ...below];
    return layer;
  });
}

/**
 * Writes the store's parts into `folder`: each layer's archive, named by its id, into `bases/layers` if it is one of
 * `baseIds` and else into `tops/layers`, and the files that describe them all into `tops/index`.
 */
export async function exportStore(
  { docker }: ContainerRuntime,
  images: ImageInspectInfo[],
  baseIds: string[],
  folder: string,
): Promise<void> {
  const saved = join(folder, 'saved');
  for (const each of ['saved', 'bases/layers', 'tops/layers']) mkdirSync(join(folder, each), { recursive: true });
  // dockerode's types lack this call.
  const saving = docker as unknown as { getImages(options: { names: string[] }): Promise<NodeJS.ReadableStream> };
  const names = images.flatMap(({ RepoTags }) => RepoTags.slice(0, 1));
  await pipeline(await saving.getImages({ names }), extract({ cwd: saved, strict: true }));
  const manifest = JSON.parse(readFileSync(join(saved, 'manifest.json'), 'utf8')) as SavedImage[];

  const write = (path: string, content: string | Buffer): void => {
    const file = join(folder, 'tops/index', path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
  };
  const layers = new Map<string, object>();
  const records = images.map((image) => {
    const { Config, Layers } = manifest.find(({ RepoTags }) => RepoTags.some((name) => image.RepoTags.includes(name)))!;
    const blobs = layersOf(image).map(({ id, below, diffId }, index) => {
      const archive = realpathSync(join(saved, Layers[index]!));
      const { size } = statSync(archive);
      if (!layers.has(id)) {
        layers.set(id, { id, parent: below[0], created: image.Created, 'diff-digest': diffId, 'diff-size': size });
        linkSync(archive, join(folder, baseIds.includes(id) ? 'bases' : 'tops', 'layers', id));
        write(`overlay/${id}/link`, id);
        if (below.length > 0) write(`overlay/${id}/lower`, below.map((each) => `l/${each}`).join(':'));
      }
      return { mediaType: 'application/vnd.oci.image.layer.v1.tar', digest: diffId, size };
    });
    return writeImage(image, readFileSync(join(saved, Config)), blobs, write);
  });
  write('overlay-layers/layers.json', JSON.stringify([...layers.values()]));
  write('overlay-layers/layers.lock', '');
  write('overlay-images/images.json', JSON.stringify(records));
  write('overlay-images/images.lock', '');
}

/** Writes an image's manifest and configuration, and gives its record. It keeps its id, which is part of our images' names. */
function writeImage(
  image: ImageInspectInfo,
  configuration: Buffer,
  layers: object[],
  write: (path: string, content: Buffer) => void,
): object {
  const id = image.Id.replace('sha256:', '');
  const digestOf = (content: Buffer): string => `sha256:${sha256(content)}`;
  const config = {
    mediaType: 'application/vnd.oci.image.config.v1+json',
    digest: digestOf(configuration),
    size: configuration.length,
  };
  const mediaType = 'application/vnd.oci.image.manifest.v1+json';
  const manifest = Buffer.from(JSON.stringify({ schemaVersion: 2, mediaType, config, layers }));
  write(`overlay-images/${id}/manifest`, manifest);
  write(`overlay-images/${id}/=${Buffer.from(config.digest).toString('base64')}`, configuration);
  return {
    id,
    digest: digestOf(manifest),
    names: image.RepoTags.map(qualified),
    layer: layersOf(image).at(-1)?.id,
    created: image.Created,
    metadata: '{}',
    'big-data-names': ['manifest', config.digest],
    'big-data-sizes': { manifest: manifest.length, [config.digest]: config.size },
    'big-data-digests': { manifest: digestOf(manifest), [config.digest]: config.digest },
  };
}

/** Docker leaves out Docker Hub's part of a name, and Podman stores it. */
function qualified(name: string): string {
  if (/^(localhost|[^/]*[.:][^/]*)\//.test(name)) return name;
  return `docker.io/${name.includes('/') ? '' : 'library/'}${name}`;
}
