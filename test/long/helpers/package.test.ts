import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { installedPath } from '../../../src/lib/installed-path.ts';
import { Machine } from '../../support/helpers/machine.ts';

// Nothing but a shell, three of coreutils' programs and their C library.
const BARE_ROOT = `mkdir -p /srv/bare; cd /srv/bare; mkdir -p bin etc/cfn opt/aws proc dev tmp var/log var/run
  for name in sh readlink mkfifo cat; do cp /bin/$name bin; cp --parents $(ldd /bin/$name | grep -o '/[^ ]*') .; done
  cp /etc/hosts etc; mount --rbind /proc proc; mount --rbind /dev dev`;

test('the package runs on a system with no Node.js or Python', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'helpers-package-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const tarball = join(folder, 'helpers.tar.gz');
  await promisify(execFile)(process.execPath, [installedPath('scripts/package.mjs'), '--out', tarball]);
  const machine = await Machine.start();
  await machine.serveNames('cloudformation.us-east-1.amazonaws.com');
  await machine.sh(`${BARE_ROOT}; cp /etc/cfn/ca-override.pem etc/cfn; tar -xz -C opt/aws`, readFileSync(tarball));
  const files = {
    '/etc/cfn/cfn-hup.conf': { content: '[main]\nstack={{stack}}', context: { stack: 'S' } },
    '/etc/cfn/hooks.conf': {
      content: '[h]\ntriggers=post.add\npath=Resources.Web\naction=cfn-signal --stack S --resource Web',
    },
  };
  const config = { files, commands: { a: { command: 'cfn-get-metadata -s S -r Web -k word >/tmp/word' } } };
  machine.cloud.resources.set('Web', { Metadata: { word: 'hello', 'AWS::CloudFormation::Init': { config } } });
  expect(await machine.sh("chroot /srv/bare sh -c 'cfn-init -s S -r Web && cfn-hup && cat /tmp/word'")).toBe('hello\n');
  await expect.poll(() => machine.cloud.requests.at(-1).target, { timeout: 30_000 }).toContain('SignalResource');
  expect(await machine.read('/srv/bare/opt/aws/lib/cfn-helpers/cfn-hup.service')).toContain(
    'ExecStart=/opt/aws/bin/cfn-hup',
  );
});
