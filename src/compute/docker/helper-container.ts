import type { HostConfig } from 'dockerode';
import type { GuestProcess } from '../machines/machines.ts';
import type { ContainerRuntime } from './connect.ts';
import { execIn } from './exec.ts';
import { unlessAbsent } from './not-found.ts';

/** Bounds the life of a helper if the server is killed. */
const MAX_SECONDS = 600;

export interface HelperSpec {
  image: string;
  command: string[];
  hostConfig?: HostConfig;
  /** The caller writes the command's input, and ends it. */
  takesInput?: boolean;
}

/** Runs one command in a container of its own, with no network, and removes that once `use` has finished with it. */
export async function withHelper<Result>(
  runtime: ContainerRuntime,
  { image, command, hostConfig, takesInput }: HelperSpec,
  use: (process: GuestProcess) => Promise<Result>,
): Promise<Result> {
  const container = await runtime.docker.createContainer({
    Image: image,
    // A bare `sleep` as the first process would ignore the request to stop.
    Entrypoint: ['sh', '-c', `trap exit TERM; sleep ${MAX_SECONDS} & wait`],
    HostConfig: { NetworkMode: 'none', AutoRemove: true, SecurityOpt: runtime.unconfined, ...hostConfig },
  });
  try {
    await container.start();
    const process = await execIn(runtime, container.id, { command });
    if (!takesInput) process.stdin.end();
    return await use(process);
  } finally {
    await unlessAbsent(container.remove({ force: true }));
  }
}

/** Runs a command as `withHelper` does, and says whether it succeeded. */
export function succeedsInHelper(runtime: ContainerRuntime, spec: HelperSpec): Promise<boolean> {
  return withHelper(runtime, spec, async ({ stdout, stderr, exitCode }) => {
    stdout.resume();
    stderr.resume();
    return (await exitCode) === 0;
  });
}
