import { existsSync } from 'node:fs';
import { HostError } from '../../lib/host-error.ts';
import { installedPath } from '../../lib/installed-path.ts';
import type { DatabaseSystem, WarmPackage } from './images.ts';
import type { FetchedFile, Layer } from './layer.ts';

/** A warm image has two layers, so that no package's own script runs on the host's network. */
export function warmLayers(packages: WarmPackage[]): Layer[] {
  const inputs = { warm: installedPath('images/warm') };
  const script = ['bash', 'warm/packages.sh'];
  return [
    {
      name: 'warm-downloads',
      title: 'Downloading packages for a warm image',
      inputs,
      command: [...script, 'download', ...packages],
      online: true,
    },
    { name: 'warm', title: 'Installing packages in a warm image', inputs, command: [...script, 'install'] },
  ];
}

export function routerLayers(node: FetchedFile): Layer[] {
  const packages: Layer = {
    name: 'router-packages',
    title: "Installing the router's tools",
    inputs: { router: installedPath('images/router/packages.sh'), ...aptInput() },
    command: ['sh', 'router/packages.sh'],
    online: true,
  };
  const program: Layer = {
    name: 'router',
    title: 'Adding the router program',
    inputs: {
      router: installedPath('images/router/program.sh'),
      program: built('dist/guest/router.cjs'),
      'bind-mount': installedPath('images/router/bind-mount.pl'),
    },
    command: ['sh', 'router/program.sh'],
  };
  return [nodeLayer(node), packages, program];
}

export function databaseLayers(system: DatabaseSystem): Layer[] {
  const [title, packageName] = system === 'mariadb' ? ['MariaDB', 'mariadb-server'] : ['PostgreSQL', 'postgresql-15'];
  const packages: Layer = {
    name: `${system}-packages`,
    title: `Installing ${title}`,
    inputs: { database: installedPath('images/database/packages.sh') },
    command: ['sh', 'database/packages.sh', packageName],
    online: true,
  };
  const server: Layer = {
    name: system,
    title: `Setting up ${title}`,
    inputs: {
      common: installedPath('images/database/common'),
      engine: installedPath(`images/database/${system}`),
      guest: installedPath('images/guest/root/opt/stackyard/bin/unprivileged'),
    },
    command: ['bash', 'common/install.sh'],
  };
  return [packages, server];
}

/** This goes straight on a base, where guests and routers share it. */
export function nodeLayer(runtime: FetchedFile): Layer {
  return {
    name: 'node',
    title: 'Adding Node.js',
    inputs: { node: installedPath('images/node'), runtime },
    command: ['sh', 'node/install.sh'],
  };
}

export function aptInput(): Layer['inputs'] {
  return { apt: installedPath('images/apt') };
}

export function built(file: string): string {
  const path = installedPath(file);
  if (!existsSync(path)) throw new HostError(`${path} is missing.`, 'Run `npm run build`.');
  return path;
}
