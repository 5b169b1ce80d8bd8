import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** The root of the cgroup tree has no limits on a host, and in a container it has the container's. */
const CGROUPS = '/sys/fs/cgroup';

/** The memory limit, in bytes, of the container that this process runs in. It also binds the containers inside that one. */
export function containerMemoryLimit(root = CGROUPS): number {
  const [bytes = NaN] = numbersIn(root, ['memory.max', 'memory/memory.limit_in_bytes']);
  return bytes || Infinity;
}

/** That container's quota of processor time, in whole cores. Node.js 20 counts the host's cores regardless. */
export function containerCoreLimit(root = CGROUPS): number {
  const [quota = NaN, period = NaN] = numbersIn(root, ['cpu.max', 'cpu/cpu.cfs_quota_us', 'cpu/cpu.cfs_period_us']);
  return quota > 0 ? Math.ceil(quota / period) : Infinity;
}

/** Reads the files that exist: those of version 2, or those of version 1. */
function numbersIn(root: string, names: string[]): number[] {
  const files = names.map((name) => join(root, name)).filter((file) => existsSync(file));
  return files.flatMap((file) => readFileSync(file, 'utf8').split(' ').map(Number));
}
