import { posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Header, Parser, type ReadEntry } from 'tar';
import { CUT } from '../../lib/mask.ts';
import type { ContainerRuntime } from './connect.ts';
import { Excerpt } from './excerpt.ts';
import { unlessAbsent } from './not-found.ts';

// This file reads a container's console, and reads and writes its files, whether or not it is running.

/** Each link on the way to a file takes a request. */
const MAX_REQUESTS = 10;
const TAR_BLOCK = 512;
/** The first words that the image's boot script prints. */
const BOOT_BANNER = 'Stackyard is booting';

/** An excerpt of what a guest wrote to its console, over all its boots. Empty if there is no such container. */
export async function readConsole(runtime: ContainerRuntime, containerId: string, maxBytes: number): Promise<string> {
  const container = runtime.docker.getContainer(containerId);
  const log = await unlessAbsent(container.logs({ stdout: true, stderr: true, follow: false }));
  if (!log?.length) return '';
  const text = new Excerpt(maxBytes).add(log).toString();
  // The runtime drops the oldest part of a log that is full, wherever that ends.
  return (text.startsWith(BOOT_BANNER) ? '' : CUT) + text.replaceAll(/(?<!\r)\r+\n/g, '\n');
}

/** An excerpt of a file on a container's disk, running or not. Undefined if it is absent or is not a file. */
export async function readFile(
  runtime: ContainerRuntime,
  containerId: string,
  path: string,
  maxBytes: number,
): Promise<string | undefined> {
  const container = runtime.docker.getContainer(containerId);
  for (let requests = 0; requests < MAX_REQUESTS; requests++) {
    const archive = await unlessAbsent(container.getArchive({ path }));
    if (!archive) return undefined;
    const content = new Excerpt(maxBytes);
    const entry = await firstEntry(archive, content);
    // Podman sends an empty archive if the container ends under the request.
    if (!entry) continue;
    if (entry.type === 'File') return content.toString();
    if (entry.type !== 'SymbolicLink' || !entry.linkpath) return undefined;
    path = posix.resolve(posix.dirname(path), entry.linkpath);
  }
  return undefined;
}

/** Does nothing if there is no such container. */
export async function writeFile(
  runtime: ContainerRuntime,
  containerId: string,
  path: string,
  text: string,
): Promise<void> {
  const content = Buffer.from(text);
  const archive = Buffer.alloc((Math.ceil(content.length / TAR_BLOCK) + 3) * TAR_BLOCK);
  new Header({ path: path.slice(1), type: 'File', mode: 0o644, size: content.length, mtime: new Date() }).encode(
    archive,
  );
  content.copy(archive, TAR_BLOCK);
  await unlessAbsent(runtime.docker.getContainer(containerId).putArchive(archive, { path: '/' }));
}

async function firstEntry(archive: NodeJS.ReadableStream, content: Excerpt): Promise<ReadEntry | undefined> {
  let first: ReadEntry | undefined;
  const onReadEntry = (entry: ReadEntry): void => {
    if (!first) entry.on('data', (chunk) => content.add(chunk));
    first ??= entry;
    entry.resume();
  };
  await pipeline(archive, new Parser({ onReadEntry }));
  return first;
}
