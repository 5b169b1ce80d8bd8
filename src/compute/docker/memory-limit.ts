import type { HostConfig } from 'dockerode';
import { mostMemoryOf } from '../machines/machines.ts';
import type { ContainerRuntime } from './connect.ts';

/** Whether the runtime can limit what a container takes. */
export function hasCgroups({ cgroupDriver, rootless, cgroupVersion }: ContainerRuntime): boolean {
  return cgroupDriver !== 'none' && !(rootless && cgroupVersion === 1);
}

/** Gives a container this much memory, or as much as one may have. Like an instance, it has no swap. */
export function memoryLimit(runtime: ContainerRuntime, bytes = Infinity): Pick<HostConfig, 'Memory' | 'MemorySwap'> {
  const Memory = Math.min(bytes, mostMemoryOf(runtime.memoryBytes));
  return hasCgroups(runtime) ? { Memory, MemorySwap: Memory } : {};
}

/** Changes the limit of a container that runs. Before version 5, Podman has only its own call, and forgets at a stop. */
export async function changeMemoryLimit(runtime: ContainerRuntime, name: string, bytes: number): Promise<void> {
  const limit = memoryLimit(runtime, bytes);
  if (limit.Memory === undefined) return;
  if (runtime.kind === 'docker') {
    await runtime.docker.getContainer(name).update(limit);
    return;
  }
  const call = {
    path: `/v4.3.0/libpod/containers/${name}/update?`,
    method: 'POST',
    options: { _query: {}, _body: { memory: { limit: limit.Memory, swap: limit.MemorySwap } } },
    statusCodes: { 200: true, 201: true },
  };
  await new Promise((resolve, reject) =>
    runtime.docker.modem.dial(call, (error) => (error ? reject(error) : resolve(undefined))),
  );
}
