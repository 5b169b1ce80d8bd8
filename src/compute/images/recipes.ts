import { existsSync } from 'node:fs';
import { HostError } from '../../protocol/host-error.ts';
import { installedPath } from '../../protocol/installation.ts';
import type { DatabaseSystem, WarmPackage } from '../compute.ts';
import type { FetchedFile, Layer } from './layer.ts';

/** How a guest image differs from its base's distribution. */
export interface Dress {
  /** The login name, if not the distribution's own. */
  defaultUser?: string;
  /** The Amazon Linux release that the stand-in plays: `1`, `2`, `2023`, or `any` when the template does not say. */
  standIn?: string;
}

// Layers are in the order of how rarely they change, and guests share as many as they can.

export function guestLayers(node: FetchedFile, { defaultUser = '', standIn }: Dress): Layer[] {
  const system: Layer = {
    name: 'system',
    title: 'Installing systemd, cloud-init, sshd and the AWS CLI',
    inputs: { system: installedPath('images/system') },
    command: ['sh', 'system/install.sh'],
    online: true,
  };
  const guest: Layer = {
    name: standIn ? 'stand-in' : 'guest',
    title: 'Adding the CloudFormation helpers',
    inputs: {
      guest: installedPath('images/guest'),
      helpers: built('dist/guest/helpers'),
      ...(standIn && { 'stand-in': installedPath('images/stand-in') }),
    },
    command: ['env', `DEFAULT_USER=${defaultUser}`, `RELEASE=${standIn ?? ''}`, 'bash', 'guest/configure.sh'],
  };
  return [system, nodeLayer(node), ...(standIn ? [standInPackages()] : []), guest];
}

/** Two layers, so that no package's own script runs on the host's network. */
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
    inputs: { router: installedPath('images/router/packages.sh') },
    command: ['sh', 'router/packages.sh'],
    online: true,
  };
  const program: Layer = {
    name: 'router',
    title: 'Adding the router program',
    inputs: {
      router: installedPath('images/router/program.sh'),
      program: built('dist/guest/router.cjs'),
      graft: installedPath('images/router/graft.pl'),
    },
    command: ['sh', 'router/program.sh'],
  };
  return [packages, nodeLayer(node), program];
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

function standInPackages(): Layer {
  return {
    name: 'stand-in-packages',
    title: 'Installing what Amazon Linux ships with',
    inputs: { 'stand-in': installedPath('images/stand-in/packages.sh') },
    command: ['bash', 'stand-in/packages.sh'],
    online: true,
  };
}

function nodeLayer(runtime: FetchedFile): Layer {
  return {
    name: 'node',
    title: 'Adding Node.js',
    inputs: { node: installedPath('images/node'), runtime },
    command: ['sh', 'node/install.sh'],
  };
}

function built(file: string): string {
  const path = installedPath(file);
  if (!existsSync(path)) throw new HostError(`${path} is missing.`, 'Run `npm run build`.');
  return path;
}
