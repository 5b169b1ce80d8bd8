import type { PackageManager } from '../../../init/model.ts';
import { installApt } from './apt.ts';
import { installGems, installPython } from './languages.ts';
import type { Installer } from './manager.ts';
import { installRpm } from './rpm.ts';
import { installYum } from './yum.ts';
import { installZypper } from './zypper.ts';

export const INSTALLERS: Record<PackageManager, Installer> = {
  rpm: installRpm,
  apt: installApt,
  yum: installYum,
  zypper: installZypper,
  python: installPython,
  rubygems: installGems,
};
