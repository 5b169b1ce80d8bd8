import { Tool } from '../../process/tool.ts';
import { type Installer, logInstalled, runLocking } from './manager.ts';
import { type PackageSpec, specOf, splitDowngrades } from './rpm.ts';

const yum = new Tool(['yum', '-y'], { logged: true });
const INSTALLED = ['list', 'installed'];
const AVAILABLE = ['--showduplicates', 'list', 'available'];

export const installYum: Installer = async (packages, warner) => {
  await yum.require('Could not create yum cache', 'makecache');
  const missing = await findMissing(packages.map(specOf));
  const { upgrades, downgrades } = await splitDowngrades(missing);
  if (upgrades.length > 0)
    await runLocking(yum, ['install', ...upgrades], 'Could not successfully install/update yum packages', warner);
  if (downgrades.length > 0)
    await runLocking(yum, ['downgrade', ...downgrades], 'Could not successfully downgrade yum packages', warner);
  return logInstalled(
    'Yum',
    missing.map(({ name }) => name),
  );
};

/**
 * Each yum call is slow, so two listings settle all the plain names. Whatever they do not name (versions, patterns,
 * `name.arch`, mistakes) is asked about singly, as AWS's script asks about everything.
 */
async function findMissing(wanted: PackageSpec[]): Promise<PackageSpec[]> {
  const plain = wanted.filter(({ version }) => !version).map(({ spec }) => spec);
  const installed = await namesListed(INSTALLED, plain);
  const available = await namesListed(
    AVAILABLE,
    plain.filter((name) => !installed.has(name)),
  );
  const missing: PackageSpec[] = [];
  for (const item of wanted) {
    if (installed.has(item.spec)) continue;
    if (!available.has(item.spec)) {
      if (await yum.succeeds(...INSTALLED, item.spec)) continue;
      await yum.require(`Yum does not have ${item.spec} available for installation`, ...AVAILABLE, item.spec);
    }
    missing.push(item);
  }
  return missing;
}

async function namesListed(query: string[], names: string[]): Promise<Set<string>> {
  if (names.length === 0) return new Set();
  const { status, output } = await yum.run(...query, ...names);
  // A row is `name.arch  version  repository`, and may wrap after a long name.
  const rows = status === 0 ? output.matchAll(/^(\S+)\.\w+\s+\d/gm) : [];
  return new Set(Array.from(rows, ([, name = '']) => name));
}
