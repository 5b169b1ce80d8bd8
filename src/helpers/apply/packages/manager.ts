import { setTimeout as sleep } from 'node:timers/promises';
import type { Package } from '../../../init/model.ts';
import type { Warner } from '../../common/events.ts';
import { log } from '../../common/log.ts';
import { requireSuccess, type Tool } from '../../process/tool.ts';

// These helpers are shared by the installers of all package managers.

/** Installs what is missing, and returns the names of the packages it changed. */
export type Installer = (packages: Package[], warner: Warner) => Promise<string[]>;

const LOCKED =
  /Could not get lock|Unable to acquire the dpkg|can't create transaction lock.*temporarily|System management is locked/;
const LOCK_ATTEMPTS = 150;
const LOCK_PAUSE_MS = 2000;

/** Runs a package manager, which must succeed, waiting up to five minutes for another to let go of the lock. */
export async function runLocking(tool: Tool, args: string[], failure: string, warner: Warner): Promise<void> {
  let outcome = await tool.run(...args);
  for (let attempt = 1; outcome.status !== 0 && LOCKED.test(outcome.output) && attempt < LOCK_ATTEMPTS; attempt++) {
    if (attempt === 1)
      warner.tolerate(
        "Another process held the package manager's lock. AWS's cfn-init fails instead of waiting.",
        'package-lock',
      );
    await sleep(LOCK_PAUSE_MS);
    outcome = await tool.run(...args);
  }
  requireSuccess(outcome, failure);
}

export function logInstalled(manager: string, names: string[]): string[] {
  if (names.length === 0) log.debug(`All ${manager} packages were already installed`);
  else log.info(`${manager} installed [${names.map((name) => `'${name}'`).join(', ')}]`);
  return names;
}

/** Returns one item for each version of each package, or for the package alone if it names none. */
export function eachVersion(packages: Package[]): { name: string; version?: string }[] {
  return packages.flatMap(({ name, versions }) =>
    versions.length > 0 ? versions.map((version) => ({ name, version })) : [{ name }],
  );
}
