import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createStack, inCheckout, scratchHome } from './server.mjs';

export const WORDPRESS = inCheckout('scripts/bench/support/wordpress.yaml');
export const SIGNAL = '/opt/aws/bin/cfn-signal -e $? --stack ${AWS::StackName} --resource Box --region ${AWS::Region}';
export const IMAGE = /\{\{resolve:.*\}\}/.exec(readFileSync(WORDPRESS, 'utf8'))[0];
export const POLL_MS = 20;
/** For long deployments, from which quick polling would take a share of the processor. */
export const SLOW_POLL_MS = 150;

export function oneInstance(script, more = {}) {
  const Properties = { ImageId: IMAGE, UserData: { 'Fn::Base64': { 'Fn::Sub': `#!/bin/bash\n${script}\n` } } };
  const CreationPolicy = { ResourceSignal: { Timeout: 'PT10M' } };
  return JSON.stringify({ Resources: { Box: { Type: 'AWS::EC2::Instance', Properties, CreationPolicy, ...more } } });
}

/** Runs `work` with a server that mirrors WordPress, and whose router an idle guest keeps up. */
export async function withRouterUp(work) {
  const home = scratchHome();
  try {
    const tarball = join(home.folder, 'wordpress.tar.gz');
    execFileSync(inCheckout('scripts/wordpress-tarball.sh'), [tarball]);
    const port = await home.serve('--mirror', `https://downloads.example.com/wordpress.tar.gz=${tarball}`);
    await createStack(port, 'idle', oneInstance(SIGNAL), POLL_MS);
    return await work({ home, port, tarball });
  } finally {
    for (const { name } of JSON.parse(await home.cli('ls', '--json'))) await home.cli('down', name);
    await home.dispose();
  }
}
