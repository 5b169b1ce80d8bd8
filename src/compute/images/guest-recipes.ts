import { installedPath } from '../../lib/installed-path.ts';
import type { Distribution, SystemFacts } from '../../schemas/systems.ts';
import type { FetchedFile, Layer } from './layer.ts';
import { aptInput, built, nodeLayer } from './recipes.ts';

/** How a guest image differs from its base. */
export interface GuestRecipe {
  /** What the real image has. */
  facts: SystemFacts;
  /** The real image's distribution, if we know the image. */
  distribution?: Distribution;
  /** The login name, if not the base's own. */
  defaultUser?: string;
  /** The Amazon Linux release that the stand-in plays: `1`, `2`, `2023`, or `any` when the template does not say. */
  standIn?: string;
}

/** Layers are in the order of how rarely they change, and guests share as many as they can. */
export function guestLayers(node: FetchedFile, recipe: GuestRecipe): Layer[] {
  const { standIn } = recipe;
  const system: Layer = {
    name: 'system',
    title: 'Installing systemd, cloud-init, sshd and the AWS CLI',
    inputs: { system: installedPath('images/system'), ...aptInput() },
    command: ['sh', 'system/install.sh'],
    online: true,
  };
  const variables = Object.entries(variablesOf(recipe)).map(([name, value]) => `${name}=${[value].flat().join(' ')}`);
  const guest: Layer = {
    name: standIn ? 'stand-in' : 'guest',
    title: 'Making it a guest',
    inputs: {
      guest: installedPath('images/guest'),
      installers: installedPath('images/installers'),
      helpers: built('dist/guest/helpers'),
      ...(standIn && { 'stand-in': installedPath('images/stand-in') }),
    },
    command: ['env', ...variables, 'bash', 'guest/configure.sh'],
  };
  return [nodeLayer(node), system, ...packageLayers(recipe), guest];
}

/** The stand-in has one layer for all its releases, and each removes what it lacks. */
function packageLayers({ standIn, facts: { ships } }: GuestRecipe): Layer[] {
  if (standIn) {
    const inputs = { 'stand-in': installedPath('images/stand-in/packages.sh'), ...aptInput() };
    const title = 'Installing what Amazon Linux ships with';
    return [{ name: 'stand-in-packages', title, inputs, command: ['bash', 'stand-in/packages.sh'], online: true }];
  }
  const inputs = { packages: installedPath('images/packages'), ...aptInput() };
  const title = 'Installing what the cloud image ships with';
  const command = ['sh', 'packages/install.sh', ...ships];
  return ships.length > 0 ? [{ name: 'packages', title, inputs, command, online: true }] : [];
}

/** Only the stand-in is told the facts that only it uses, so that the other releases can share images. */
function variablesOf({
  facts,
  distribution,
  defaultUser = '',
  standIn = '',
}: GuestRecipe): Record<string, string | string[]> {
  return {
    DEFAULT_USER: defaultUser,
    RELEASE: standIn,
    DISTRIBUTION: distribution ?? '',
    HELPER_FOLDERS: facts.helperFolders,
    SHIPS: facts.ships,
    LACKS: [...new Set(Object.values(facts.lacks))],
    REFUSED_PACKAGES: Object.keys(facts.refusedPackages),
    RENAMED_SERVICES: Object.keys(facts.renamedServices),
    RUNTIMES: standIn ? Object.entries(facts.runtimes).map(([name, version]) => `${name}=${version}`) : [],
    HAS_SSM_AGENT: facts.hasSsmAgent ? 'yes' : '',
    HAS_EASY_INSTALL: facts.hasEasyInstall ? 'yes' : '',
    GUARDS_SYSTEM_PYTHON: facts.guardsSystemPython ? 'yes' : '',
  };
}
