// Stacks with a guest, against the same image booted in a bare container.
import { readFileSync } from 'node:fs';
import { openBareContainers } from './support/bare-container.mjs';
import { oneInstance, POLL_MS, SIGNAL, SLOW_POLL_MS, WORDPRESS, withRouterUp } from './support/guest-stacks.mjs';
import { inTurns, timed } from './support/measure.mjs';
import { createStack } from './support/server.mjs';

const WORDPRESS_BY_HAND = `yum -y install httpd php php-mysql mariadb mariadb-server mariadb-devel mariadb-libs
tar -xzf /wordpress.tar.gz -C /var/www/html
for name in httpd mariadb; do chkconfig $name on; service $name start; done
mysql -e "CREATE DATABASE blog; GRANT ALL ON blog.* TO blog@localhost IDENTIFIED BY 'blog'"
cd /var/www/html/wordpress
sed -E 's/(database_name|username|password)_here/blog/' wp-config-sample.php > wp-config.php
curl -fsL localhost/wordpress | grep Installation`;

async function measure({ home, port, tarball }) {
  async function deployed(template, pollMs) {
    const ms = await timed(() => createStack(port, 'measured', template, pollMs));
    await home.cli('down', 'measured');
    return ms;
  }
  const bare = await openBareContainers(home.folder);
  try {
    const signal = await inTurns(9, {
      ours: () => deployed(oneInstance(SIGNAL), POLL_MS),
      baseline: () => bare.run(''),
    });
    const wordpress = await inTurns(3, {
      ours: () => deployed(readFileSync(WORDPRESS, 'utf8'), SLOW_POLL_MS),
      baseline: () => bare.run(WORDPRESS_BY_HAND, [`${tarball}:/wordpress.tar.gz:ro`]),
    });
    return [
      { name: "A stack that only signals, against a bare container's boot", ...signal, unit: 'ms', target: 1.15 },
      { name: 'WordPress, against the same steps in a bare container', ...wordpress, unit: 'ms', target: 1.3 },
    ];
  } finally {
    await bare.close();
  }
}

export default function benchBoot() {
  return withRouterUp(measure, { mirrorsWordPress: true });
}
