import { Tool } from '../../process/tool.ts';
import { type Installer, logInstalled, runLocking } from './manager.ts';
import { type PackageSpec, specOf, splitDowngrades } from './rpm.ts';

const zypper = new Tool(['zypper'], { logged: true });

export const installZypper: Installer = async (packages, warner) => {
  const missing: PackageSpec[] = [];
  for (const item of packages.map(specOf)) {
    if (await zypper.succeeds('search', '--match-exact', '--installed-only', item.spec)) continue;
    const absent = `Zypper does not have ${item.spec} available for installation`;
    await zypper.require(absent, 'search', '--match-exact', '--not-installed-only', item.spec);
    missing.push(item);
  }
  const { upgrades, downgrades } = await splitDowngrades(missing);
  if (upgrades.length > 0) {
    await runLocking(
      zypper,
      ['install', '-y', ...upgrades],
      'Could not successfully install/update zypper packages',
      warner,
    );
  }
  if (downgrades.length > 0) {
    const args = ['install', '-y', '--oldpackage', '--force-resolution', ...downgrades];
    await runLocking(zypper, args, 'Could not successfully downgrade zypper packages', warner);
  }
  return logInstalled(
    'Zypper',
    missing.map(({ name }) => name),
  );
};
