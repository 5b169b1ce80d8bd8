import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createStack, inCheckout, scratchHome } from './server.mjs';

export const WORDPRESS = inCheckout('scripts/bench/support/wordpress.yaml');
export const SIGNAL = '/opt/aws/bin/cfn-signal -e $? --stack ${AWS::StackName} --resource Box --region ${AWS::Region}';
export const CFN_HUP = `mkdir -p /etc/cfn
printf '[main]\\nstack=\${AWS::StackId}\\nregion=\${AWS::Region}\\n' > /etc/cfn/cfn-hup.conf
printf '[hook]\\ntriggers=post.update\\npath=Resources.Launch.Metadata\\naction=true\\n' > /etc/cfn/hooks.conf
systemctl start cfn-hup`;
export const IMAGE = /\{\{resolve:.*\}\}/.exec(readFileSync(WORDPRESS, 'utf8'))[0];
export const POLL_MS = 20;
/** For long deployments, from which quick polling would take a share of the processor. */
export const SLOW_POLL_MS = 150;

export function oneInstance(script, more = {}) {
  const Properties = { ImageId: IMAGE, UserData: { 'Fn::Base64': { 'Fn::Sub': `#!/bin/bash\n${script}\n` } } };
  const CreationPolicy = { ResourceSignal: { Timeout: 'PT10M' } };
  return JSON.stringify({ Resources: { Box: { Type: 'AWS::EC2::Instance', Properties, CreationPolicy, ...more } } });
}

/** Runs `work` with a server whose router an idle guest keeps up, and which may mirror WordPress. */
export async function withRouterUp(work, { mirrorsWordPress = false } = {}) {
  const home = scratchHome();
  try {
    const tarball = join(home.folder, 'wordpress.tar.gz');
    if (mirrorsWordPress) execFileSync(inCheckout('scripts/wordpress-tarball.sh'), [tarball]);
    const mirror = `--mirror=https://downloads.example.com/wordpress.tar.gz=${tarball}`;
    const port = await home.serve(...(mirrorsWordPress ? [mirror] : []));
    await createStack(port, 'idle', oneInstance(SIGNAL), POLL_MS);
    return await work({ home, port, tarball });
  } finally {
    for (const { name } of JSON.parse(await home.cli('ls', '--json'))) await home.cli('down', name);
    await home.dispose();
  }
}
