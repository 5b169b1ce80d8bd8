// Stacks with a guest, against the same image booted in a bare container.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openBareContainers } from './support/bare-container.mjs';
import { oneInstance, POLL_MS, SIGNAL, withRouterUp, WORDPRESS } from './support/guest-stacks.mjs';
import { inTurns, timed } from './support/measure.mjs';
import { createStack, inCheckout } from './support/server.mjs';

const WORDPRESS_BY_HAND = `yum -y install httpd php php-mysql mysql mysql-server mysql-devel mysql-libs
tar -xzf /wordpress.tar.gz -C /var/www/html
for name in httpd mysqld; do chkconfig $name on; service $name start; done
mysql -e "CREATE DATABASE blog; GRANT ALL ON blog.* TO blog@localhost IDENTIFIED BY 'blog'"
cd /var/www/html/wordpress
sed -E 's/(database_name|username|password)_here/blog/' wp-config-sample.php > wp-config.php
curl -fsL localhost/wordpress | grep Installation`;

/** From a command's failure, by the clock that host and guest share, until `up` has printed the cause. */
async function timeToCause(home) {
  const file = join(home.folder, 'failing.json');
  const Metadata = {
    'AWS::CloudFormation::Init': { config: { commands: { fail: { command: 'date +at-%s%3N; false' } } } },
  };
  writeFileSync(file, oneInstance(`/opt/aws/bin/cfn-init -s \${AWS::StackName} -r Box\n${SIGNAL}`, { Metadata }));
  const up = spawn(inCheckout('bin/stackyard'), ['up', file], { env: home.env });
  let printed = '';
  let printedAt;
  up.stderr.on('data', (chunk) => {
    printed += chunk;
    if (printed.includes('cfn-init failed at')) printedAt ??= Date.now();
  });
  await once(up, 'close');
  return printedAt - Number(/at-(\d+)/.exec(printed)[1]);
}

export default function benchBoot() {
  return withRouterUp(async ({ home, port, tarball }) => {
    async function deployed(template) {
      const ms = await timed(() => createStack(port, 'measured', template, POLL_MS));
      await home.cli('down', 'measured');
      return ms;
    }
    const bare = await openBareContainers(home.folder);
    try {
      const signal = await inTurns(7, { ours: () => deployed(oneInstance(SIGNAL)), baseline: () => bare.run('') });
      const wordpress = await inTurns(3, {
        ours: () => deployed(readFileSync(WORDPRESS, 'utf8')),
        baseline: () => bare.run(WORDPRESS_BY_HAND, [`${tarball}:/wordpress.tar.gz:ro`]),
      });
      const cause = await inTurns(3, { ours: () => timeToCause(home) });
      return [
        { name: "A stack that only signals, against a bare container's boot", ...signal, unit: 'ms', target: 1.5 },
        { name: 'WordPress, against the same steps in a bare container', ...wordpress, unit: 'ms', target: 1.3 },
        { name: 'Failing command to printed cause, against 2 s', ...cause, baseline: 2000, unit: 'ms', target: 1 },
      ];
    } finally {
      await bare.close();
    }
  });
}
