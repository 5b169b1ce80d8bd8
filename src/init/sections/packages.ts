import type { Field } from '../field.ts';
import { PACKAGE_MANAGERS, type Package, type Step } from '../model.ts';

/** The order in which package managers run. Those that are not listed are never run. */
const ORDER: readonly string[] = ['msi', ...PACKAGE_MANAGERS];

export function packageSteps(section: Field): Step[] {
  return section
    .members()
    .sort((a, b) => ORDER.indexOf(a.name) - ORDER.indexOf(b.name))
    .flatMap(managerSteps);
}

function managerSteps(field: Field): Step[] {
  const manager = PACKAGE_MANAGERS.find((name) => name === field.name);
  if (!ORDER.includes(field.name)) {
    field.ignore(`Unsupported package manager: ${field.name}`);
    return [];
  }
  const names = field.value instanceof Map ? [...field.value.keys()] : undefined;
  if (names?.length === 0) return [];
  const step = field.step([field.name, 'install', ...(names ?? [])].join(' '), () => {
    if (!manager) throw field.error('MSI installation is only supported on Windows');
    if (!names) {
      throw field.error(`${manager} must map package names to versions`, 'For any version, write "name": [].');
    }
    return { kind: 'packages', manager, packages: field.members().map(readPackage) };
  });
  return [step];
}

function readPackage(field: Field): Package {
  const versions = field.items().flatMap((item) => item.given?.text() ?? []);
  return { name: field.name, versions };
}
