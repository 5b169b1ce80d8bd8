import type { Package } from '../../../init/model.ts';
import { queryRpm } from './rpm.ts';
import { compareVersions } from './rpm-version.ts';

/** What yum and zypper have in common. */
export interface Wanted {
  name: string;
  version?: string;
  spec: string;
}

/** Of several versions only the highest is used. */
export function wantedOf({ name, versions }: Package): Wanted {
  const version = versions.toSorted(compareVersions).at(-1);
  return { name, version, spec: version ? `${name}-${version}` : name };
}

export async function splitByDirection(missing: Wanted[]): Promise<{ upward: string[]; downward: string[] }> {
  const specs = { upward: [] as string[], downward: [] as string[] };
  for (const { name, version, spec } of missing) {
    const installed = version && (await queryRpm('-qa', name));
    specs[installed && compareVersions(version, installed.version) <= 0 ? 'downward' : 'upward'].push(spec);
  }
  return specs;
}
