import { posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Parser, type ReadEntry } from 'tar';
import type { ContainerEngine } from './connect.ts';
import { unlessAbsent } from './errors.ts';

const MAX_LINKS = 8;

/** The end of what a guest wrote to its console, over all its boots. Empty if there is no such container. */
export async function readConsole(engine: ContainerEngine, containerId: string, maxBytes: number): Promise<string> {
  const container = engine.docker.getContainer(containerId);
  const log = await unlessAbsent(container.logs({ stdout: true, stderr: true, follow: false }));
  return (log?.subarray(-maxBytes).toString() ?? '').replaceAll(/\r+\n/g, '\n');
}

/** The end of a file on a container's disk, running or not. Undefined if it is absent or is not a file. */
export async function readFile(
  engine: ContainerEngine,
  containerId: string,
  path: string,
  maxBytes: number,
): Promise<string | undefined> {
  const container = engine.docker.getContainer(containerId);
  for (let links = 0; links <= MAX_LINKS; links++) {
    const archive = await unlessAbsent(container.getArchive({ path }));
    if (!archive) return undefined;
    const { entry, tail } = await firstEntry(archive, maxBytes);
    if (entry?.type === 'File') return tail.toString();
    if (entry?.type !== 'SymbolicLink' || !entry.linkpath) return undefined;
    path = posix.resolve(posix.dirname(path), entry.linkpath);
  }
  return undefined;
}

async function firstEntry(
  archive: NodeJS.ReadableStream,
  maxBytes: number,
): Promise<{ entry?: ReadEntry; tail: Buffer }> {
  let first: ReadEntry | undefined;
  const chunks: Buffer[] = [];
  let size = 0;
  const keep = (chunk: Buffer): void => {
    chunks.push(chunk);
    size += chunk.length;
    while (chunks[0] && size - chunks[0].length >= maxBytes) size -= chunks.shift()?.length ?? 0;
  };
  const onReadEntry = (entry: ReadEntry): void => {
    if (!first) entry.on('data', keep);
    first ??= entry;
    entry.resume();
  };
  await pipeline(archive, new Parser({ onReadEntry }));
  return { entry: first, tail: Buffer.concat(chunks).subarray(-maxBytes) };
}
