import type { Package } from '../../../init/model.ts';
import { log } from '../../common/log.ts';
import { Tool } from '../../process/tool.ts';
import { eachVersion, type Installer, runLocking } from './manager.ts';

const rpm = new Tool(['rpm']);

/** Asks rpm about installed packages (`-qa`) or a package file (`-qp`). */
async function queryRpm(mode: '-qa' | '-qp', subject: string): Promise<{ name: string; version: string } | undefined> {
  const query = new Tool(['rpm', mode, '--queryformat', '%{NAME}|%{VERSION}-%{RELEASE}', '--nosignature'], {
    stdoutOnly: true,
  });
  const { status, output } = await query.run(subject);
  const [name, version] = output.trim().split('|');
  return status === 0 && name && version ? { name, version } : undefined;
}

export const installRpm: Installer = async (packages, warner) => {
  const changed: string[] = [];
  const locations: string[] = [];
  for (const { name, version: location } of eachVersion(packages)) {
    const found = location && (await queryRpm('-qp', location));
    if (!found) {
      warner.ignore(`rpm could not read ${location ?? name}, so ${name} is skipped and the build goes on, as on AWS.`);
    } else if (await rpm.succeeds('-q', '--quiet', `${found.name}-${found.version}`)) {
      log.debug(`Skipping RPM at ${location} as it is already installed`);
    } else {
      changed.push(name);
      locations.push(location);
    }
  }
  if (locations.length > 0) {
    await runLocking(
      rpm,
      ['-U', '--quiet', '--nosignature', '--replacepkgs', ...locations],
      'Could not successfully install rpm packages',
      warner,
    );
  }
  return changed;
};

/** A package as yum and zypper are asked for it. */
export interface PackageSpec {
  name: string;
  version?: string;
  spec: string;
}

/** Of several versions only the highest is used. */
export function specOf({ name, versions }: Package): PackageSpec {
  const version = versions.toSorted(compareVersions).at(-1);
  return { name, version, spec: version ? `${name}-${version}` : name };
}

export async function splitDowngrades(missing: PackageSpec[]): Promise<{ upgrades: string[]; downgrades: string[] }> {
  const specs = { upgrades: [] as string[], downgrades: [] as string[] };
  for (const { name, version, spec } of missing) {
    const installed = version && (await queryRpm('-qa', name));
    specs[installed && compareVersions(version, installed.version) <= 0 ? 'downgrades' : 'upgrades'].push(spec);
  }
  return specs;
}

/** Orders `version[-release]` strings as RPM does, less epochs. */
export function compareVersions(a: string, b: string): number {
  const [versionA = '', releaseA] = a.split(/-(.*)/);
  const [versionB = '', releaseB] = b.split(/-(.*)/);
  return compareRuns(versionA, versionB) || compareRuns(releaseA ?? '', releaseB ?? '');
}

function compareRuns(a: string, b: string): number {
  const [runsA, runsB] = [runsOf(a), runsOf(b)];
  for (const [index, runA] of runsA.entries()) {
    const runB = runsB[index];
    if (runB === undefined) return 1;
    if (typeof runA !== typeof runB) return typeof runA === 'bigint' ? 1 : -1;
    if (runA !== runB) return runA > runB ? 1 : -1;
  }
  return runsA.length < runsB.length ? -1 : 0;
}

function runsOf(text: string): (bigint | string)[] {
  return (text.match(/\d+|[a-z]+/gi) ?? []).map((run) => (/\d/.test(run) ? BigInt(run) : run));
}
