import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, createReadStream, mkdirSync, openSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { HostError } from '../../lib/host-error.ts';
import type { ContainerRuntime } from '../docker/connect.ts';
import type { BuildLog } from './build-log.ts';
import { DEBIAN_SUITES } from './catalog.ts';
import type { Progress } from './layer.ts';

interface ProgressMessage {
  status?: string;
  id?: string;
  progressDetail?: { current?: number };
  /** Podman and Docker before 29 give the message here, and Docker 29 only in `errorDetail`. */
  error?: string;
  errorDetail?: { message?: string };
}

/** Pulls from a registry. A name without a tag means `latest`; the runtime would take it to mean every tag. */
export async function pullImage(runtime: ContainerRuntime, reference: string, progress: Progress): Promise<void> {
  progress(`Pulling ${reference}`);
  const tagged = /[:@][^/]*$/.test(reference) ? reference : `${reference}:latest`;
  await followMessages(await runtime.docker.pull(tagged, { platform: `linux/${runtime.architecture}` }), progress);
}

/** Makes a minimal Debian from the servers that mmdebstrap knows by default, and gives it to the runtime. */
export async function bootstrapDebian(
  runtime: ContainerRuntime,
  { release, reference, scratchFile }: { release: string; reference: string; scratchFile: string },
  log: BuildLog,
): Promise<void> {
  mkdirSync(dirname(scratchFile), { recursive: true });
  // The mmdebstrap of a killed server may still be writing to the old file.
  rmSync(scratchFile, { force: true });
  const archive = openSync(scratchFile, 'w');
  try {
    // The lists of packages are kept for the layers above.
    const skipped = ['--skip=output/dev', '--skip=cleanup/apt/lists'];
    const flags = ['--variant=apt', '--format=tar', '--dpkgopt=force-unsafe-io', ...skipped];
    const target = [`--architectures=${runtime.architecture}`, DEBIAN_SUITES.get(release) ?? release, '-'];
    const child = spawn('mmdebstrap', [...flags, ...target], { stdio: ['ignore', archive, 'pipe'] });
    const ended = Promise.all([log.record(child.stderr as Readable), once(child, 'close')]);
    const isWhole = await Promise.race([
      archiveWritten(child.stderr as Readable),
      ended.then(() => child.exitCode === 0),
    ]);
    if (!isWhole) {
      throw new HostError(
        `No Debian base image could be made. mmdebstrap ended with:\n${log.ending()}`,
        "Install debian-archive-keyring, and check that this host reaches Debian's servers. Without mmdebstrap, the base is pulled.",
      );
    }
    // Podman ignores a tag that is given apart from the repository.
    await followMessages(
      await runtime.docker.importImage(createReadStream(scratchFile, { highWaterMark: 1 << 20 }), { repo: reference }),
      () => {},
    );
    await ended;
  } finally {
    closeSync(archive);
    rmSync(scratchFile, { force: true });
  }
}

/** mmdebstrap takes seconds to remove its folder after it has written the archive, which the import need not wait for. */
function archiveWritten(messages: Readable): Promise<true> {
  let said = '';
  return new Promise((resolve) => {
    messages.on('data', (chunk: Buffer) => {
      said += chunk.toString();
      if (said.includes('I: done\nI: removing tempdir')) resolve(true);
    });
  });
}

/** The runtime answers 200 at once, and reports a failure as one of the JSON lines that follow. */
async function followMessages(stream: NodeJS.ReadableStream, progress: Progress): Promise<void> {
  let failure: string | undefined;
  for await (const line of createInterface({ input: stream })) {
    if (line.trim() === '') continue;
    const message = JSON.parse(line) as ProgressMessage;
    failure ??= message.errorDetail?.message ?? message.error;
    if (message.status && message.progressDetail?.current === undefined)
      progress([message.id, message.status].filter(Boolean).join(': '));
  }
  if (failure) throw new Error(failure);
}
