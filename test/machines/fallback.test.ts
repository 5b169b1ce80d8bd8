import { expect, onTestFinished, test } from 'vitest';
import { AWAITS_SIGNAL, BOX, oneInstance } from '../support/guest-templates.ts';
import { scratchStackyard } from '../support/stackyard.ts';

test('a case whose download fails in a container passes in a virtual machine', async () => {
  const yard = scratchStackyard();
  onTestFinished(() => yard.dispose());
  const url = 'https://example.org/swap.sh';
  const swap = 'fallocate -l 64M /swapfile\nchmod 600 /swapfile\nmkswap /swapfile\nswapon /swapfile\n';
  await yard.serve('--mirror', `${url}=${yard.write('swap.sh', swap)}`);
  const userData = `#!/bin/bash\ncurl -fsS ${url} | bash -e\n/opt/aws/bin/cfn-signal -e $? ${BOX}\n`;
  yard.write('swap.test.yaml', { commands: [{ instance: 'Box', run: 'cat /proc/swaps', contains: '/swapfile' }] });

  const { code, stdout, stderr } = await yard.cli([
    'test',
    yard.write('swap.yaml', oneInstance(userData, AWAITS_SIGNAL)),
  ]);
  expect(stderr).toMatch(/Box needs a virtual machine, because .* Deploying again\./);
  expect(code, stdout).toBe(0);
  expect(stdout).toMatch(/ok .*cat \/proc\/swaps/);
});
