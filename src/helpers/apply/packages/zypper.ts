import { Tool } from '../../process/tool.ts';
import { type Installer, runLocking, logInstalled } from './manager.ts';
import { splitByDirection, type Wanted, wantedOf } from './rpm-plan.ts';

const zypper = new Tool(['zypper'], { logged: true });

export const installZypper: Installer = async (packages, warner) => {
  const missing: Wanted[] = [];
  for (const item of packages.map(wantedOf)) {
    if (await zypper.succeeds('search', '--match-exact', '--installed-only', item.spec)) continue;
    const absent = `Zypper does not have ${item.spec} available for installation`;
    await zypper.require(absent, 'search', '--match-exact', '--not-installed-only', item.spec);
    missing.push(item);
  }
  const { upward, downward } = await splitByDirection(missing);
  if (upward.length > 0) {
    await runLocking(
      zypper,
      ['install', '-y', ...upward],
      'Could not successfully install/update zypper packages',
      warner,
    );
  }
  if (downward.length > 0) {
    const args = ['install', '-y', '--oldpackage', '--force-resolution', ...downward];
    await runLocking(zypper, args, 'Could not successfully downgrade zypper packages', warner);
  }
  return logInstalled(
    'Zypper',
    missing.map(({ name }) => name),
  );
};
