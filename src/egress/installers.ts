// Templates download AWS's helper scripts, CLI and agents. These take their place, and install what a guest keeps.
import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { type ZippableFile, zipSync } from 'fflate';
import { create as createTar } from 'tar';
import { installedPath } from '../lib/installed-path.ts';
import { debOf, rpmOf } from './packages.ts';

const UNIX = 3;
const EXECUTABLE_FILE = 0o100755;

export function helpersArchive(): Promise<Buffer> {
  const options = { cwd: installedPath('images/installers'), gzip: true, portable: true };
  return buffer(Readable.from(createTar(options, ['aws-cfn-bootstrap-2.0'])));
}

export function cloudWatchAgentPackage(format: string): Uint8Array {
  const install = '/opt/stackyard/bin/install-cloudwatch-agent';
  const agent = { name: 'amazon-cloudwatch-agent', version: '1.300057.0', install, remove: `${install} remove` };
  if (format !== 'zip') return format === 'deb' ? debOf(agent) : rpmOf(agent);
  const script = (command: string): ZippableFile => executable(Buffer.from(`#!/bin/sh\n${command}\n`));
  return zipSync({
    'install.sh': script(agent.install),
    'uninstall.sh': script(agent.remove),
    [`${agent.name}.deb`]: debOf(agent),
    [`${agent.name}.rpm`]: rpmOf(agent),
  });
}

export function ssmAgentPackage(format: string): Uint8Array {
  const install = '/opt/stackyard/bin/install-ssm-agent';
  return (format === 'deb' ? debOf : rpmOf)({
    name: 'amazon-ssm-agent',
    version: '3.3.40.0',
    install,
    remove: `${install} remove`,
  });
}

function executable(content: Uint8Array): ZippableFile {
  return [content, { os: UNIX, attrs: EXECUTABLE_FILE * 2 ** 16 }];
}

export function cliArchive(): Uint8Array {
  const script = readFileSync(installedPath('images/installers/aws/install'));
  return zipSync({ 'aws/install': executable(script) });
}
