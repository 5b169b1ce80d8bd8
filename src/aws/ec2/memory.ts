import { mostMemoryOf } from '../../compute/machines/machines.ts';
import { schemaFile } from '../../schemas/resource-schemas.ts';

const MIB = 2 ** 20;

export interface Memory {
  mib: number;
  /** What the type has on AWS, if that is more than this host can give. */
  cappedFromMib?: number;
}

/** Gives an instance type's memory, as far as the host has it. A type that is not listed gets all that a guest may. */
export function memoryOf(type: string, hostBytes = Infinity): Memory {
  const most = Math.floor(mostMemoryOf(hostBytes) / MIB);
  const mib = listedMib(type);
  return mib !== undefined && mib > most ? { mib: most, cappedFromMib: mib } : { mib: mib ?? most };
}

/** The newer general, compute and memory families keep the sizes of their seventh generation. */
function listedMib(type: string): number | undefined {
  const sizes = new Map(Object.entries(schemaFile<Record<string, number>>('instance-memory')));
  const [, series, size] = /^([cmr])[6-9]\w*\.(\w+)$/.exec(type) ?? [];
  return sizes.get(type) ?? sizes.get(`${series}7a.${size}`);
}

export function describeMemory(mib: number): string {
  return `${Number((mib / 1024).toFixed(1))} GiB`;
}
