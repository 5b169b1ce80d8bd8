import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { installedPath } from '../../src/lib/installed-path.ts';
import { AWAITS_SIGNAL, BOX, oneInstance } from '../support/guest-templates.ts';
import { run, scratchStackyard } from '../support/stackyard.ts';

const DOWNLOAD = 'https://downloads.example.com/cfn-helpers.tar.gz';
const USER_DATA = `#!/bin/bash -e
rm -r /opt/aws /opt/stackyard/helpers /usr/lib/systemd/system/cfn-hup.service
mkdir -p /opt/aws
curl -fsS ${DOWNLOAD} | tar -xz -C /opt/aws
/opt/aws/bin/cfn-init ${BOX}
systemctl enable --now /opt/aws/lib/cfn-helpers/cfn-hup.service
until [ -s /var/run/cfn-hup.pid ]; do sleep 0.1; done
/opt/aws/bin/cfn-signal ${BOX}
`;

const yard = scratchStackyard();
afterAll(() => yard.dispose());

async function deploy(text) {
  const hook = `[apply]\ntriggers=post.update\npath=Resources.Box.Metadata\naction=/opt/aws/bin/cfn-init ${BOX}`;
  const files = {
    '/srv/text': { content: text },
    '/etc/cfn/cfn-hup.conf': { content: { 'Fn::Sub': '[main]\nstack=${AWS::StackId}' } },
    '/etc/cfn/hooks.conf': { content: { 'Fn::Sub': hook } },
  };
  const Metadata = { 'AWS::CloudFormation::Init': { config: { files } } };
  const result = await yard.up(yard.write('packaged.json', oneInstance(USER_DATA, { ...AWAITS_SIGNAL, Metadata })));
  expect(result.code, result.stderr).toBe(0);
}

test("the package's unit runs cfn-hup under systemd, in place of a guest's own helpers", async () => {
  const tarball = join(yard.folder, 'helpers.tar.gz');
  const packed = await run(process.execPath, [installedPath('scripts/package.mjs'), '--out', tarball]);
  expect(packed.code, packed.stderr).toBe(0);
  await yard.serve('--mirror', `${DOWNLOAD}=${tarball}`);
  const sh = async (script) => (await yard.sh('packaged/Box', script)).stdout.trim();
  const property = (name) => sh(`systemctl show --value -p ${name} cfn-hup`);

  await deploy('first');
  expect(await property('UnitFileState')).toBe('enabled');
  expect(await property('MainPID')).toBe(await sh('cat /var/run/cfn-hup.pid'));
  await deploy('second');
  expect(await sh('cat /srv/text')).toBe('second');

  await sh('systemctl kill --signal KILL cfn-hup');
  await expect.poll(() => property('NRestarts'), { timeout: 120_000, interval: 5000 }).toBe('1');
  await expect.poll(() => sh('ps -o unit= -p $(cat /run/cfn-hup.pid)'), { timeout: 60_000 }).toBe('cfn-hup.service');

  await sh('systemctl stop cfn-hup');
  expect(await property('Result')).toBe('success');
  expect(await sh('ls /var/run/')).not.toContain('cfn-hup');
});
