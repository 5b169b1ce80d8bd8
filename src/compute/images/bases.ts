import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, createReadStream, mkdirSync, openSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Readable } from 'node:stream';
import type { ContainerEngine } from '../docker/connect.ts';
import type { Progress } from './layer.ts';
import { relayLines } from './output.ts';

interface EngineMessage {
  status?: string;
  id?: string;
  progress?: string;
  error?: string;
}

/** Pulls from a registry. A name without a tag means `latest`; the engine would take it to mean every tag. */
export async function pullImage(engine: ContainerEngine, reference: string, progress: Progress): Promise<void> {
  progress(`Pulling ${reference}`);
  const tagged = /[:@][^/]*$/.test(reference) ? reference : `${reference}:latest`;
  await followMessages(await engine.docker.pull(tagged), progress);
}

/** Makes a minimal Debian from the servers that mmdebstrap knows by default, and gives it to the engine. */
export async function bootstrapDebian(
  engine: ContainerEngine,
  { suite, reference, scratchFile }: { suite: string; reference: string; scratchFile: string },
  progress: Progress,
): Promise<void> {
  mkdirSync(dirname(scratchFile), { recursive: true });
  const archive = openSync(scratchFile, 'w');
  try {
    const flags = ['--variant=apt', '--format=tar', '--skip=output/dev', '--dpkgopt=force-unsafe-io'];
    const child = spawn('mmdebstrap', [...flags, suite, '-'], { stdio: ['ignore', archive, 'pipe'] });
    const [output] = await Promise.all([relayLines(child.stderr as Readable, progress), once(child, 'close')]);
    if (child.exitCode !== 0) throw new Error(`mmdebstrap ended with:\n${output}\n`);
    // Podman ignores a tag that is given apart from the repository.
    await followMessages(await engine.docker.importImage(createReadStream(scratchFile), { repo: reference }), () => {});
  } finally {
    closeSync(archive);
    rmSync(scratchFile, { force: true });
  }
}

/** The engine answers 200 at once, and reports a failure as one of the JSON lines that follow. */
async function followMessages(stream: NodeJS.ReadableStream, progress: Progress): Promise<void> {
  let failure: string | undefined;
  await relayLines(stream, (line) => {
    const message = JSON.parse(line) as EngineMessage;
    failure ??= message.error;
    if (message.status && !message.progress) progress([message.id, message.status].filter(Boolean).join(': '));
  });
  if (failure) throw new Error(failure);
}
