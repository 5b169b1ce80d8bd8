import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';

export const IMAGE_PREFIX = 'localhost/stackyard/';

export type Progress = (line: string) => void;

/** A file that is too big or too far away to hash: `key` stands for its content. */
export interface FetchedFile {
  key: string;
  fetch(progress: Progress): Promise<string>;
}

/** One step of an image: a script, run in a container of the step before. */
export interface Layer {
  /** The layer's name, which becomes part of the image's. */
  name: string;
  /** The line that shows the build's progress, such as `Installing systemd and cloud-init`. */
  title: string;
  /** The folders that the script finds in its working folder. Each is a host folder, or holds one host file. */
  inputs: Record<string, string | FetchedFile>;
  command: string[];
  /** Whether the script downloads packages, and so runs on the host's network. */
  online?: boolean;
  /** Instructions for the image's configuration, as in a Dockerfile: `CMD ["bash"]`. */
  changes?: string[];
}

/** The image's name says all that went into it, so a name that the runtime knows needs no build. */
export function layerReference(parent: string, layer: Layer): string {
  const inputs = Object.entries(layer.inputs).map(([name, input]) => [
    name,
    typeof input === 'string' ? contentsOf(input) : input.key,
  ]);
  return imageName(layer.name, [parent, layer.command, inputs, ...(layer.changes ?? [])]);
}

export function debianReference(release: string, architecture: string): string {
  return imageName('debian', [release, architecture]);
}

function imageName(name: string, inputs: unknown): string {
  return `${IMAGE_PREFIX}${name}:${digest(JSON.stringify(inputs))}`;
}

export function digest(content: string | Buffer): string {
  return createHash('sha256').update(content).digest('hex').slice(0, 16);
}

function contentsOf(path: string): string[] {
  if (statSync(path).isFile()) return [digest(readFileSync(path))];
  return readdirSync(path, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .map((file) => `${relative(path, file)} ${digest(readFileSync(file))}`)
    .sort();
}
